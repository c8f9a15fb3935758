import { batch, computed, signal } from "@preact/signals";
import { live } from "../../daemon/live";
import { call, remotePlace } from "../../daemon/socket";
import type { WorkspaceConversation, WorkspaceWorkspace } from "../../daemon/tools.gen";
import { currentView } from "../../shell/view";
import { remembered } from "../../ui/prefs";
import { keysWanted, visited } from "./keyboard";
import { arrange, maxSide, type Tab } from "./layout";
import { occupied, passing, type Session, sessionById, sessions } from "./sessions";

export type Workspace = WorkspaceWorkspace;

export type Conversation = WorkspaceConversation;

export const layout = live(() => call("workspace_list"), { topics: ["workspaces"] });

/** Edits that the daemon has not confirmed yet. */
const unsaved = signal<Record<string, Tab[] | undefined>>({});

/** Single commands come and go too often for the person's grids, so they get a tab that is not stored. */
export const commandsTab = "commands";
const recentCommands = 4;

/** When each command was last seen running. */
const lastRunning = new Map<string, number>();

/** Those that run and those that ended last, so that none vanishes as it ends. */
function shownCommands(commands: Session[]): Session[] {
  for (const { session_id } of commands.filter(occupied)) lastRunning.set(session_id, Date.now());
  const endOf = ({ session_id, created }: Session) => lastRunning.get(session_id) ?? Date.parse(created ?? "");
  const ended = commands.filter((session) => !occupied(session)).sort((a, b) => endOf(a) - endOf(b));
  const recent = ended.slice(-recentCommands);
  return commands.filter((session) => occupied(session) || recent.includes(session));
}

export const chosenDir = remembered<string>("workspace", "");

/** The remembered workspaces, then any other project that has a terminal. */
export const workspaces = computed((): Workspace[] => {
  const stored = layout.data.value?.workspaces ?? [];
  const present = sessions.value.filter((session) => !passing(session) || occupied(session) || session.project === chosenDir.value);
  const dirs = new Set([...stored.map(({ dir }) => dir), ...present.map(({ project }) => project)]);
  return [...dirs].map((dir) => {
    const inside = sessions.value.filter(({ project }) => project === dir);
    const ids = (some: Session[]) => some.map(({ session_id }) => session_id);
    const tabs = arrange(
      unsaved.value[dir] ?? stored.find((other) => other.dir === dir)?.tabs ?? [],
      ids(inside.filter((session) => !passing(session))),
    );
    const commands = shownCommands(inside.filter(passing));
    return { dir, tabs: commands.length ? [...tabs, { id: commandsTab, sessions: ids(commands).slice(-(maxSide ** 2)) }] : tabs };
  });
});

const chosenTabs = remembered<Record<string, string>>("tabs", {});

/** The terminal that last had the keyboard in each tab. */
const chosenPanes = remembered<Record<string, string>>("panes", {});
const paneKey = () => `${tab.value?.id} ${workspace.value?.dir}`;

export const zoomed = signal(false);

/** The terminal whose Find is open. Each new value gives the keyboard to its field. */
export const searching = signal<{ id: string }>();

export const workspace = computed(() => workspaces.value.find(({ dir }) => dir === chosenDir.value) ?? workspaces.value[0]);
export const tab = computed(() => {
  const open = workspace.value;
  return (
    open?.tabs.find(({ id }) => id === chosenTabs.value[open.dir]) ?? open?.tabs.find((other) => other.sessions.length) ?? open?.tabs[0]
  );
});

/** The terminal that commands act on. When it has gone, there is none until the person picks one. */
export const current = computed(() => {
  const chosen = chosenPanes.value[paneKey()];
  return chosen ? tab.value?.sessions.find((id) => id === chosen) : tab.value?.sessions[0];
});

/** The project that new tasks are for. The queue is this machine's, so another machine's workspace names none. */
export const taskDir = computed(() => {
  const dir = workspace.value?.dir;
  return dir && !remotePlace(dir) ? dir : undefined;
});

/** Makes a terminal of the open tab the current one. The page then stays with that tab, whatever becomes of its terminals. */
export function choose(id: string): void {
  const [dir, tabId] = [workspace.value?.dir, tab.value?.id];
  if (!dir || !tabId) return;
  batch(() => {
    chosenPanes.value = { ...chosenPanes.value, [paneKey()]: id };
    chosenTabs.value = { ...chosenTabs.value, [dir]: tabId };
    chosenDir.value = dir;
  });
}

/** The open tab's terminal that the person was in last, or else one of their own. */
function familiar(): string | undefined {
  const inTab = tab.value?.sessions ?? [];
  return [...visited].findLast((id) => inTab.includes(id)) ?? inTab.find((id) => sessionById.value.get(id)?.client === "page");
}

/** Gives the keyboard to a terminal of the open tab: by default the one that had it last. */
export function giveKeys(wanted?: string): void {
  const inTab = tab.value?.sessions ?? [];
  const id = wanted ?? inTab.find((other) => other === chosenPanes.value[paneKey()]) ?? familiar() ?? inTab[0];
  if (id) choose(id);
  keysWanted.value = id ?? "";
}

/** Passes the keyboard on from a terminal that the person has closed, but never to an agent's that they have not been in. */
export function passKeys(): void {
  const next = familiar();
  if (next) giveKeys(next);
}

export function open(dir: string, tabId?: string, sessionId?: string): void {
  batch(() => {
    if (dir !== workspace.value?.dir || (tabId && tabId !== tab.value?.id)) zoomed.value = false;
    currentView.value = "terminals";
    chosenDir.value = dir;
    if (tabId) chosenTabs.value = { ...chosenTabs.value, [dir]: tabId };
    giveKeys(sessionId);
  });
}

export function reveal({ project, session_id }: Pick<Session, "project" | "session_id">): void {
  const tabs = workspaces.value.find(({ dir }) => dir === project)?.tabs;
  open(project, tabs?.find((other) => other.sessions.includes(session_id))?.id, session_id);
}

export function toggleZoom(id: string): void {
  batch(() => {
    zoomed.value = !zoomed.value;
    giveKeys(id);
  });
}

let saving: Promise<unknown> = Promise.resolve();

/** Shows an edit of a workspace's tabs at once, and saves the edits in order. */
export function editTabs(dir: string, edit: (tabs: Tab[]) => Tab[]): Promise<void> {
  const tabs = edit(workspaces.value.find((other) => other.dir === dir)?.tabs.filter(({ id }) => id !== commandsTab) ?? []);
  unsaved.value = { ...unsaved.value, [dir]: tabs };
  const saved = saving
    .then(() => call("workspace_save", { dir, tabs }))
    .then(layout.refresh)
    .finally(() => {
      if (unsaved.value[dir] === tabs) unsaved.value = { ...unsaved.value, [dir]: undefined };
    });
  saving = saved.catch(() => {});
  return saved;
}
