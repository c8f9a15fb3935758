import { computed, signal } from "@preact/signals";
import { live } from "../../daemon/live";
import { call, type Input, remotePlace } from "../../daemon/socket";
import type { AgentsStartable, TerminalListed } from "../../daemon/tools.gen";
import type { Tone } from "../../ui/parts";
import { remembered } from "../../ui/prefs";
import { words } from "../../ui/words";

export type AgentState = "working" | "waiting_input" | "waiting_approval" | "finished" | "failed";

export type Session = Omit<TerminalListed, "agent_state"> & { project: string; agent_state?: AgentState };

const sessionOf = (listed: TerminalListed): Session => ({
  ...listed,
  project: listed.project ?? "",
  agent_state: listed.agent_state as AgentState | undefined,
});

export type AgentKind = AgentsStartable;

const t = words({
  working: ["Working", "工作中"],
  waiting_input: ["Waiting for input", "等待输入"],
  waiting_approval: ["Waiting for approval", "等待批准"],
  finished: ["Finished", "已完成"],
  failed: ["Failed", "失败"],
  running: ["Running", "运行中"],
  idle: ["Idle", "空闲"],
  timed_out: ["Timed out", "已超时"],
  exited: ["Exited", "已退出"],
  lost: ["Interrupted", "已中断"],
  exit: ["Exit {code}", "退出码 {code}"],
});

const list = async (args: Input<"session_list">) => (await call("session_list", { all: true, ...args })).sessions.map(sessionOf);

export const sessionList = live(() => list({}), { topics: ["sessions"], gap: 30 });
/** Other machines announce nothing, and may be slow, so they are asked apart. */
export const remoteList = live(
  async () => {
    // The call fails at once where no host is configured.
    const remote = await list({ hosts: ["*"] }).catch(() => []);
    return remote.map((session) => ({ ...session, project: `${session.host}://${session.project}` }));
  },
  { every: 3000 },
);
export const refreshSessions = (dir: string) => (remotePlace(dir) ? remoteList : sessionList).refresh();

export const agentKinds = live(async () => (await call("agent_kinds")).agents, { every: 60_000 });

/** The terminals. A service's session belongs to the Services view. */
export const sessions = computed(() =>
  [...(sessionList.data.value ?? []), ...(remoteList.data.value ?? [])].filter((session) => session.kind !== "service"),
);
export const sessionById = computed(() => new Map(sessions.value.map((session) => [session.session_id, session])));

export const occupied = (session: Session) => session.status === "running" || session.status === "waiting_input";
export const passing = (session: Session) =>
  session.kind === "command" || (session.kind === "program" && !session.name && !session.agent_state);
export const ended = (session: Session) =>
  session.status === "exited" || session.status === "lost" || (session.kind !== "shell" && !occupied(session));
export const nameOf = (session: Session) =>
  session.name || (passing(session) ? session.command : session.kind === "program" && session.agent) || session.shell || session.session_id;
export const agentTitle = (name: string) => agentKinds.data.value?.find((kind) => kind.name === name)?.title ?? name;

const agentTones: Record<AgentState, Tone> = {
  working: "busy",
  waiting_input: "attention",
  waiting_approval: "attention",
  finished: "good",
  failed: "bad",
};

/** The one thing to say about a terminal: its agent's state, or else its own. */
export function stateOf(session: Session): { tone: Tone; label: string } {
  if (session.status === "lost") return { tone: "bad", label: t("lost") };
  if (session.agent_state) return { tone: agentTones[session.agent_state], label: t(session.agent_state) };
  if (session.status === "running") return { tone: "busy", label: t("running") };
  if (session.status === "waiting_input") return { tone: "busy", label: t("waiting_input") };
  if (session.status === "timed_out") return { tone: "bad", label: t("timed_out") };
  // A live shell's code is only that of its last command.
  if (session.exit_code && ended(session)) return { tone: "bad", label: t("exit", { code: session.exit_code }) };
  return { tone: "plain", label: t(passing(session) ? "finished" : ended(session) ? "exited" : "idle") };
}

/** The state that the person last looked at, for each agent's terminal. */
export const seen = remembered<Record<string, AgentState | undefined>>("seen", {});

/** The terminals whose state the open view shows in its own way. */
export const shownElsewhere = signal<string[]>([]);

/** The agents that have a task in hand, so that their start is no wait for the person. */
export const prompted = signal<string[]>([]);

/** An approval needs the person until it is answered; other states, until seen. */
export function needsPerson({ session_id, agent = "", agent_state, status }: Session): boolean {
  if (!agent_state || agent_state === "working" || status === "lost") return false;
  if (agent_state === "waiting_input" && prompted.value.includes(agent)) return false;
  return agent_state === "waiting_approval" || seen.value[session_id] !== agent_state;
}
