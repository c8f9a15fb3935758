import "./tasks.css";
import { signal, useSignalEffect } from "@preact/signals";
import { ListTodo, SendHorizontal } from "lucide";
import { call } from "../daemon/socket";
import { followTasks, isOpen, progressOf, replyOf, resend, type Task } from "../daemon/tasks";
import { currentView, type Need, type View } from "../shell/view";
import { baseName, moment } from "../ui/format";
import { Markdown } from "../ui/markdown";
import { Badge, Button, composing, Dot, Empty, Loaded, Page, Row, type Tone } from "../ui/parts";
import { drafted, remembered, windowFocused } from "../ui/prefs";
import { attempt } from "../ui/toast";
import { words } from "../ui/words";
import { taskDir } from "./terminals/workspaces";

const t = words({
  title: ["Tasks", "任务"],
  lead: ["Hand work to an agent, and read its reply here.", "把工作交给智能体，并在这里查看回复。"],
  placeholder: [
    "What should the agent do? Enter sends, Shift+Enter starts a new line.",
    "想让智能体做什么？Enter 发送，Shift+Enter 换行。",
  ],
  send: ["Send", "发送"],
  waiting: ["An agent is listening", "有智能体正在监听"],
  online: ["The agent is busy; tasks wait their turn", "智能体正忙，任务将依次处理"],
  offline: ["No agent is listening; tasks wait for one", "没有智能体在监听，任务将等待处理"],
  none: ["No tasks yet", "还没有任务"],
  noneText: [
    "Tasks that you type here, say aloud or send with deskrig ask are listed with their replies.",
    "在这里输入、通过语音或 deskrig ask 发送的任务及其回复都会列在这里。",
  ],
  older: ["Show older ({n})", "显示更早的任务（{n}）"],
  wasInterrupted: ["A task was interrupted: {text}", "任务已中断：{text}"],
  cancel: ["Cancel", "取消"],
  again: ["Send again", "重新发送"],
  spoken: ["Spoken", "语音"],
  preparing: ["Preparing", "准备中"],
  queued: ["Queued", "排队中"],
  working: ["Working", "处理中"],
  interrupted: ["Interrupted", "已中断"],
  done: ["Done", "已完成"],
  failed: ["Failed", "失败"],
  cancelled: ["Cancelled", "已取消"],
});

const tones = {
  preparing: "busy",
  queued: "plain",
  working: "busy",
  interrupted: "attention",
  done: "good",
  failed: "bad",
  cancelled: "plain",
} satisfies Record<Task["state"], Tone>;

const stepsShown = 4;
const pageSize = 50;
const count = signal(pageSize);
const listing = followTasks(() => ({ count: count.value }));

const draft = drafted("task");

/** The interrupted tasks that the person has had before them. */
const seen = remembered<string[]>("seenTasks", []);
const interrupted = () => (listing.data.value?.tasks ?? []).filter(({ state }) => state === "interrupted");
const inSight = () => currentView.value === "tasks" || currentView.value === "companion";

function Float() {
  useSignalEffect(() => {
    if (listing.data.value && inSight() && windowFocused.value) seen.value = interrupted().map(({ task_id }) => task_id);
  });
  return null;
}

const needs = (): Need[] =>
  interrupted()
    .filter(({ task_id }) => !seen.value.includes(task_id))
    .map((task) => ({
      id: task.task_id,
      text: t("wasInterrupted", { text: task.text.slice(0, 80) }),
      tone: "attention",
      rank: 3,
      shown: inSight(),
      go: () => (currentView.value = "tasks"),
    }));

/** Those that have not ended come first, and then the latest to end. */
const endOf = ({ finished }: Task) => (finished ? Date.parse(finished) : Number.MAX_SAFE_INTEGER);
const inOrder = (all: Task[]) => all.toSorted((a, b) => endOf(b) - endOf(a));

async function send(): Promise<void> {
  const text = draft.value.trim();
  if (!text) return;
  draft.value = "";
  try {
    await call("task_send", { text }, { dir: taskDir.value });
  } catch (cause) {
    draft.value = [text, draft.value].join("\n").trim();
    throw cause;
  }
}

function Composer() {
  const { agent_waiting, agent_online, tasks: all = [] } = listing.data.value ?? {};
  // An agent that was started for a task works without listening.
  const busy = agent_online || all.some(({ state }) => state === "working");
  function onKeyDown(event: KeyboardEvent) {
    if (event.key !== "Enter" || event.shiftKey || composing(event)) return;
    event.preventDefault();
    void attempt(send);
  }
  return (
    <div class="card composer">
      <textarea
        aria-label={t("placeholder")}
        placeholder={t("placeholder")}
        value={draft.value}
        onInput={(event) => (draft.value = event.currentTarget.value)}
        onKeyDown={onKeyDown}
      />
      <footer class="cluster">
        <Dot tone={agent_waiting ? "good" : busy ? "busy" : "plain"} />
        <p class="muted">{t(agent_waiting ? "waiting" : busy ? "online" : "offline")}</p>
        <Button look="primary" icon={SendHorizontal} label={t("send")} disabled={!draft.value.trim()} onClick={send} />
      </footer>
    </div>
  );
}

function TaskCard({ task }: { task: Task }) {
  const { task_id, state, project } = task;
  const facts = [moment(task.created), project && baseName(project), task.voice && t("spoken"), task.agent];
  const reply = replyOf(task);
  return (
    <article class="card task">
      <Row title={task.text} note={facts.filter(Boolean).join(" · ")}>
        {!isOpen(task) && state !== "done" && <Button label={t("again")} onClick={() => resend(task)} />}
        <Badge tone={tones[state]}>{t(state)}</Badge>
        {(isOpen(task) || state === "interrupted") && <Button label={t("cancel")} onClick={() => call("task_cancel", { task_id })} />}
      </Row>
      {state === "working" && (
        <ol class="steps">
          {progressOf(task)
            .slice(-stepsShown)
            .map((message) => (
              <li class="clip">{message}</li>
            ))}
        </ol>
      )}
      {reply && <Markdown text={reply} />}
    </article>
  );
}

function Body() {
  return (
    <Page title={t("title")} lead={t("lead")}>
      <Composer />
      <Loaded from={listing}>
        {({ tasks: all, omitted }) => (
          <>
            {inOrder(all).map((task) => (
              <TaskCard key={task.task_id} task={task} />
            ))}
            {all.length === 0 && <Empty icon={ListTodo} title={t("none")} text={t("noneText")} />}
            {omitted && <Button label={t("older", { n: omitted })} onClick={() => (count.value += pageSize)} />}
          </>
        )}
      </Loaded>
    </Page>
  );
}

export const tasks: View = {
  id: "tasks",
  icon: ListTodo,
  title: () => t("title"),
  badge: () => ({ count: listing.data.value?.tasks.filter(isOpen).length ?? 0, tone: "plain" }),
  Body,
  Float,
  needs,
};
