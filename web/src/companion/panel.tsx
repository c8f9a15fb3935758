// What the figure has to say: one line of progress, and the latest reply.
import "./panel.css";
import { Copy, Mic, RotateCw, Square, VolumeX, X } from "lucide";
import { link } from "../daemon/socket";
import { progressOf, replyOf, resend, type Task } from "../daemon/tasks";
import { Markdown } from "../ui/markdown";
import { Button, Icon, Problem } from "../ui/parts";
import { words } from "../ui/words";
import { agentOnline, current, ended, mood, moodName, openTasks, stop } from "./state";
import { dismissProblem, problem, voice } from "./voice";

const t = words({
  offline: ["Deskrig is not connected. Reconnecting…", "未连接到 Deskrig，正在重新连接…"],
  noAgent: [
    "No agent is listening. Tell yours: “Wait for tasks from the Deskrig companion.”",
    "还没有智能体在监听。请对它说：“等待 Deskrig 伙伴发来的任务。”",
  ],
  kept: ["Kept until an agent listens", "已保存，等待智能体接手"],
  queued: ["Waiting for the agent", "等待智能体接手"],
  more: ["+{n} more", "另有 {n} 项"],
  listening: ["I’m listening…", "我在听…"],
  done: ["Done.", "已完成。"],
  failed: ["It did not work.", "未能完成。"],
  cancelled: ["Cancelled.", "已取消。"],
  stop: ["Stop", "停止"],
  again: ["Send again", "重新发送"],
  copy: ["Copy", "复制"],
  dismiss: ["Dismiss", "关闭"],
  microphone: ["The microphone is open", "麦克风已打开"],
  muted: ["Muted", "已静音"],
});

/** The mood in words, and whether the microphone is open. */
export function Status() {
  const { microphone, muted } = voice.value;
  return (
    <span class="companion-status" data-mood={mood.value} data-microphone={Boolean(microphone)} role="status">
      {microphone ? (
        <span role="img" aria-label={t("microphone")}>
          <Icon of={Mic} size={13} />
        </span>
      ) : (
        <i />
      )}
      {moodName(mood.value)}
      {muted && (
        <span role="img" aria-label={t("muted")}>
          <Icon of={VolumeX} size={13} />
        </span>
      )}
    </span>
  );
}

/** With all, it also tells what is not news: an old reply, or that no agent listens. */
export function Report({ reply, all }: { reply: boolean; all: boolean }) {
  const { hearing, partial, speaking, saying, setup } = voice.value;
  const task = current.value;
  const listening = mood.value === "listening" && (hearing || voice.value.microphone !== "call");
  const answer = (reply || all) && !listening ? ended.value : undefined;
  return (
    <div class="companion-report" aria-live="polite">
      {link.value === "offline" && <Problem message={t("offline")} />}
      {problem.value && (
        <Problem message={problem.value}>
          <Button look="icon" icon={X} label={t("dismiss")} onClick={dismissProblem} />
        </Problem>
      )}
      {setup && <p class="muted clip">{setup}</p>}
      {answer && <Reply key={answer.task_id} task={answer} />}
      {listening && <p class={partial ? "heard" : "heard muted"}>{partial?.slice(-200) || t("listening")}</p>}
      {speaking && saying && !answer && !task && !listening && <p class="reply">{saying}</p>}
      {task && <Progress key={task.task_id} task={task} />}
      {(all || task?.state === "queued") && link.value === "online" && !agentOnline.value && task?.state !== "working" && (
        <p class="hint">{t("noAgent")}</p>
      )}
    </div>
  );
}

function Progress({ task }: { task: Task }) {
  const line = (task.state === "working" && progressOf(task).at(-1)) || t(agentOnline.value ? "queued" : "kept");
  const others = openTasks.value.length - 1;
  return (
    <section class="progress">
      <div>
        <p class="asked clip">{task.text.slice(0, 200)}</p>
        <p class="step clip">{line.slice(0, 200)}</p>
      </div>
      {others > 0 && <span class="hint">{t("more", { n: others })}</span>}
      <Button icon={Square} label={t("stop")} hint="Esc" onClick={stop} />
    </section>
  );
}

function Reply({ task }: { task: Task }) {
  const text = replyOf(task) || t.or(task.state);
  return (
    <section class="answer" data-state={task.state}>
      <header>
        <p class="asked clip spacer">{task.text.slice(0, 200)}</p>
        {task.state !== "done" && <Button look="icon" icon={RotateCw} label={t("again")} onClick={() => resend(task)} />}
        {task.reply && task.state !== "interrupted" && (
          <Button look="icon" icon={Copy} label={t("copy")} onClick={() => navigator.clipboard.writeText(text)} />
        )}
      </header>
      <div class="reply">
        <Markdown text={text} />
      </div>
    </section>
  );
}
