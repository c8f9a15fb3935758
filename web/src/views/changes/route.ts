// What the Changes view shows, and the way to it from other views.
import { batch } from "@preact/signals";
import { currentView } from "../../shell/view";
import { remembered } from "../../ui/prefs";

/** A project, and in it one thing to review: a change or a turn, all of an agent's changes, or a worktree. */
export interface Target {
  dir: string;
  undo_id?: string;
  by?: string;
  /** With `by`, the time from which its changes count. */
  since?: string;
  worktree?: string;
}

export const target = remembered<Target>("changes", { dir: "" });

export const hasSubject = ({ undo_id, by, worktree }: Target) => Boolean(undo_id || by || worktree);

export const keyOf = ({ dir, undo_id, by, since, worktree }: Target) => JSON.stringify([dir, undo_id, by, since, worktree]);

export function showChanges(wanted: Target): void {
  batch(() => {
    target.value = wanted;
    currentView.value = "changes";
  });
}
