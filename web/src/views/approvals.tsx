import type { ConsentQuestion } from "../daemon/tools.gen";
import "./approvals.css";
import { signal } from "@preact/signals";
import { ShieldCheck, ShieldQuestion, X } from "lucide";
import { useEffect, useState } from "preact/hooks";
import { live } from "../daemon/live";
import { call, type Input } from "../daemon/socket";
import { currentView, type View } from "../shell/view";
import { baseName, now, visible } from "../ui/format";
import { Button, Empty, Icon, Loaded, Page } from "../ui/parts";
import { words } from "../ui/words";

const t = words({
  title: ["Approvals", "审批"],
  lead: [
    "What agents ask to do beyond your rules. Nothing runs until you answer.",
    "智能体请求执行的、超出规则范围的操作。在你答复之前不会执行。",
  ],
  none: ["Nothing to approve", "没有待审批的请求"],
  noneText: [
    "When an agent wants to do something risky, you will see the exact command or diff here first.",
    "当智能体要执行有风险的操作时，你会先在这里看到确切的命令或差异。",
  ],
  asks: ["{client} asks for approval", "{client} 请求批准"],
  anAgent: ["An agent", "智能体"],
  expires: ["Expires in {time}", "{time} 后过期"],
  more: ["{n} more", "还有 {n} 项"],
  later: ["Answer later", "稍后答复"],
  once: ["Allow once", "允许一次"],
  task: ["Allow for a while", "暂时允许"],
  taskHint: ["For the agent's current task, or for ten minutes if it has none", "在智能体当前任务期间允许；没有任务时为十分钟"],
  folder: ["Allow in this folder", "此文件夹内允许"],
  no: ["Deny", "拒绝"],
});

type Question = ConsentQuestion;

/** A question that has just appeared must not take a click that was meant for something else, in ms. */
const armingTime = 500;

export const questions = live(async () => (await call("consent_list")).questions, { topics: ["consent"] });
/** The questions that the person has put aside. They stay in the view. */
const postponed = signal<string[]>([]);

const headline = ({ client }: Question) => t("asks", { client: client || t("anAgent") });

function Countdown({ until }: { until: string }) {
  const left = Math.max(0, Math.round((Date.parse(until) - now.value) / 1000));
  return <time>{t("expires", { time: `${Math.floor(left / 60)}:${String(left % 60).padStart(2, "0")}` })}</time>;
}

function Exact({ text }: { text: string }) {
  const diff = /^@@ /m.test(text);
  const kind = (line: string) =>
    !diff ? "" : /^(@@|\+\+\+ |--- )/.test(line) ? "hunk" : line[0] === "+" ? "added" : line[0] === "-" ? "removed" : "";
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, and Safari gives a scrolling box no keys without this
    <pre class="code exact" tabIndex={0}>
      {visible(text.trimEnd())
        .split("\n")
        .map((line) => (
          <div class={kind(line)}>{line || "\n"}</div>
        ))}
    </pre>
  );
}

/** Only a floating card is told how many others there are. */
export function Card({ question, others }: { question: Question; others?: number }) {
  const [armed, setArmed] = useState(false);
  useEffect(() => void setTimeout(() => setArmed(true), armingTime), []);
  const answer = (choice: string) => call("consent_answer", { id: question.id, choice: choice as Input<"consent_answer">["choice"] });
  return (
    <article class="question" aria-label={headline(question)}>
      <header>
        <Icon of={ShieldQuestion} size={18} />
        <h2 class="clip spacer">{headline(question)}</h2>
        <Countdown until={question.expires} />
        {others !== undefined && (
          <Button
            look="icon"
            icon={X}
            label={t("later")}
            onClick={() => (postponed.value = (questions.data.value ?? []).map(({ id }) => id))}
          />
        )}
      </header>
      <p class="muted" title={question.project}>
        <code>{question.tool}</code> · {baseName(question.project)}
      </p>
      <Exact text={question.summary} />
      {question.detail && <Exact text={question.detail} />}
      {question.reason && <p>{visible(question.reason)}</p>}
      <footer class="cluster">
        {!!others && <Button look="quiet" label={t("more", { n: others })} onClick={() => (currentView.value = approvals.id)} />}
        <span class="spacer" />
        {question.choices.toReversed().map((choice) => (
          <Button
            key={choice}
            look={choice === "once" ? "primary" : "plain"}
            label={t.or(choice)}
            hint={choice === "task" ? t("taskHint") : undefined}
            disabled={!armed}
            onClick={() => answer(choice)}
          />
        ))}
      </footer>
    </article>
  );
}

function Body() {
  return (
    <Page title={t("title")} lead={t("lead")}>
      <Loaded from={questions}>
        {/* The key holds the place, so that a card which moves up under the pointer is armed again. */}
        {(all) =>
          all.length ? (
            all.map((question, i) => <Card key={`${i} ${question.id}`} question={question} />)
          ) : (
            <Empty icon={ShieldCheck} title={t("none")} text={t("noneText")} />
          )
        }
      </Loaded>
    </Page>
  );
}

function Float() {
  const all = questions.data.value ?? [];
  const first = all.find(({ id }) => !postponed.value.includes(id));
  if (!first || currentView.value === approvals.id) return null;
  return (
    <div class="floating-question">
      <Card key={first.id} question={first} others={all.length - 1} />
    </div>
  );
}

function go(): void {
  currentView.value = approvals.id;
  requestAnimationFrame(() => document.querySelector<HTMLElement>(".question .exact")?.focus());
}

export const approvals: View = {
  id: "approvals",
  icon: ShieldCheck,
  title: () => t("title"),
  badge: () => ({ count: questions.data.value?.length ?? 0, tone: "attention" }),
  needs: () =>
    (questions.data.value ?? []).map((question) => ({
      id: question.id,
      text: headline(question),
      tone: "attention",
      rank: 0,
      shown: true,
      go,
    })),
  Body,
  Float,
};
