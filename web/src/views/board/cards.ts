// The cards as the daemon arranges them, and what git says of their worktrees.
import { computed, signal } from "@preact/signals";
import { live } from "../../daemon/live";
import { call } from "../../daemon/socket";
import { isOpen } from "../../daemon/tasks";
import type { BoardCard, WorktreeFileChange, WorktreesEntry } from "../../daemon/tools.gen";
import type { Tone } from "../../ui/parts";
import { type Session, sessionById } from "../terminals/sessions";
import { t } from "./words";

export type Card = BoardCard;

export const columns = ["to_do", "working", "needs_you", "review", "done"] as const;
export type Column = (typeof columns)[number];

export const pageSize = 50;
export const doneShown = signal(pageSize);

export const listing = live(() => call("card_list", { count: doneShown.peek() }), {
  topics: ["tasks", "cards"],
  inputs: () => doneShown.value,
  gap: 50,
  // Nothing announces a removed worktree, or that an agent which is between two waits has not come back.
  every: 2000,
  during: (last) => (last.agent_online && !last.agent_waiting) || last.cards.some(hasWorktree),
});

export const cards = computed(() => listing.data.value?.cards ?? []);
export const childrenOf = ({ card_id }: Card) => cards.value.filter(({ parent }) => parent === card_id);
export const latestOf = (card: Card) => card.turns.at(-1);
export const hasWorktree = (card: Card) => Boolean(card.folder) && !card.gone;
export const terminalOf = (card: Card): Session | undefined =>
  sessionById.value.get(card.turns.findLast((turn) => turn.terminal)?.terminal ?? "");

/** Whether a task of the card, or one that it handed on, has not ended. */
export const isBusy = (card: Card): boolean => Boolean(card.starting) || card.turns.some(isOpen) || childrenOf(card).some(isBusy);

/** The terminal in which the card's agent, or one that it has started, waits for the person. */
export const askingIn = (card: Card): Session | undefined =>
  card.turns.some(({ needs }) => needs) ? terminalOf(card) : childrenOf(card).map(askingIn).find(Boolean);

/** The person can also prompt a worktree's agent in its terminal, which makes no task. */
export function columnOf(card: Card): Column {
  const state = card.column === "review" && hasWorktree(card) && terminalOf(card)?.agent_state;
  return state === "working" ? "working" : state === "waiting_approval" ? "needs_you" : (card.column as Column);
}

/** The one thing to say about a card. */
export function stateOf(card: Card): { tone: Tone; label: string } {
  const say = (tone: Tone, key: Parameters<typeof t>[0]) => ({ tone, label: t(key) });
  const latest = latestOf(card);
  const column = columnOf(card);
  if (card.starting || latest?.state === "preparing") return say("busy", "preparing");
  if (card.turns.some((turn) => turn.needs)) return say("attention", "asking");
  if (column === "working") return say("busy", "working");
  if (card.outcome === "merged") return say("good", "merged");
  if (card.outcome === "discarded") return say("plain", "discarded");
  if (card.gone) return say("plain", "gone");
  if (card.problem || latest?.state === "failed") return say("bad", "failed");
  if (!latest) return say("plain", card.tasks?.length ? "answered" : "kept");
  if (latest.state === "interrupted") return say("attention", "interrupted");
  if (column === "needs_you") return say("attention", "asking");
  if (latest.state === "done") return say("good", column === "done" ? "done" : "answered");
  return say("plain", latest.state);
}

export type Checkout = WorktreesEntry & { files?: WorktreeFileChange[] };

/** The worktrees to look at, as text so that an equal list is no change. */
const wanted = computed(() =>
  JSON.stringify(cards.value.filter(hasWorktree).map((card) => [card.project, card.folder, !isBusy(card) && columnOf(card) !== "working"])),
);

/** One after another, since each call runs git. A repository that cannot be read only leaves its cards without figures. */
async function listCheckouts(): Promise<Map<string, Checkout>> {
  const all = JSON.parse(wanted.peek()) as [project: string, folder: string, atRest: boolean][];
  const found = new Map<string, Checkout>();
  for (const [dir, folder, atRest] of all) {
    if (!found.has(folder)) {
      const listed = await call("worktree_list", {}, { dir }).catch(() => undefined);
      for (const entry of listed?.worktrees ?? []) if (!found.has(entry.path)) found.set(entry.path, entry);
    }
    const checkout = found.get(folder);
    if (checkout && atRest)
      checkout.files = (await call("worktree_diff", { name: folder, stat: true }, { dir }).catch(() => undefined))?.files;
  }
  return found;
}

export const checkouts = live(listCheckouts, { topics: ["services"], inputs: () => wanted.value, gap: 300, every: 10_000 });
export const checkoutOf = (card: Card) => (hasWorktree(card) ? checkouts.data.value?.get(card.folder ?? "") : undefined);
