// The list of what there is to review.
import { GitBranch } from "lucide";
import type { ComponentChildren } from "preact";
import { baseName, moment } from "../../ui/format";
import { Badge, Button, Icon, Problem, Select } from "../../ui/parts";
import { useSteady } from "../../ui/steady";
import { keyOf, type Target, target } from "./route";
import * as state from "./turns";
import { t } from "./words";

/** The authors that the filter offers: all that have been seen in a project, not only those now listed. */
const seenAuthors = new Map<string, Set<string>>();

function Filters() {
  const dir = state.project.value;
  const authors = seenAuthors.get(dir) ?? new Set();
  seenAuthors.set(dir, authors);
  for (const { latest } of state.turns.value) for (const name of latest.by.split(" or ")) authors.add(name);
  const all = state.projects.value;
  const nameOf = (one: string) => (all.some((other) => other !== one && baseName(other) === baseName(one)) ? one : baseName(one));
  function chooseProject(chosen: string): void {
    state.chosenAuthor.value = "";
    state.listed.value = state.pageSize;
    target.value = { dir: chosen };
  }
  return (
    <div class="change-filters">
      <Select label={t("project")} value={dir} options={all.map((one) => [one, nameOf(one)])} onChange={chooseProject} />
      <Select
        label={t("author")}
        value={state.chosenAuthor.value}
        options={[["", t("everybody")], ...[...authors].sort().map((name) => [name, state.authorName(name)] as const)]}
        onChange={(name) => (state.chosenAuthor.value = name)}
      />
    </div>
  );
}

interface ChoiceProps {
  subject: Omit<Target, "dir">;
  title: string;
  onChoose(): void;
  children?: ComponentChildren;
}

function Choice({ subject, title, onChoose, children }: ChoiceProps) {
  const wanted = { dir: state.project.value, ...subject };
  function choose(): void {
    target.value = wanted;
    onChoose();
  }
  return (
    <button
      type="button"
      class="change-choice"
      data-id={subject.undo_id ?? subject.worktree ?? subject.by}
      title={title}
      aria-current={keyOf(wanted) === keyOf(target.value)}
      onClick={choose}
    >
      <strong class="clip">{title}</strong>
      {children && <small>{children}</small>}
    </button>
  );
}

function TurnChoice({ turn, onChoose }: { turn: state.Turn; onChoose(): void }) {
  const chosen = target.value.undo_id;
  const isOpen = turn.changes.length > 1 && (chosen === turn.id || turn.changes.some(({ undo_id }) => undo_id === chosen));
  const undone = state.stateOf(turn);
  return (
    <li>
      <Choice subject={{ undo_id: turn.id }} title={state.titleOf(turn)} onChoose={onChoose}>
        <span class="clip spacer">
          {state.authorOf(turn.latest)} · {moment(turn.latest.time)}
        </span>
        {undone && <Badge>{t.or(undone)}</Badge>}
      </Choice>
      {isOpen && (
        <ul>
          {turn.changes.map(state.alone).map((one) => (
            <li key={one.id} data-state={one.latest.state}>
              <Choice subject={{ undo_id: one.id }} title={state.titleOf(one)} onChoose={onChoose} />
            </li>
          ))}
        </ul>
      )}
    </li>
  );
}

export function ChangeList({ onChoose }: { onChoose(): void }) {
  const { shown, handlers } = useSteady(state.turns.value);
  const known = state.worktrees.data.value;
  const worktrees = known?.dir === state.project.value ? known.all : [];
  const by = state.chosenAuthor.value;
  const problem = state.history.error.value;
  const isFull = (state.history.data.value?.changes.length ?? 0) >= state.listed.value;
  return (
    <>
      <Filters />
      <nav class="change-list" aria-label={t("history")} {...handlers}>
        {problem && <Problem message={problem.message} />}
        {worktrees.map(({ name, base, agents }) => (
          <Choice key={name} subject={{ worktree: name }} title={name} onChoose={onChoose}>
            <Icon of={GitBranch} size={12} />
            <span class="clip">{[t("against", { name: t("worktree"), base: base ?? "HEAD" }), ...agents].join(" · ")}</span>
          </Choice>
        ))}
        {by && <Choice subject={{ by }} title={t("allBy", { name: state.authorName(by) })} onChoose={onChoose} />}
        <ul>
          {shown.map((turn) => (
            <TurnChoice key={turn.id} turn={turn} onChoose={onChoose} />
          ))}
        </ul>
        {isFull && state.listed.value < state.maxListed && (
          <Button look="quiet" label={t("older")} onClick={() => (state.listed.value += state.pageSize)} />
        )}
        {isFull && state.listed.value >= state.maxListed && <p class="file-note">{t("oldest")}</p>}
      </nav>
    </>
  );
}
