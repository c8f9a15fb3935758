import "./board.css";
import { useSignalEffect } from "@preact/signals";
import { ListTodo } from "lucide";
import { replyOf } from "../../daemon/tasks";
import { currentView, type Need, type View } from "../../shell/view";
import { Markdown } from "../../ui/markdown";
import { Badge, Button, Dot, Empty, Loaded, Page } from "../../ui/parts";
import { remembered, windowFocused } from "../../ui/prefs";
import { prompted, shownElsewhere } from "../terminals/sessions";
import { subjectOf } from "./actions";
import { type Card, type Column, cards, childrenOf, columnOf, columns, doneShown, latestOf, listing, pageSize, stateOf } from "./cards";
import { Composer } from "./composer";
import { Actions, Facts } from "./parts";
import { openCard, Steps } from "./thread";
import { t } from "./words";

/** A card shows this much of a text. The rest is in its thread. */
const excerptLength = 400;
const excerpt = (text: string) => (text.length > excerptLength ? `${text.slice(0, excerptLength).replace(/\p{Cs}$/u, "")}…` : text);

function Children({ of }: { of: Card }) {
  const children = childrenOf(of);
  return children.length === 0 ? null : (
    <ul class="task-children">
      {children.map((child) => (
        <li key={child.card_id}>
          <button type="button" onClick={() => openCard(child)}>
            <Dot {...stateOf(child)} />
            <span class="clip">
              <b>{latestOf(child)?.agent}</b> {subjectOf(child.text)}
            </span>
          </button>
          <Children of={child} />
        </li>
      ))}
    </ul>
  );
}

function Outline({ card }: { card: Card }) {
  const working = card.turns.find(({ state }) => state === "working");
  const latest = latestOf(card);
  const reply = latest && replyOf(latest);
  if (card.starting) return card.worktree && !card.folder ? <p class="steps">{card.progress ?? t("makingWorktree")}</p> : null;
  if (card.problem) return <p class="task-problem">{excerpt(card.problem)}</p>;
  if (working) return <Steps of={working} count={3} />;
  return reply ? <Markdown text={excerpt(reply)} /> : null;
}

function Tile({ card }: { card: Card }) {
  return (
    <article class="task" data-card={card.card_id}>
      <button type="button" class="task-title" onClick={() => openCard(card)}>
        <span>{excerpt(card.text)}</span>
      </button>
      <Facts card={card} />
      <Outline card={card} />
      <Children of={card} />
      <Actions card={card} />
    </article>
  );
}

/** Work waits in the order that it came; what is done shows the latest first. */
function cardsIn(column: Column): Card[] {
  const found = cards.value.filter((card) => !card.parent && columnOf(card) === column);
  return column === "done" ? found.toSorted((a, b) => Date.parse(b.updated) - Date.parse(a.updated)) : found;
}

function Lane({ column, omitted = 0 }: { column: Column; omitted?: number }) {
  const inside = cardsIn(column);
  const title = t(`column_${column}`);
  return (
    <section class="lane" data-column={column} aria-label={title}>
      <h2>
        {title}
        {inside.length > 0 && <Badge tone={column === "needs_you" ? "attention" : "plain"}>{inside.length + omitted}</Badge>}
      </h2>
      {inside.map((card) => (
        <Tile key={card.card_id} card={card} />
      ))}
      {omitted > 0 && <Button label={t("older", { n: omitted })} onClick={() => (doneShown.value += pageSize)} />}
    </section>
  );
}

function Body() {
  useSignalEffect(() => {
    shownElsewhere.value = cards.value.flatMap(({ turns }) => turns.flatMap(({ terminal }) => terminal ?? []));
    return () => (shownElsewhere.value = []);
  });
  return (
    <Page title={t("title")} lead={t("lead")} wide>
      <Composer />
      <Loaded from={listing}>
        {({ cards: all, omitted }) =>
          all.length === 0 ? (
            <Empty icon={ListTodo} title={t("none")} text={t("noneText")} />
          ) : (
            <div class="board">
              {columns.map((column) => (
                <Lane key={column} column={column} omitted={column === "done" ? omitted : 0} />
              ))}
            </div>
          )
        }
      </Loaded>
    </Page>
  );
}

/** What has gone wrong with no terminal to say so. An agent's own questions are announced by its terminal. */
function mishaps(): { id: string; text: string }[] {
  return cards.value.flatMap((card) => {
    const values = { text: subjectOf(card.text) };
    const interrupted = card.turns.filter(({ state }) => state === "interrupted");
    const told = interrupted.map(({ task_id }) => ({ id: task_id, text: t("wasInterrupted", values) }));
    return card.problem && !card.starting ? [...told, { id: card.card_id, text: t("didNotStart", values) }] : told;
  });
}

/** The mishaps that the person has had before them. */
const seen = remembered<string[]>("seenTasks", []);
const inSight = () => currentView.value === "tasks" || currentView.value === "companion";

function Float() {
  useSignalEffect(() => {
    const turns = cards.value.flatMap((card) => card.turns);
    prompted.value = turns.flatMap(({ state, needs, agent }) => (state === "working" && !needs && agent) || []);
  });
  useSignalEffect(() => {
    if (listing.data.value && inSight() && windowFocused.value) seen.value = mishaps().map(({ id }) => id);
  });
  return null;
}

const needs = (): Need[] =>
  mishaps()
    .filter(({ id }) => !seen.value.includes(id))
    .map((mishap) => ({ ...mishap, tone: "attention", rank: 3, shown: inSight(), go: () => (currentView.value = "tasks") }));

export const tasks: View = {
  id: "tasks",
  icon: ListTodo,
  title: () => t("title"),
  badge() {
    const needing = cardsIn("needs_you").length;
    return needing ? { count: needing, tone: "attention" } : { count: cardsIn("working").length + cardsIn("review").length, tone: "plain" };
  },
  Body,
  Float,
  needs,
};
