import { Bot, FolderPlus, History, LayoutGrid, Plus, SquareTerminal, X } from "lucide";
import { useLayoutEffect } from "preact/hooks";
import { remotePlace } from "../../daemon/socket";
import { shortcut } from "../../shell/view";
import { baseName } from "../../ui/format";
import { Button, Dot, Empty, Icon, Problem } from "../../ui/parts";
import { attempt } from "../../ui/toast";
import { addTab, addWorkspace, closeTab, openNewMenu, renameTab, resumable, resumeItems, start, tabTitle } from "./actions";
import { Grid, openGridMenu } from "./grid";
import { guardAgainstClosing, keysWanted, TypeAhead } from "./keyboard";
import { move, type Tab } from "./layout";
import { takesPanes } from "./pane";
import { agentKinds, needsPerson, remoteList, sessionById, sessionList, stateOf } from "./sessions";
import { t } from "./words";
import { chosenDir, commandsTab, editTabs, giveKeys, layout, open, tab, type Workspace, workspace } from "./workspaces";

export function Body() {
  const problem = layout.error.value ?? sessionList.error.value;
  const loaded = Boolean(layout.data.value && sessionList.data.value && (remoteList.data.value || !remotePlace(chosenDir.value)));
  useLayoutEffect(() => {
    if (loaded && !TypeAhead.latest && !keysWanted.peek()) giveKeys();
  }, [loaded]);
  useLayoutEffect(guardAgainstClosing, []);
  const [shown, shownTab] = [workspace.value, tab.value];
  return (
    <div class="terminals">
      {problem && <Problem message={problem.message} />}
      {!loaded && !problem ? null : shown && shownTab ? (
        <>
          <TabBar {...shown} active={shownTab} />
          {shownTab.sessions.length ? (
            <Grid key={`${shownTab.id} ${shown.dir}`} dir={shown.dir} tab={shownTab} />
          ) : (
            <Launcher dir={shown.dir} />
          )}
        </>
      ) : (
        <Empty icon={FolderPlus} title={t("noWorkspace")} text={t("addWorkspaceText")}>
          <Button look="primary" label={t("addWorkspace")} onClick={addWorkspace} />
        </Empty>
      )}
    </div>
  );
}

function TabBar({ dir, tabs, active }: Workspace & { active: Tab }) {
  return (
    <header class="tabbar">
      <h1 class="clip" title={dir}>
        {baseName(dir)}
      </h1>
      <div class="tabs" role="tablist">
        {tabs.map((one) => {
          const waiting = one.sessions.flatMap((id) => sessionById.value.get(id) ?? []).find(needsPerson);
          return (
            <div
              class="tab"
              key={one.id}
              data-active={one.id === active.id}
              {...takesPanes((id) => editTabs(dir, (all) => move(all, id, one.id)))}
            >
              <button
                type="button"
                role="tab"
                aria-selected={one.id === active.id}
                onClick={() => open(dir, one.id)}
                onDblClick={() => renameTab(dir, one)}
              >
                {waiting && <Dot {...stateOf(waiting)} />}
                <span class="clip">{tabTitle(one)}</span>
              </button>
              {tabs.length > 1 && (
                <Button look="icon" icon={X} label={t("closeTab")} hint={shortcut("KeyQ")} onClick={() => closeTab(dir, one)} />
              )}
            </div>
          );
        })}
      </div>
      <Button look="icon" icon={Plus} label={t("newTab")} hint={shortcut("KeyT")} onClick={addTab} />
      <span class="spacer" />
      <Button
        look="quiet"
        icon={LayoutGrid}
        label={t("grid")}
        hint={shortcut("KeyG")}
        disabled={active.id === commandsTab}
        onClick={(anchor) => openGridMenu(anchor, dir, active)}
      />
      <Button look="primary" icon={Plus} label={t("new")} onClick={openNewMenu} />
    </header>
  );
}

function Launcher({ dir }: { dir: string }) {
  return (
    <div class="launcher">
      <Empty icon={SquareTerminal} title={t("noTerminals", { name: baseName(dir) })} text={t("noTerminalsText")}>
        <div class="choices">
          {(agentKinds.data.value ?? []).map(({ name, title, installed }) => (
            <Choice
              key={name}
              icon={Bot}
              label={title}
              note={t(installed ? "newConversation" : "notInstalled")}
              run={installed ? () => start({ agent: name }) : undefined}
            />
          ))}
          {resumeItems()
            .slice(0, resumable().length)
            .map(({ label, hint = "", run }) => (
              <Choice key={`${label} ${hint}`} icon={History} label={label} note={hint} run={run} />
            ))}
          <Choice icon={SquareTerminal} label={t("newTerminal")} note={`${t("yourShell")} · ${shortcut("KeyN")}`} run={start} />
        </div>
      </Empty>
    </div>
  );
}

function Choice({ icon, label, note, run }: { icon: typeof Bot; label: string; note: string; run?: () => unknown }) {
  return (
    <button type="button" aria-label={label} disabled={!run} onClick={() => run && attempt(run)}>
      <Icon of={icon} size={18} />
      <span class="clip">
        <strong>{label}</strong>
        <small>{note}</small>
      </span>
    </button>
  );
}
