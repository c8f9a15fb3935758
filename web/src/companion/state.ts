// What the companion has to tell, worked out from the tasks, the voice and the questions.
import { computed, signal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { call, link } from "../daemon/socket";
import { followTasks, isOpen, type Task } from "../daemon/tasks";
import { composing } from "../ui/parts";
import { words } from "../ui/words";
import { questions } from "../views/approvals";
import { draft } from "./composer";
import { talk, voice } from "./voice";

export const moodName = words({
  asleep: ["No agent", "没有智能体"],
  waiting: ["Waiting", "等待中"],
  listening: ["Listening", "正在听"],
  working: ["Working", "处理中"],
  speaking: ["Speaking", "正在说"],
  asking: ["Needs you", "等你确认"],
  done: ["Done", "已完成"],
  failed: ["Failed", "未完成"],
});
export type Mood = Parameters<typeof moodName>[0];

/** The task that ended last, and whether the person has yet to see that. */
export const ended = signal<Task>();
export const unread = signal(false);

/** Counts the turns of events, after which a panel that was put away comes back. */
export const turn = signal(0);

let known: Map<string, Task["state"]> | undefined;

function notice(tasks: Task[]): void {
  const changed = tasks.filter((task) => known?.get(task.task_id) !== task.state);
  const over = changed.find((task) => !isOpen(task));
  if (over) {
    ended.value = over;
    unread.value = over.state === "interrupted" || (known !== undefined && over.state !== "cancelled");
  } else if (changed.some((task) => !known?.has(task.task_id))) {
    ended.value = undefined;
    unread.value = false;
  }
  if (changed.length) turn.value++;
  known = new Map(tasks.map((task) => [task.task_id, task.state]));
}

const listing = followTasks(() => ({ count: 20 }), notice);

export const agentOnline = computed(() => link.value === "online" && Boolean(listing.data.value?.agent_online));
export const openTasks = computed(() => (link.value === "online" && listing.data.value?.tasks.filter(isOpen)) || []);
export const current = computed(() => openTasks.value.find((task) => task.state === "working") ?? openTasks.value[0]);
export const asked = computed(() => (link.value === "online" && questions.data.value) || []);

export const mood = computed((): Mood => {
  const { microphone, hearing, speaking } = voice.value;
  // Read first, so that the tasks are followed whatever the mood.
  const [task, online] = [current.value, agentOnline.value];
  if (asked.value.length) return "asking";
  if (hearing || (microphone && microphone !== "call")) return "listening";
  if (speaking) return "speaking";
  if (task && (online || task.state !== "queued")) return "working";
  if (unread.value) return ended.value?.state === "done" ? "done" : "failed";
  if (microphone) return "listening";
  return online ? "waiting" : "asleep";
});

/** Stops what is going on, the nearest to the person first. It is false if nothing is. */
export async function stop(): Promise<boolean> {
  const [{ microphone, speaking }, task] = [voice.value, current.value];
  if (microphone === "talk") talk("cancel");
  else if (task) await call("task_cancel", { task_id: task.task_id });
  else if (speaking) await call("speech_stop");
  else if (microphone === "call") await call("voice_call_stop");
  else return false;
  return true;
}

/** Whether a key asks to stop. With something typed it was not meant for the task, and a held key stops one thing only. */
export const asksToStop = (event: KeyboardEvent) => event.key === "Escape" && !event.repeat && !composing(event) && !draft.value;

/** Takes a good reply as read after the time that reading takes. A failure stays. */
export function useReadingTime(paused: boolean): void {
  const task = unread.value && !paused && !voice.value.speaking && ended.value?.state === "done" ? ended.value : undefined;
  useEffect(() => {
    if (!task) return;
    const timer = setTimeout(() => (unread.value = false), Math.min(90_000, 12_000 + 80 * (task.reply?.length ?? 0)));
    return () => clearTimeout(timer);
  }, [task]);
}
