// A card when it is opened: every turn in full, and a box for the next.
import type { Signal } from "@preact/signals";
import { SendHorizontal, X } from "lucide";
import { useEffect, useRef } from "preact/hooks";
import { progressOf, replyOf, type Task } from "../../daemon/tasks";
import { moment } from "../../ui/format";
import { closeLayer, openLayer } from "../../ui/layer";
import { Markdown } from "../../ui/markdown";
import { Button, Problem } from "../../ui/parts";
import { drafted } from "../../ui/prefs";
import { send, subjectOf } from "./actions";
import { type Card, cards, latestOf } from "./cards";
import { TextBox } from "./composer";
import { Actions, Facts } from "./parts";
import { t } from "./words";

const drafts = new Map<string, Signal<string>>();

function draftOf(id: string): Signal<string> {
  const draft = drafts.get(id) ?? drafted(id);
  drafts.set(id, draft);
  return draft;
}

export function openCard(card: Card): void {
  openLayer({ kind: "dialog", label: subjectOf(card.text), body: <Thread opened={card} draft={draftOf(card.card_id)} /> });
}

export function Steps({ of, count }: { of: Task; count: number }) {
  const lines = of.needs ? [t("needs", { agent: of.agent ?? "" })] : progressOf(of).slice(-count);
  return (
    <ol class="steps">
      {lines.map((line) => (
        <li>{line}</li>
      ))}
    </ol>
  );
}

function Turn({ task }: { task: Task }) {
  const reply = replyOf(task);
  return (
    <section class="turn">
      <h3>
        {task.sender && !task.person ? task.from : t("you")} · {moment(task.created)}
      </h3>
      <p class="turn-text">{task.text}</p>
      {task.state !== "done" && task.state !== "working" && <h3>{t(task.state)}</h3>}
      {task.state === "working" && <Steps of={task} count={50} />}
      {task.needs && <p class="muted">{task.needs}</p>}
      {reply && <Markdown text={reply} />}
    </section>
  );
}

function Thread({ opened, draft }: { opened: Card; draft: Signal<string> }) {
  const card = cards.value.find(({ card_id }) => card_id === opened.card_id) ?? opened;
  const turns = useRef<HTMLDivElement>(null);
  useEffect(() => {
    turns.current?.lastElementChild?.scrollIntoView({ block: "start" });
  }, [card.turns.length, latestOf(card)?.state]);
  async function reply() {
    const text = draft.value.trim();
    if (!text) return;
    draft.value = "";
    await send(card, text).catch((cause) => {
      draft.value = [text, draft.value].join("\n").trim();
      throw cause;
    });
  }
  return (
    <div class="thread">
      <header>
        <Facts card={card} />
        <Button look="icon" icon={X} label={t("close")} onClick={closeLayer} />
      </header>
      <div class="turns" ref={turns}>
        {card.turns.length === 0 && <p class="turn-text">{card.text}</p>}
        {card.turns.map((task) => (
          <Turn key={task.task_id} task={task} />
        ))}
        {card.problem && <Problem message={card.problem} />}
      </div>
      {card.turns.length > 0 && !card.gone && (
        <div class="card composer replying">
          <TextBox label={t("replyPlaceholder")} text={draft} onSend={reply} />
          <Button icon={SendHorizontal} label={t("reply")} disabled={!draft.value.trim()} onClick={reply} />
        </div>
      )}
      <Actions card={card} />
    </div>
  );
}
