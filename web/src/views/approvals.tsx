import "./approvals.css";
import { signal } from "@preact/signals";
import { ShieldCheck, ShieldQuestion, X } from "lucide";
import { useEffect, useState } from "preact/hooks";
import { live } from "../daemon/live";
import { call, type Input } from "../daemon/socket";
import type { ConsentAct, ConsentQuestion } from "../daemon/tools.gen";
import { currentView, type View } from "../shell/view";
import { Diff, diffLines, isDiff } from "../ui/diff";
import { baseName, count, now, visible } from "../ui/format";
import { Button, Empty, Icon, Loaded, Page } from "../ui/parts";
import { words } from "../ui/words";
import { reasonText } from "./reasons";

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
  folder: ["Allow in this folder", "此文件夹内允许"],
  no: ["Deny", "拒绝"],
  folderGrant: [
    "“Allow in this folder” lets {client} do the like in {folders} for {time}.",
    "“此文件夹内允许”：{time}内，{client} 可在 {folders} 中执行同类操作。",
  ],
  taskGrant: [
    "“Allow for a while” lets {client} do this until its task ends, for {time} at most.",
    "“暂时允许”：{client} 可在当前任务结束前执行此操作，最长 {time}。",
  ],
  whileGrant: ["“Allow for a while” lets {client} do this for {time}.", "“暂时允许”：{time}内，{client} 可执行此操作。"],
  kept: [
    "Its call has ended, since nobody could be asked. Your answer holds if the agent tries again.",
    "由于当时无人可询问，该调用已结束。如果智能体重试，你的答复将生效。",
  ],
  minutes: ["{n} minutes", "{n} 分钟"],
  hours: ["{n} hours", "{n} 小时"],
  unfold: ["Show {n} more characters", "显示其余 {n} 个字符"],
  moreActs: ["And {n} more, which are not shown.", "另有 {n} 项未显示。"],
});

const actWords = words({
  run: ["Run, in {dir}", "在 {dir} 中运行"],
  type: ["Type to {program}, in {dir}", "在 {dir} 中向 {program} 输入"],
  input: ["With the input", "输入内容"],
  read: ["Read", "读取"],
  write: ["Write", "写入"],
  remove: ["Remove", "删除"],
  end: ["End", "结束进程"],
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

/** A compact card shows this much of each end of a longer text, in characters and in lines. */
const endSize = 200;
const endLines = 3;

function Exact({ text, compact }: { text: string; compact?: boolean }) {
  const [unfolded, setUnfolded] = useState(false);
  const whole = visible(text.trimEnd());
  const start = whole.slice(0, endSize).split("\n").slice(0, endLines).join("\n");
  const end = whole.slice(-endSize).split("\n").slice(-endLines).join("\n");
  const hidden = whole.length - start.length - end.length;
  if (!compact || unfolded || hidden <= 1) return <pre class="code exact">{whole}</pre>;
  return (
    <pre class="code exact">
      {start}
      <button type="button" class="fold" onClick={() => setUnfolded(true)}>
        {t("unfold", { n: count(hidden) })}
      </button>
      {end}
    </pre>
  );
}

function Act({ act: { kind, text, dir = "", program = "" }, compact }: { act: ConsentAct; compact?: boolean }) {
  if (kind === "more") return <p>{t("moreActs", { n: text })}</p>;
  return (
    <div class="act" data-kind={kind}>
      <p class="muted">{actWords.or(kind, { dir: visible(dir), program: visible(program) })}</p>
      <Exact text={text} compact={compact} />
    </div>
  );
}

/** That a file which is changed is also read is no news. */
const withoutImpliedReads = (acts: ConsentAct[]) =>
  acts.filter(({ kind, text }) => kind !== "read" || !acts.some((other) => other.kind === "write" && other.text === text));

function lasting(ms: number): string {
  const minutes = Math.round(ms / 60_000);
  return minutes < 120 ? t("minutes", { n: minutes }) : t("hours", { n: Math.round(minutes / 60) });
}

/** What the standing answer would allow, and for how long. A host's question says that in its own text. */
function grantOf({ client, folders, lasts_ms, in_task }: Question): string | undefined {
  if (!lasts_ms) return;
  const values = { client: client || t("anAgent"), time: lasting(lasts_ms), folders: visible(folders?.join(", ") ?? "") };
  return t(folders ? "folderGrant" : in_task ? "taskGrant" : "whileGrant", values);
}

/** A compact card folds long texts. Only a floating one is told how many others there are. */
export function Card({ question, compact, others }: { question: Question; compact?: boolean; others?: number }) {
  const [armed, setArmed] = useState(false);
  useEffect(() => void setTimeout(() => setArmed(true), armingTime), []);
  const answer = (choice: string) => call("consent_answer", { id: question.id, choice: choice as Input<"consent_answer">["choice"] });
  const { detail, reasons = [question.reason] } = question;
  const acts = withoutImpliedReads(question.acts ?? []);
  const grant = grantOf(question);
  return (
    <article class="question" aria-label={headline(question)} tabIndex={-1}>
      <header>
        <Icon of={ShieldQuestion} size={18} />
        <h2 class="spacer">{headline(question)}</h2>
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
      <div class="asked-for">
        {acts.map((act) => (
          <Act act={act} compact={compact} />
        ))}
        {!question.reasons && <Exact text={question.summary} compact={compact} />}
        {detail && (isDiff(detail) ? <Diff lines={diffLines(visible(detail.trimEnd()))} /> : <Exact text={detail} compact={compact} />)}
        <p>{visible(reasons.map(reasonText).join(" "))}</p>
        {question.kept && <p class="muted grant">{t("kept")}</p>}
        {grant && <p class="muted grant">{grant}</p>}
      </div>
      <footer class="cluster">
        {!!others && <Button look="quiet" label={t("more", { n: others })} onClick={() => (currentView.value = approvals.id)} />}
        <span class="spacer" />
        {question.choices.toReversed().map((choice) => (
          <Button
            key={choice}
            look={choice === "once" ? "primary" : "plain"}
            label={t.or(choice)}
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
      <Card key={first.id} question={first} compact others={all.length - 1} />
    </div>
  );
}

function go(): void {
  currentView.value = approvals.id;
  requestAnimationFrame(() => document.querySelector<HTMLElement>(".question")?.focus());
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
