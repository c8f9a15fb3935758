import { batch } from "@preact/signals";
import { Bot, History, PanelTop, Plus, SquareTerminal } from "lucide";
import { call, remotePlace } from "../../daemon/socket";
import { shortcut } from "../../shell/view";
import { baseName, moment } from "../../ui/format";
import { ask, closeLayer, Field, type MenuItem, openMenu } from "../../ui/layer";
import { dark } from "../../ui/prefs";
import { attempt } from "../../ui/toast";
import { TypeAhead } from "./keyboard";
import { change, move, newTab, swap, type Tab } from "./layout";
import { usedHere } from "./screen";
import { agentKinds, agentTitle, ended, nameOf, occupied, refreshSessions, type Session, sessionById, sessions } from "./sessions";
import { t } from "./words";
import { type Conversation, commandsTab, editTabs, layout, open, passKeys, reveal, tab, workspace, zoomed } from "./workspaces";

/** What to run in a new terminal; with no agent, only a shell. */
export interface Start {
  agent?: string;
  resume?: boolean;
  conversation?: string;
}

/** Makes a session under the first name like this one that no other has. A lost shell's name would start that again, so only `old` may. */
async function create(dir: string, stem: string, old?: Session): Promise<string> {
  // Programs choose their colours by this.
  const env = { COLORFGBG: dark.value ? "15;0" : "0;15" };
  for (let n = 1; ; n++) {
    const name = n === 1 ? stem : `${stem} ${n}`;
    const named = sessions.value.filter((other) => other.project === dir && other.name === name && other.session_id !== old?.session_id);
    if (named.some((other) => !ended(other) || other.status === "lost")) continue;
    const { session_id, existing } = await call("session_create", { name, env, ...remotePlace(dir) }, { dir });
    if (existing || !session_id) continue;
    usedHere.add(session_id);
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

/** Runs `make`, which makes and places a session, and gives that session whatever is typed from now on. */
async function withKeys(make: () => Promise<Pick<Session, "project" | "session_id"> | undefined>): Promise<void> {
  const ahead = new TypeAhead();
  const made = await make().catch((cause) => {
    ahead.dispose();
    throw cause;
  });
  if (!made) return ahead.dispose();
  batch(() => {
    if (TypeAhead.latest === ahead) reveal(made);
    ahead.passTo(made.session_id);
  });
}

/** Starts a terminal in the open tab. */
export function start(what: Start = {}): Promise<void> {
  // Browsers allow this question only in answer to a click or a key.
  if (what.agent && "Notification" in window) void Notification.requestPermission();
  return withKeys(async () => {
    // A key may come before the first list of workspaces.
    if (!layout.data.value) await layout.refresh();
    const [dir, tabId] = [workspace.value?.dir, tab.value?.id === commandsTab ? workspace.value?.tabs[0]?.id : tab.value?.id];
    if (!dir || !tabId) return void addWorkspace();
    const id = await create(dir, what.agent ?? "shell");
    void attempt(() => editTabs(dir, (tabs) => move(tabs, id, tabId)));
    zoomed.value = false;
    await launch(dir, id, what);
    return { project: dir, session_id: id };
  });
}

/** Starts a lost shell again, or puts a new terminal in the place of one that has ended, under its name. */
export function restart(old: Session, what: Start): Promise<void> {
  const dir = old.project;
  const replace = async () => {
    const id = await create(dir, nameOf(old), old);
    const isNew = id !== old.session_id;
    if (isNew) void attempt(() => editTabs(dir, (tabs) => swap(tabs, id, old.session_id)));
    await Promise.all([isNew && closeNow(old), launch(dir, id, what)]);
    return { project: dir, session_id: id };
  };
  return unlessBusy(old, () => {
    closeLayer();
    return withKeys(replace);
  });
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

/** The sessions that the person has closed, whose going is no news. */
export const closedHere = new Set<string>();

async function closeNow({ session_id, project }: Session): Promise<void> {
  closedHere.add(session_id);
  await call("session_close", { session_id }, { dir: project });
  await refreshSessions(project);
}

/** Runs what ends a session, after a question if that would end any program: also a suspended one, or a background job. */
async function unlessBusy(session: Session, run: () => unknown): Promise<void> {
  // Another machine's Deskrig may be too old to tell.
  const found = await call("session_processes", { session_id: session.session_id }, { dir: session.project }).catch(() => undefined);
  if (found?.names.length === 0) return void (await run());
  const text = found ? t("closeText", { names: found.names.join(", ") }) : t("closeUnknownText");
  ask({ title: t("closeTitle", { name: nameOf(session) }), text, verb: t("close"), danger: true, run });
}

export const close = (session: Session) => unlessBusy(session, () => closeNow(session).then(passKeys));

/** Where a terminal can be moved to. The person goes along, since the keyboard would otherwise be left nowhere. */
export function moveItems(session: Session): MenuItem[] {
  function moveTo(tabId: string) {
    const saved = editTabs(session.project, (tabs) => move(tabs, session.session_id, tabId));
    reveal(session);
    return saved;
  }
  const others = (workspace.value?.tabs ?? []).filter((other) => other.id !== tab.value?.id && other.id !== commandsTab);
  return [
    ...others.map((other) => ({ label: tabTitle(other), icon: PanelTop, run: () => moveTo(other.id) })),
    { label: t("newTab"), icon: Plus, run: () => moveTo("") },
  ];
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
    passKeys();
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
