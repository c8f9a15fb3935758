import "./terminals.css";
import { useSignalEffect } from "@preact/signals";
import {
  ArrowDown,
  ArrowLeft,
  ArrowRight,
  ArrowUp,
  Bot,
  Ellipsis,
  FolderPlus,
  History,
  LayoutGrid,
  LogOut,
  Maximize2,
  PanelTop,
  Pencil,
  Search,
  SquareTerminal,
  X,
} from "lucide";
import { type Command, currentView, type Need, type View } from "../../shell/view";
import { baseName } from "../../ui/format";
import { narrow, windowFocused } from "../../ui/prefs";
import { addTab, addWorkspace, close, closeTab, moveItems, rename, renameTab, resumeItems, start } from "./actions";
import { Body } from "./body";
import { shapeOf } from "./layout";
import {
  type AgentState,
  agentKinds,
  nameOf,
  needsPerson,
  passing,
  seen,
  sessionById,
  sessionList,
  sessions,
  shownElsewhere,
  stateOf,
} from "./sessions";
import { Side } from "./side";
import { t } from "./words";
import { current, giveKeys, open, reveal, searching, tab, toggleZoom, workspace, workspaces } from "./workspaces";

const inFront = (id: string) => currentView.value === "terminals" && current.value === id;
const inSight = (id: string) => inFront(id) || shownElsewhere.value.includes(id);

/** Notes the states that the person has looked at, whichever view is open. */
function Float() {
  useSignalEffect(() => {
    // Commands are made on a key press, too late to load this.
    void agentKinds.data.value;
    if (!sessionList.data.value) return;
    const before = seen.peek();
    const looked = sessions.value.filter(
      ({ session_id: id, agent_state }) => agent_state && (before[id] === agent_state || (inSight(id) && windowFocused.value)),
    );
    seen.value = Object.fromEntries(looked.map(({ session_id, agent_state }) => [session_id, agent_state]));
  });
  return null;
}

const ranks: Record<AgentState, number> = { waiting_approval: 1, waiting_input: 2, failed: 3, finished: 4, working: 5 };

const needs = (): Need[] =>
  sessions.value.filter(needsPerson).map((session) => ({
    id: `${session.session_id} ${session.agent_state}`,
    text: t("need", { name: nameOf(session), workspace: baseName(session.project), state: stateOf(session).label }),
    tone: stateOf(session).tone,
    rank: ranks[session.agent_state ?? "working"],
    shown: inSight(session.session_id),
    go: () => reveal(session),
  }));

const find = (selector: string) => document.querySelector<HTMLElement>(selector);

function moveCommands(): Command[] {
  if (!tab.value || currentView.value !== "terminals") return [];
  const { sessions: ids } = tab.value;
  const { cols } = shapeOf(tab.value);
  const step = (by: number) => () => {
    const next = current.value ? ids[Math.min(ids.indexOf(current.value) + by, ids.length - 1)] : ids[0];
    if (next) giveKeys(next);
  };
  return [
    { label: t("leave"), icon: LogOut, key: "KeyL", run: () => find("[role=tab][aria-selected=true]")?.focus() },
    { label: t("focusLeft"), icon: ArrowLeft, key: "ArrowLeft", run: step(-1) },
    { label: t("focusRight"), icon: ArrowRight, key: "ArrowRight", run: step(1) },
    { label: t("focusUp"), icon: ArrowUp, key: "ArrowUp", run: step(-cols) },
    { label: t("focusDown"), icon: ArrowDown, key: "ArrowDown", run: step(cols) },
  ];
}

function paneCommands(): Command[] {
  const session = sessionById.value.get(current.value ?? "");
  if (!session || currentView.value !== "terminals") return [];
  const id = session.session_id;
  const moves = passing(session) ? [] : moveItems(session);
  return [
    { label: t("find"), icon: Search, key: "KeyF", run: () => (searching.value = { id }) },
    { label: t("zoom"), icon: Maximize2, key: "KeyZ", run: () => toggleZoom(id) },
    { label: t("renameTerminal"), icon: Pencil, key: "KeyR", run: () => rename(session) },
    { label: t("closeTerminal"), icon: X, key: "KeyW", run: () => close(session) },
    { label: t("terminalMenu"), icon: Ellipsis, key: "KeyM", run: () => find(".pane[data-current=true] .tools > :last-child")?.click() },
    ...moves.map(({ label, run }) => ({ label: t("moveToTab", { name: label }), icon: PanelTop, run })),
  ];
}

function tabCommands(): Command[] {
  const [shown, active] = [workspace.value, tab.value];
  if (!shown || !active) return [];
  const step = (by: number) => () => open(shown.dir, shown.tabs.at((shown.tabs.indexOf(active) + by) % shown.tabs.length)?.id);
  const isOpen = currentView.value === "terminals";
  const grid = { label: t("grid"), icon: LayoutGrid, key: "KeyG", run: () => find(".tabbar > .quiet")?.click() };
  const closing = { label: t("closeTab"), icon: X, key: "KeyQ", run: () => closeTab(shown.dir, active) };
  return [
    { label: t("newTab"), icon: PanelTop, key: "KeyT", run: addTab },
    { label: t("nextTab"), icon: PanelTop, key: "BracketRight", run: step(1) },
    { label: t("previousTab"), icon: PanelTop, key: "BracketLeft", run: step(-1) },
    { label: t("renameTab"), icon: Pencil, run: () => renameTab(shown.dir, active) },
    ...(isOpen && !narrow.value ? [grid] : []),
    ...(isOpen && shown.tabs.length > 1 ? [closing] : []),
  ];
}

const commands = (): Command[] => [
  { label: t("newTerminal"), icon: SquareTerminal, key: "KeyN", run: start },
  ...(agentKinds.data.value ?? [])
    .filter(({ installed }) => installed)
    .map(({ name, title }) => ({ label: t("start", { agent: title }), icon: Bot, run: () => start({ agent: name }) })),
  ...paneCommands(),
  ...moveCommands(),
  ...tabCommands(),
  ...resumeItems().map(({ label, hint, run }) => ({ label, icon: History, note: hint, run })),
  ...sessions.value.map((session) => ({
    label: nameOf(session),
    icon: SquareTerminal,
    note: `${baseName(session.project)} · ${stateOf(session).label}`,
    run: () => reveal(session),
  })),
  ...workspaces.value.map(({ dir }) => ({ label: baseName(dir), icon: FolderPlus, note: dir, run: () => open(dir) })),
  { label: t("addWorkspace"), icon: FolderPlus, run: addWorkspace },
];

export const terminals: View = { id: "terminals", icon: SquareTerminal, title: () => t("terminals"), Body, Side, Float, commands, needs };
