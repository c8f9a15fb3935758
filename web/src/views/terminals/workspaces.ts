import { batch, computed, signal } from "@preact/signals";
import { live } from "../../daemon/live";
import { call } from "../../daemon/socket";
import type { WorkspaceConversation, WorkspaceWorkspace } from "../../daemon/tools.gen";
import { currentView } from "../../shell/view";
import { remembered } from "../../ui/prefs";
import { arrange, maxSide, type Tab } from "./layout";
import { occupied, passing, type Session, sessions } from "./sessions";

export type Workspace = WorkspaceWorkspace;

export type Conversation = WorkspaceConversation;

export const layout = live(() => call("workspace_list"), { topics: ["workspaces"] });

/** Edits that the daemon has not confirmed yet. */
const unsaved = signal<Record<string, Tab[] | undefined>>({});

/** Single commands come and go too often for the person's grids, so they get a tab that is not stored. */
export const commandsTab = "commands";
const recentCommands = 4;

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
    const commands = inside.filter(passing).filter((session, i, all) => occupied(session) || i >= all.length - recentCommands);
    return { dir, tabs: commands.length ? [...tabs, { id: commandsTab, sessions: ids(commands).slice(-(maxSide ** 2)) }] : tabs };
  });
});

const chosenTabs = remembered<Record<string, string>>("tabs", {});

/** The terminal that has the keyboard, or had it last. */
export const focused = signal("");
/** Changes whenever the focused terminal should take the keyboard. */
export const focusRequest = signal(0);
export const zoomed = signal(false);
export const searching = signal("");

export const workspace = computed(() => workspaces.value.find(({ dir }) => dir === chosenDir.value) ?? workspaces.value[0]);
export const tab = computed(() => {
  const open = workspace.value;
  return (
    open?.tabs.find(({ id }) => id === chosenTabs.value[open.dir]) ?? open?.tabs.find((other) => other.sessions.length) ?? open?.tabs[0]
  );
});
export const current = computed(() => (tab.value?.sessions.includes(focused.value) ? focused.value : tab.value?.sessions[0]));

export function open(dir: string, tabId?: string): void {
  batch(() => {
    if (dir !== workspace.value?.dir || (tabId && tabId !== tab.value?.id)) zoomed.value = false;
    currentView.value = "terminals";
    chosenDir.value = dir;
    if (tabId) chosenTabs.value = { ...chosenTabs.value, [dir]: tabId };
    focusRequest.value++;
  });
}

export function reveal({ project, session_id }: Pick<Session, "project" | "session_id">): void {
  batch(() => {
    focused.value = session_id;
    open(project, workspaces.value.find(({ dir }) => dir === project)?.tabs.find((other) => other.sessions.includes(session_id))?.id);
  });
}

export function toggleZoom(id: string): void {
  batch(() => {
    focused.value = id;
    zoomed.value = !zoomed.value;
    focusRequest.value++;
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
