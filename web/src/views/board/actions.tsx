import { call, Fault } from "../../daemon/socket";
import { ask, Field } from "../../ui/layer";
import { Problem } from "../../ui/parts";
import { toast } from "../../ui/toast";
import { type Card, checkouts, listing } from "./cards";
import { t } from "./words";

/** Without a text, this starts the card or sends its last turn again. */
export async function send({ card_id }: Card, text?: string): Promise<void> {
  await call("card_send", { card_id, text });
  await listing.refresh();
}

export async function cancel({ card_id }: Card): Promise<void> {
  await call("card_cancel", { card_id });
  await listing.refresh();
}

async function close({ card_id }: Card, outcome: "merged" | "discarded" | "accepted"): Promise<void> {
  await call("card_close", { card_id, outcome });
  await listing.refresh();
}

export const accept = (card: Card) => close(card, "accepted");

export function remove({ card_id, text }: Card): void {
  ask({ title: t("deleteTitle"), text: subjectOf(text), verb: t("delete"), danger: true, run: () => call("card_remove", { card_id }) });
}

export async function runApp({ folder }: Card): Promise<void> {
  const { status } = await call("workflow_run", {}, { dir: folder });
  await checkouts.refresh();
  if (status === "failed") throw new Error(t("appFailed"));
}

/** A text's first line, at the length of a commit's subject. */
export function subjectOf(text: string): string {
  const letters = [...(text.trim().split("\n")[0] ?? "")];
  return letters.length > 72 ? `${letters.slice(0, 71).join("")}…` : letters.join("");
}

export function merge(card: Card, base: string): void {
  const [name, dir] = [card.folder ?? "", card.project];
  async function run(field: (name: string) => string) {
    try {
      await call("worktree_merge", { name, message: field("message") }, { dir });
    } catch (cause) {
      if (cause instanceof Fault && cause.code === "CONFLICT") return offerResolving(card, base, cause.message);
      throw cause;
    }
    await close(card, "merged");
    await call("worktree_remove", { name }, { dir }).catch((cause: Error) =>
      toast({ tone: "attention", text: t("notRemoved", { why: cause.message }), lasting: true }),
    );
    await listing.refresh();
  }
  ask({
    title: t("mergeTitle", { base }),
    text: t("mergeText", { name: card.worktree ?? "" }),
    verb: t("merge"),
    fields: <Field label={t("message")} name="message" value={subjectOf(card.text)} />,
    run,
  });
}

function offerResolving(card: Card, base: string, message: string): void {
  ask({
    title: t("conflictTitle", { base }),
    text: t("conflictText"),
    details: <Problem message={message} />,
    verb: t("resolve"),
    run: () => send(card, t("resolvePrompt", { base })),
  });
}

export function discard(card: Card): void {
  async function run() {
    await call("card_cancel", { card_id: card.card_id });
    await call("worktree_remove", { name: card.folder ?? "", force: true }, { dir: card.project });
    await close(card, "discarded");
  }
  ask({ title: t("discardTitle", { name: card.worktree ?? "" }), text: t("discardText"), verb: t("discard"), danger: true, run });
}
