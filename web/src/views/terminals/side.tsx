import { Folder, FolderOpen, Plus, X } from "lucide";
import { currentView } from "../../shell/view";
import { baseName } from "../../ui/format";
import { Button, Dot, Icon } from "../../ui/parts";
import { addWorkspace, removeWorkspace } from "./actions";
import { nameOf, needsPerson, occupied, passing, type Session, sessionById, stateOf } from "./sessions";
import { t } from "./words";
import { current, open, reveal, workspace, workspaces } from "./workspaces";

/** Every workspace with every terminal's state, so that none is out of sight. */
export function Side() {
  return (
    <section class="workspaces" aria-label={t("workspaces")}>
      <header>
        <h2 class="spacer">{t("workspaces")}</h2>
        <Button look="icon" icon={Plus} label={t("addWorkspace")} onClick={addWorkspace} />
      </header>
      {workspaces.value.map(({ dir, tabs }) => {
        const inside = tabs
          .flatMap((tab) => tab.sessions)
          .flatMap((id) => sessionById.value.get(id) ?? [])
          .filter((session) => !passing(session) || occupied(session));
        return (
          <div class="workspace" key={dir}>
            <header>
              <button type="button" class="entry" title={dir} onClick={() => open(dir)}>
                <Icon of={dir === workspace.value?.dir ? FolderOpen : Folder} />
                <span class="clip">{baseName(dir)}</span>
              </button>
              {inside.length === 0 && <Button look="icon" icon={X} label={t("removeWorkspace")} onClick={() => removeWorkspace(dir)} />}
            </header>
            {inside.map((session) => (
              <Entry key={session.session_id} session={session} />
            ))}
          </div>
        );
      })}
    </section>
  );
}

function Entry({ session }: { session: Session }) {
  const { tone, label } = stateOf(session);
  const isCurrent = currentView.value === "terminals" && current.value === session.session_id;
  return (
    <button type="button" class="entry session" aria-current={isCurrent} data-needs={needsPerson(session)} onClick={() => reveal(session)}>
      <Dot tone={tone} label={label} />
      <span class="clip spacer">{nameOf(session)}</span>
      {session.agent_state && <small class={`clip ${tone}`}>{label}</small>}
    </button>
  );
}
