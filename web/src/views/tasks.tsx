import "./tasks.css";
import { signal } from "@preact/signals";
import { ListTodo, SendHorizontal } from "lucide";
import { live } from "../daemon/live";
import { call } from "../daemon/socket";
import { isOpen, listTasks, type Task } from "../daemon/tasks";
import type { View } from "../shell/view";
import { baseName, moment } from "../ui/format";
import { Markdown } from "../ui/markdown";
import { Badge, Button, composing, Dot, Empty, Loaded, Page, Row, type Tone } from "../ui/parts";
import { attempt } from "../ui/toast";
import { words } from "../ui/words";
import { workspace } from "./terminals/workspaces";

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
const listing = live(listTasks, { topics: ["tasks"], gap: 100, every: 10_000 });

/** It outlives the view, so that looking at a terminal loses nothing. */
const draft = signal("");

async function send(): Promise<void> {
  const text = draft.value.trim();
  if (!text) return;
  draft.value = "";
  try {
    await call("task_send", { text }, { dir: workspace.value?.dir });
  } catch (cause) {
    draft.value = [text, draft.value].join("\n").trim();
    throw cause;
  }
}

function Composer() {
  const { agent_waiting, agent_online } = listing.data.value ?? {};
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
        <Dot tone={agent_waiting ? "good" : agent_online ? "busy" : "plain"} />
        <p class="muted">{t(agent_waiting ? "waiting" : agent_online ? "online" : "offline")}</p>
        <Button look="primary" icon={SendHorizontal} label={t("send")} disabled={!draft.value.trim()} onClick={send} />
      </footer>
    </div>
  );
}

function TaskCard({ task }: { task: Task }) {
  const { task_id, state, project, steps = [], reply } = task;
  const facts = [moment(task.created), project && baseName(project), task.voice && t("spoken"), task.agent];
  return (
    <article class="card task">
      <Row title={task.text} note={facts.filter(Boolean).join(" · ")}>
        <Badge tone={tones[state]}>{t(state)}</Badge>
        {(isOpen(task) || state === "interrupted") && <Button label={t("cancel")} onClick={() => call("task_cancel", { task_id })} />}
        {!isOpen(task) && state !== "done" && (
          <Button label={t("again")} onClick={() => call("task_resend", { task_id }, { dir: project })} />
        )}
      </Row>
      {isOpen(task) && steps.length > 0 && (
        <ol class="steps">
          {steps.slice(-stepsShown).map(({ number, message }) => (
            <li key={number} class="clip">
              {message}
            </li>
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
        {({ tasks: all }) =>
          all.length ? (
            all.map((task) => <TaskCard key={task.task_id} task={task} />)
          ) : (
            <Empty icon={ListTodo} title={t("none")} text={t("noneText")} />
          )
        }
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
};
