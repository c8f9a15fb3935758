// What a card shows both on the board and when it is opened.
import { ExternalLink, FileDiff, GitBranch, Pencil, Play, SquareTerminal, Trash2 } from "lucide";
import { proxied } from "../../daemon/pairing";
import { baseName, moment } from "../../ui/format";
import { closeLayer } from "../../ui/layer";
import { Badge, Button, Icon } from "../../ui/parts";
import { showChanges } from "../changes/route";
import { reveal } from "../terminals/workspaces";
import { accept, cancel, discard, merge, remove, runApp, send } from "./actions";
import { askingIn, type Card, checkoutOf, columnOf, hasWorktree, isBusy, latestOf, stateOf, terminalOf } from "./cards";
import { edit } from "./composer";
import { t } from "./words";

const filesText = (n: number) => t(n === 1 ? "oneFile" : "files", { n });

export function Facts({ card }: { card: Card }) {
  const [first] = card.turns;
  const { tone, label } = stateOf(card);
  const facts = [
    card.project && baseName(card.project),
    first?.voice && t("spoken"),
    latestOf(card)?.agent || card.kind,
    first?.sender && !first.person && t("from", { name: first.from }),
    card.turns.length > 1 && t("turns", { n: card.turns.length }),
  ];
  return (
    <div class="task-facts">
      <p class="task-state">
        <Badge tone={tone}>{label}</Badge>
        <time>{moment(card.updated)}</time>
      </p>
      <p>{facts.filter(Boolean).join(" · ")}</p>
      {card.worktree && (
        <p class="task-branch" title={card.folder}>
          <Icon of={GitBranch} size={12} />
          <span class="clip">{card.worktree}</span>
        </p>
      )}
      <Counts card={card} />
    </div>
  );
}

function Counts({ card }: { card: Card }) {
  const files = checkoutOf(card)?.files;
  if (!files || card.outcome || isBusy(card)) return null;
  if (files.length === 0) return <p class="task-counts">{t("noChanges")}</p>;
  const sum = (key: "added" | "removed") => files.reduce((total, file) => total + file[key], 0);
  return (
    <p class="task-counts">
      {filesText(files.length)} <ins>+{sum("added")}</ins> <del>−{sum("removed")}</del>
    </p>
  );
}

/** A card's way to its diff, if it has one. */
function changesOf(card: Card): (() => void) | undefined {
  const dir = card.project;
  if (!dir) return;
  if (hasWorktree(card)) return () => showChanges({ dir, worktree: checkoutOf(card)?.name ?? card.worktree });
  const [only, ...more] = card.folder ? [] : card.turns.filter(({ changed }) => changed);
  if (!only) return;
  return () => showChanges(more.length ? { dir, by: only.agent, since: only.created } : { dir, undo_id: only.turn });
}

/** On another device, localhost is not the machine that the app runs on. */
function App({ card }: { card: Card }) {
  const services = checkoutOf(card)?.services;
  if (!services || proxied) return null;
  const running = services.filter(({ status, url }) => status === "ready" && url);
  if (running.length === 0) return <Button look="icon" icon={Play} label={t("runApp")} onClick={() => runApp(card)} />;
  return running.map(({ name, link, url }) => (
    <a key={name} class="button quiet task-app" href={link ?? url} title={link ?? url} target="_blank" rel="noopener noreferrer">
      <Icon of={ExternalLink} size={15} />
      {name}
    </a>
  ));
}

const leaving = (go: () => unknown) => () => {
  closeLayer();
  return go();
};

/** Where a card leads, and then what can be done with it. */
export function Actions({ card }: { card: Card }) {
  const terminal = terminalOf(card);
  const changes = changesOf(card);
  return (
    <footer class="task-actions">
      {terminal && <Button look="icon" icon={SquareTerminal} label={t("terminal")} onClick={leaving(() => reveal(terminal))} />}
      {changes && <Button look="icon" icon={FileDiff} label={t("changes")} onClick={leaving(changes)} />}
      <App card={card} />
      <div class="task-verbs">
        <Verbs card={card} />
      </div>
    </footer>
  );
}

function Verbs({ card }: { card: Card }) {
  const latest = latestOf(card);
  const column = columnOf(card);
  const cancelling = <Button key="cancel" label={t("cancel")} onClick={() => cancel(card)} />;
  const asking = askingIn(card);
  if (asking) return [cancelling, <Button key="answer" look="primary" label={t("answer")} onClick={leaving(() => reveal(asking))} />];
  if (isBusy(card)) return cancelling;
  if (column === "working") return null;

  const checkout = checkoutOf(card);
  const unstarted = !card.tasks?.length && !card.gone;
  const unanswered = latest && latest.state !== "done" && !card.gone && (latest.person || !latest.sender);
  const mergeable = checkout?.base && checkout.files?.length ? checkout.base : undefined;
  const open = column !== "done" && !hasWorktree(card) && !unstarted;
  return (
    <>
      {unstarted && !card.folder && <Button look="icon" icon={Pencil} label={t("edit")} onClick={leaving(() => edit(card))} />}
      {unstarted && !card.folder && <Button look="icon" icon={Trash2} label={t("delete")} onClick={() => remove(card)} />}
      {hasWorktree(card) && <Button look="icon" icon={Trash2} label={t("discard")} onClick={() => discard(card)} />}
      {unstarted && <Button label={t("start")} onClick={() => send(card)} />}
      {unanswered && <Button label={t("again")} onClick={() => send(card)} />}
      {latest?.state === "interrupted"
        ? cancelling
        : open && <Button label={t(column === "review" ? "accept" : "dismiss")} onClick={() => accept(card)} />}
      {mergeable && <Button look="primary" label={t("merge")} onClick={() => merge(card, mergeable)} />}
    </>
  );
}
