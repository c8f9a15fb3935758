import { call, type Input } from "./socket";
import type { TasksTask } from "./tools.gen";

export type Task = TasksTask;

export const isOpen = ({ state }: Task) => state === "preparing" || state === "queued" || state === "working";

/** The tasks, newest first, and whether an agent is there to take one. */
export const listTasks = (args: Input<"task_list"> = {}) => call("task_list", args);
