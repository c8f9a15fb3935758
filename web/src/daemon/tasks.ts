import { words } from "../ui/words";
import { live } from "./live";
import { call, type Input, type Output } from "./socket";
import type { TasksTask } from "./tools.gen";

const t = words({
  started: ["{agent} is on it", "{agent} 正在处理"],
  anAgent: ["An agent", "智能体"],
  interrupted: [
    "{agent} went away before it had finished. Send the task again if you still want it.",
    "{agent} 在完成前已断开。如仍需要，请重新发送。",
  ],
});

export type Task = TasksTask;

export const isOpen = ({ state }: Task) => state === "preparing" || state === "queued" || state === "working";

/**
 * Follows the tasks for any agent, newest first, and whether one is there to take them. `each` sees every listing.
 * A task for one agent is the board's, so the companion's Stop cannot end it.
 */
export function followTasks(args: () => Input<"task_list">, each?: (tasks: Task[]) => void) {
  async function load(): Promise<Output<"task_list">> {
    const listing = await call("task_list", args());
    listing.tasks = listing.tasks.filter(({ sender }) => !sender);
    each?.(listing.tasks);
    return listing;
  }
  // Nothing announces that an agent which is between two waits has not come back.
  return live(load, { topics: ["tasks"], inputs: args, gap: 50, every: 2000, during: (last) => last.agent_online && !last.agent_waiting });
}

/** What a working task's agent has reported. Deskrig's own steps are about the wait for an agent, which is over. */
export function progressOf({ steps = [], agent }: Task): string[] {
  const reported = steps.filter(({ step }) => !["ack", "queued", "started"].includes(step)).map(({ message }) => message);
  return [t("started", { agent: agent || t("anAgent") }), ...reported];
}

/** The agent's reply, or why there is none. */
export const replyOf = ({ state, reply, agent }: Task) =>
  state === "interrupted" ? t("interrupted", { agent: agent || t("anAgent") }) : reply;

export const resend = ({ task_id, project }: Task) => call("task_resend", { task_id }, { dir: project });
