// Undo and redo, and what the person is told of them.
import { call, Fault, type Input } from "../../daemon/socket";
import type { HistoryLeft } from "../../daemon/tools.gen";
import { ask } from "../../ui/layer";
import { toast } from "../../ui/toast";
import type { Target } from "./route";
import { gapWords, t } from "./words";

interface Result {
  undo_id?: string;
  restored: number;
  left?: HistoryLeft[];
  head_moved?: unknown;
}

interface Step {
  dir: string | undefined;
  /** Names what is taken back, or brought back. */
  what: string;
  redo: boolean;
  make(force: boolean): Promise<Result>;
  /** Resolves once the page shows the outcome. */
  refresh(): Promise<unknown>;
}

const maxNamed = 3;

function report(step: Step, { undo_id, restored, left = [], head_moved }: Result): void {
  const named = left.slice(0, maxNamed).map(({ path, reason }) => t("left", { path, reason: gapWords.or(reason) }));
  const leftOut = left.length > maxNamed ? t("andMore", { first: named.join("; "), n: left.length - maxNamed }) : named.join("; ");
  const done = restored ? t(step.redo ? "redid" : "undid", { what: step.what }) : left.length ? "" : t("wasSo");
  const text = [done, leftOut, head_moved ? t("headMoved") : ""].filter(Boolean).join(" ");
  const reverse = () => undoChange({ ...step, redo: !step.redo }, undo_id ?? "");
  const action = restored && undo_id ? { label: t(step.redo ? "undo" : "redo"), run: reverse } : undefined;
  toast({ tone: left.length ? "bad" : "good", text, lasting: left.length > 0, action });
}

async function take(step: Step, force = false): Promise<void> {
  try {
    report(step, await step.make(force));
  } catch (cause) {
    if (!(cause instanceof Fault)) throw cause;
    const [overlap, advice] = cause.message.split(" Nothing was put back.");
    if (cause.code === "NO_MATCH") toast({ tone: "plain", text: t("stale") });
    else if (cause.code !== "CONFLICT" || advice === undefined || force) throw cause;
    else {
      const details = <p class="code">{overlap}</p>;
      const verb = t(step.redo ? "redoAnyway" : "undoAnyway");
      ask({ title: t("overlap"), text: t("overlapText"), details, verb, danger: true, run: () => take(step, true) });
    }
  } finally {
    await step.refresh();
  }
}

/** Takes back one change by its id. If that is an undo, this is a redo. */
export function undoChange(step: Omit<Step, "make">, undo_id: string): Promise<void> {
  return take({ ...step, make: (force) => call("history_undo", { undo_id, force }, { dir: step.dir }) });
}

export type Part = Pick<Input<"review_undo">, "version" | "file" | "hunk"> & { redo: boolean };

/** Takes back, or brings back, a part of what is being reviewed. */
export function undoPart({ dir, ...subject }: Target, part: Part, what: string, refresh: Step["refresh"]): Promise<void> {
  return take({ dir, what, redo: part.redo, refresh, make: (force) => call("review_undo", { ...subject, ...part, force }, { dir }) });
}
