// A project's history, as the turns and single changes that the view lists.
import { computed, signal } from "@preact/signals";
import { live } from "../../daemon/live";
import { call, remotePlace } from "../../daemon/socket";
import type { HistorySummary } from "../../daemon/tools.gen";
import { visible } from "../../ui/format";
import { taskDir, workspaces } from "../terminals/workspaces";
import { target } from "./route";
import { actionWords, t } from "./words";

export type Change = HistorySummary;

/** An agent's turn, or one change that is not part of a turn. Its changes are newest first. */
export interface Turn {
  id: string;
  latest: Change;
  changes: Change[];
}

export const pageSize = 100;
export const maxListed = 1000;

export const listed = signal(pageSize);
export const chosenAuthor = signal("");

const elsewhere = live(
  async () => (await call("undo_list", { all: true, count: 2 * pageSize, max_paths: 0 })).changes.flatMap(({ project }) => project ?? []),
  { topics: ["history"], gap: 2000 },
);

/** The project that is shown: the chosen one, or else that of the latest change. It is empty until that is known. */
export const project = computed(() => target.value.dir || (elsewhere.data.value && (elsewhere.data.value[0] ?? taskDir.value)) || "");

export const projects = computed(() => {
  const opened = workspaces.value.map(({ dir }) => dir).filter((dir) => !remotePlace(dir));
  return [...new Set([project.value, ...opened, ...(elsewhere.data.value ?? [])])].filter(Boolean).sort();
});

export const hasNoProject = computed(() => elsewhere.data.value !== undefined && project.value === "");

export const history = live(
  async () => {
    const [dir, by, count] = [project.peek(), chosenAuthor.peek(), listed.peek()];
    const { changes } = dir ? await call("undo_list", { by, count, max_paths: 1 }, { dir }) : { changes: [] };
    return { dir, by, changes };
  },
  { topics: ["history"], inputs: () => [project.value, chosenAuthor.value, listed.value], gap: 200 },
);

/** A folder that is no repository has none. */
export const worktrees = live(
  async () => {
    const dir = project.peek();
    const listing = dir ? await call("worktree_list", {}, { dir }).catch(() => undefined) : undefined;
    return { dir, all: listing?.worktrees.filter(({ main, missing }) => !main && !missing) ?? [] };
  },
  { topics: ["history"], inputs: () => project.value, gap: 2000, every: 15_000 },
);

const isInTurn = ({ turn, action, likely }: Change) => Boolean(turn) && action !== "undo" && !likely;

export const turns = computed((): Turn[] => {
  const known = history.data.value;
  const byId = new Map<string, Turn>();
  for (const change of known?.dir === project.value ? known.changes : []) {
    const id = (isInTurn(change) && change.turn) || change.undo_id;
    const turn = byId.get(id) ?? { id, latest: change, changes: [] };
    turn.changes.push(change);
    byId.set(id, turn);
  }
  return [...byId.values()];
});

export const alone = (change: Change): Turn => ({ id: change.undo_id, latest: change, changes: [change] });

export function find(id: string | undefined): Turn | undefined {
  const change = history.data.value?.changes.find(({ undo_id }) => undo_id === id);
  return turns.value.find((turn) => turn.id === id) ?? (change && alone(change));
}

export const isRedo = ({ action, what }: Change) => action === "undo" && what.startsWith("redo");

export const authorName = (by: string) => (by === "page" ? t("you") : by === "outside" ? t("outside") : by);

export const authorOf = ({ by, likely }: Change) => (likely ? t("likely", { name: by }) : authorName(by));

/** Names a change's files. */
export function pathsOf({ paths, path, changed, project: root = target.value.dir }: Change): string {
  const whole = paths[0] ?? path;
  const first = visible(root && whole.startsWith(root) && /[\\/]/.test(whole[root.length] ?? "") ? whole.slice(root.length + 1) : whole);
  return changed > 1 ? t("andMore", { first, n: changed - 1 }) : first;
}

export function titleOf({ id, latest }: Turn): string {
  if (id !== latest.undo_id) return visible(latest.prompt?.trim().split(/[\r\n]/)[0] ?? "") || t("turn");
  const action = isRedo(latest) ? "redo" : latest.action;
  const described = actionWords.or(action, { what: pathsOf(latest) });
  return described === action ? visible(latest.what) || pathsOf(latest) : described;
}

export function stateOf({ changes, latest }: Turn): string | undefined {
  if (latest.action === "undo" && latest.state === "undone" && !isRedo(latest)) return "redone";
  const states = new Set(changes.map(({ state }) => state));
  if (states.size > 1) return states.has("undone") || states.has("partly undone") ? "partly undone" : "interrupted";
  return states.has("done") ? undefined : changes[0]?.state;
}
