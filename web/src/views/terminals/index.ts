import "./terminals.css";
import { signal, useSignalEffect } from "@preact/signals";
import {
  ArrowDown,
  ArrowLeft,
  ArrowRight,
  ArrowUp,
  Bot,
  FolderPlus,
  History,
  Maximize2,
  PanelTop,
  Pencil,
  Search,
  SquareTerminal,
  X,
} from "lucide";
import { type Command, currentView, type Need, type View } from "../../shell/view";
import { baseName } from "../../ui/format";
import { addTab, addWorkspace, close, rename, renameTab, resumeItems, start } from "./actions";
import { Body } from "./body";
import { shapeOf } from "./layout";
import { type AgentState, agentKinds, nameOf, needsPerson, seen, sessionById, sessionList, sessions, stateOf } from "./sessions";
import { Side } from "./side";
import { t } from "./words";
import { current, open, reveal, searching, tab, toggleZoom, workspace, workspaces } from "./workspaces";

const windowFocused = signal(document.hasFocus());
for (const name of ["focus", "blur"]) addEventListener(name, () => (windowFocused.value = name === "focus"));

const inFront = (id: string) => currentView.value === "terminals" && current.value === id;

/** Notes the states that the person has looked at, whichever view is open. */
function Float() {
  useSignalEffect(() => {
    // Commands are made on a key press, too late to load this.
    void agentKinds.data.value;
    if (!sessionList.data.value) return;
    const before = seen.peek();
    const looked = sessions.value.filter(
      ({ session_id: id, agent_state }) => agent_state && (before[id] === agent_state || (inFront(id) && windowFocused.value)),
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
    shown: inFront(session.session_id),
    go: () => reveal(session),
  }));

function paneCommands(): Command[] {
  const session = sessionById.value.get(current.value ?? "");
  if (!session || !tab.value || currentView.value !== "terminals") return [];
  const { sessions: ids } = tab.value;
  const { cols } = shapeOf(tab.value);
  const step = (by: number) => () => {
    const next = ids[Math.min(ids.indexOf(session.session_id) + by, ids.length - 1)];
    if (next) reveal({ project: session.project, session_id: next });
  };
  return [
    { label: t("find"), icon: Search, key: "KeyF", run: () => (searching.value = session.session_id) },
    { label: t("zoom"), icon: Maximize2, key: "KeyZ", run: () => toggleZoom(session.session_id) },
    { label: t("renameTerminal"), icon: Pencil, key: "KeyR", run: () => rename(session) },
    { label: t("closeTerminal"), icon: X, key: "KeyW", run: () => close(session) },
    { label: t("focusLeft"), icon: ArrowLeft, key: "ArrowLeft", run: step(-1) },
    { label: t("focusRight"), icon: ArrowRight, key: "ArrowRight", run: step(1) },
    { label: t("focusUp"), icon: ArrowUp, key: "ArrowUp", run: step(-cols) },
    { label: t("focusDown"), icon: ArrowDown, key: "ArrowDown", run: step(cols) },
  ];
}

function tabCommands(): Command[] {
  const [shown, active] = [workspace.value, tab.value];
  if (!shown || !active) return [];
  const step = (by: number) => () => open(shown.dir, shown.tabs.at((shown.tabs.indexOf(active) + by) % shown.tabs.length)?.id);
  return [
    { label: t("newTab"), icon: PanelTop, key: "KeyT", run: addTab },
    { label: t("nextTab"), icon: PanelTop, key: "BracketRight", run: step(1) },
    { label: t("previousTab"), icon: PanelTop, key: "BracketLeft", run: step(-1) },
    { label: t("renameTab"), icon: Pencil, run: () => renameTab(shown.dir, active) },
  ];
}

const commands = (): Command[] => [
  { label: t("newTerminal"), icon: SquareTerminal, key: "KeyN", run: start },
  ...(agentKinds.data.value ?? [])
    .filter(({ installed }) => installed)
    .map(({ name, title }) => ({ label: t("start", { agent: title }), icon: Bot, run: () => start({ agent: name }) })),
  ...paneCommands(),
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
