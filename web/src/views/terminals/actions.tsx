import { Bot, History, SquareTerminal } from "lucide";
import { call, remotePlace } from "../../daemon/socket";
import { shortcut } from "../../shell/view";
import { baseName, moment } from "../../ui/format";
import { ask, Field, type MenuItem, openMenu } from "../../ui/layer";
import { dark } from "../../ui/prefs";
import { change, move, newTab, swap, type Tab } from "./layout";
import { agentKinds, agentTitle, ended, nameOf, occupied, refreshSessions, type Session, sessionById, sessions } from "./sessions";
import { t } from "./words";
import { type Conversation, commandsTab, editTabs, layout, open, reveal, tab, workspace, zoomed } from "./workspaces";

/** What to run in a new terminal; with no agent, only a shell. */
export interface Start {
  agent?: string;
  resume?: boolean;
  conversation?: string;
}

/** Makes a session under the first name like this one that no other has. */
async function create(dir: string, stem: string): Promise<string> {
  // Programs choose their colours by this.
  const env = { COLORFGBG: dark.value ? "15;0" : "0;15" };
  for (let n = 1; ; n++) {
    const name = n === 1 ? stem : `${stem} ${n}`;
    if (sessions.value.some((other) => other.project === dir && other.name === name && !ended(other))) continue;
    const { session_id, existing } = await call("session_create", { name, env, ...remotePlace(dir) }, { dir });
    if (existing || !session_id) continue;
    await refreshSessions(dir);
    return session_id;
  }
}

/** The agent runs in a shell, which is still there when the agent quits. */
async function launch(dir: string, session_id: string, { agent, resume, conversation }: Start): Promise<void> {
  const kind = agentKinds.data.value?.find(({ name }) => name === agent);
  // The daemon stores only ids that are plain words.
  const flag = conversation ? ` --conversation ${conversation}` : resume ? " --resume" : "";
  if (kind)
    await call(
      "session_execute",
      { session_id, command: (remotePlace(dir) ? `deskrig agent ${agent}` : kind.command) + flag, async: true },
      { dir },
    );
}

/** Starts a terminal in the open tab. */
export async function start(what: Start = {}): Promise<void> {
  // A key may come before the first list of workspaces.
  if (!layout.data.value) await layout.refresh();
  const [dir, tabId] = [workspace.value?.dir, tab.value?.id === commandsTab ? workspace.value?.tabs[0]?.id : tab.value?.id];
  if (!dir || !tabId) return addWorkspace();
  // Browsers allow this question only in answer to a click or a key.
  if (what.agent && "Notification" in window) void Notification.requestPermission();
  const id = await create(dir, what.agent ?? "shell");
  const saved = editTabs(dir, (tabs) => move(tabs, id, tabId));
  zoomed.value = false;
  reveal({ project: dir, session_id: id });
  await Promise.all([saved, launch(dir, id, what)]);
}

/** Puts a new terminal in the place of one that has ended, under its name. */
export async function restart(old: Session, what: Start): Promise<void> {
  const dir = old.project;
  const id = await create(dir, nameOf(old));
  const saved = editTabs(dir, (tabs) => swap(tabs, id, old.session_id));
  reveal({ project: dir, session_id: id });
  await Promise.all([saved, closeNow(old), launch(dir, id, what)]);
}

export const resumeOf = (conversation: Conversation): Start => ({ agent: conversation.agent, resume: true, conversation: conversation.id });

/** The open workspace's conversations that no agent is holding now. */
export function resumable(): Conversation[] {
  const held = ({ session_id }: Conversation) => {
    const session = sessionById.value.get(session_id);
    return session && occupied(session);
  };
  return (layout.data.value?.conversations ?? []).filter((other) => other.project === workspace.value?.dir && !held(other)).slice(0, 4);
}

export function resumeItems(): MenuItem[] {
  const known = resumable();
  const others = (agentKinds.data.value ?? []).filter(({ name, installed }) => installed && !known.some(({ agent }) => agent === name));
  return [
    ...known.map((one) => ({
      label: t("resume", { agent: agentTitle(one.agent) }),
      icon: History,
      hint: `${one.name} · ${moment(one.time)}`,
      run: () => start(resumeOf(one)),
    })),
    ...others.map(({ name, title }) => ({
      label: t("resume", { agent: title }),
      icon: History,
      hint: t("latest"),
      run: () => start({ agent: name, resume: true }),
    })),
  ];
}

export function openNewMenu(anchor: HTMLElement): void {
  const resumes = resumeItems();
  openMenu(anchor, [
    { label: t("newTerminal"), icon: SquareTerminal, hint: shortcut("KeyN"), run: start },
    t("startAgent"),
    ...(agentKinds.data.value ?? []).map(({ name, title, installed }) => ({
      label: title,
      icon: Bot,
      hint: installed ? undefined : t("notInstalled"),
      disabled: !installed,
      run: () => start({ agent: name }),
    })),
    ...(resumes.length ? [t("resumeHeading"), ...resumes] : []),
  ]);
}

const closeNow = ({ session_id, project }: Session) =>
  call("session_close", { session_id }, { dir: project }).then(() => refreshSessions(project));

export function close(session: Session): unknown {
  if (!occupied(session)) return closeNow(session);
  return ask({
    title: t("closeTitle", { name: nameOf(session) }),
    text: t("closeText"),
    verb: t("close"),
    danger: true,
    run: () => closeNow(session),
  });
}

function askName(title: string, value: string, save: (name: string) => unknown): void {
  ask({ title, verb: t("rename"), fields: <Field label={t("name")} name="name" value={value} />, run: (field) => save(field("name")) });
}

export function rename({ session_id, name = "", project }: Session): void {
  askName(t("renameTerminal"), name, (given) => call("session_rename", { session_id, name: given }, { dir: project }));
}

export const tabTitle = ({ name, id }: Tab) => name || (id === commandsTab ? t("commands") : t("tab", { n: id }));

export function renameTab(dir: string, target: Tab): void {
  if (target.id !== commandsTab)
    askName(t("renameTab"), tabTitle(target), (name) => editTabs(dir, (tabs) => change(tabs, target.id, { name })));
}

export function addTab(): unknown {
  if (!workspace.value) return;
  const { dir } = workspace.value;
  const added = newTab(workspace.value.tabs);
  const saved = editTabs(dir, (tabs) => [...tabs, added]);
  open(dir, added.id);
  return saved;
}

export function closeTab(dir: string, target: Tab): unknown {
  const run = async () => {
    await Promise.all(target.sessions.flatMap((id) => sessionById.value.get(id) ?? []).map(closeNow));
    await editTabs(dir, (tabs) => tabs.filter(({ id }) => id !== target.id));
  };
  if (target.sessions.length === 0) return run();
  return ask({
    title: t("closeTitle", { name: tabTitle(target) }),
    text: t("closeTabText", { n: target.sessions.length }),
    verb: t("close"),
    danger: true,
    run,
  });
}

export function addWorkspace(): void {
  ask({
    title: t("addWorkspace"),
    text: t("addWorkspaceText"),
    verb: t("add"),
    fields: <Field label={t("folder")} name="path" placeholder="~/code/project" />,
    async run(field) {
      const { dir } = await call("workspace_add", { path: field("path") });
      await layout.refresh();
      open(dir);
    },
  });
}

export function removeWorkspace(dir: string): void {
  ask({
    title: `${t("removeWorkspace")} ${baseName(dir)}`,
    text: t("removeWorkspaceText"),
    verb: t("remove"),
    danger: true,
    run: () => call("workspace_remove", { dir }),
  });
}
