import { useComputed, useSignalEffect } from "@preact/signals";
import { Bot, Copy, Ellipsis, History, Maximize2, Minimize2, Pencil, Search, User, X } from "lucide";
import type { CSSProperties } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { shortcut } from "../../shell/view";
import { layerOpen, openMenu } from "../../ui/layer";
import { Badge, Button, Dot, Icon } from "../../ui/parts";
import { touch } from "../../ui/prefs";
import { attempt, toast } from "../../ui/toast";
import { close, closedHere, moveItems, rename, restart, resumeOf } from "./actions";
import { copySelection } from "./emulator";
import { Finder } from "./finder";
import { KeyBar } from "./keybar";
import { keysWanted, noteVisit, TypeAhead, visited } from "./keyboard";
import { swap } from "./layout";
import { type Holder, Screen } from "./screen";
import { agentTitle, ended, nameOf, needsPerson, occupied, passing, type Session, sessionById, stateOf } from "./sessions";
import { t } from "./words";
import { choose, current, editTabs, layout, searching, toggleZoom, zoomed } from "./workspaces";

const dragType = "application/x-deskrig-session";

/** Makes an element take a pane that is dragged onto it. */
export const takesPanes = (drop: (id: string) => unknown) => ({
  onDragOver: (event: DragEvent) => event.dataTransfer?.types.includes(dragType) && event.preventDefault(),
  onDrop(event: DragEvent) {
    const id = event.dataTransfer?.getData(dragType);
    if (id) void attempt(() => drop(id));
  },
});

/** Draws a session in the element that gets the returned ref. */
export function useScreen(id: string, dir: string) {
  const element = useRef<HTMLDivElement>(null);
  const [screen, setScreen] = useState<Screen>();
  useLayoutEffect(() => {
    const made = element.current ? Screen.show(element.current, id, dir) : undefined;
    setScreen(made);
    return () => made?.leave();
  }, [id, dir]);
  return { element, screen };
}

function holderOf(session: Session): Holder {
  if (ended(session)) return "nobody";
  if (!session.cols || (session.driver ?? "person") !== "person") return "other";
  return session.client === "page" ? "page" : session.driver ? "person" : "other";
}

function useKeyboard(session: Session, screen?: Screen): void {
  const id = session.session_id;
  const wanted = keysWanted.value === id && !layerOpen();
  const typedAhead = TypeAhead.waiting.value[id];
  useLayoutEffect(() => {
    if (!screen) return;
    if (wanted) {
      keysWanted.value = "";
      screen.terminal.focus();
    }
    const typed = TypeAhead.take(id);
    if (typed) screen.terminal.input(typed);
  }, [screen, wanted, typedAhead]);

  // The person may be typing, and must learn why their keys now go nowhere.
  const name = nameOf(session);
  useLayoutEffect(
    () => () => {
      const closedByOthers = !sessionById.peek().has(id) && !closedHere.has(id);
      if (closedByOthers && [...visited].at(-1) === id) toast({ tone: "attention", text: t("closedByOthers", { name }) });
    },
    [name],
  );
}

export function Pane({ session, style }: { session: Session; style?: CSSProperties }) {
  const { session_id: id, project, cols = 0, rows = 0 } = session;
  const { element, screen } = useScreen(id, project);
  const isCurrent = useComputed(() => current.value === id);
  const holder = holderOf(session);

  useLayoutEffect(() => screen?.follow({ cols, rows }, holder), [screen, cols, rows, holder]);
  useKeyboard(session, screen);
  useSignalEffect(() => void (isCurrent.value && element.current?.parentElement?.scrollIntoView({ block: "nearest" })));

  return (
    <section
      class="pane"
      style={style}
      aria-label={nameOf(session)}
      data-session={id}
      data-current={isCurrent.value}
      data-needs={needsPerson(session) && stateOf(session).tone}
      onFocusIn={() => {
        choose(id);
        noteVisit(id);
        screen?.fit();
      }}
      {...takesPanes((other) => editTabs(project, (tabs) => swap(tabs, id, other)))}
    >
      <Header session={session} screen={screen} />
      <div class="screen" ref={element} />
      {searching.value?.id === id && screen && (
        <Finder terminal={screen.terminal} request={searching.value} onClose={() => (searching.value = undefined)} />
      )}
      {touch.value && isCurrent.value && screen && !ended(session) && !passing(session) && <KeyBar terminal={screen.terminal} />}
      {ended(session) && !passing(session) && <Ending session={session} />}
    </section>
  );
}

function Header({ session, screen }: { session: Session; screen?: Screen }) {
  const { tone, label } = stateOf(session);
  const { session_id: id, driver } = session;
  // Without a state, its agent only owns the terminal, and does not run in it.
  const agent = session.agent_state && (session.agent_kind ?? session.agent);
  const detail = agent ? agentTitle(agent) : occupied(session) && session.name ? session.command : undefined;
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: the pane's menu does from the keyboard what dragging does
    <header draggable={!passing(session)} onDragStart={(event) => event.dataTransfer?.setData(dragType, id)}>
      {/* biome-ignore lint/a11y: a terminal takes the focus from the keyboard too, and the menu renames it */}
      <div class="title" title={session.cwd} onClick={() => screen?.terminal.focus()} onDblClick={() => rename(session)}>
        <Dot tone={tone} label={label} />
        <strong class="clip">{nameOf(session)}</strong>
        {(agent || tone === "bad" || passing(session)) && <Badge tone={tone}>{label}</Badge>}
        <span class="clip detail">{detail}</span>
      </div>
      {driver && !agent && !ended(session) && (
        <span
          class="driver"
          data-person={driver === "person"}
          title={driver === "person" ? t("youDrive") : t("agentDrives", { name: driver })}
        >
          <Icon of={driver === "person" ? User : Bot} size={13} />
          <span class="clip">{driver === "person" ? t("you") : driver}</span>
        </span>
      )}
      <kbd class="leave">{t("leaveHint", { key: shortcut("KeyL") })}</kbd>
      <div class="tools">
        <Button
          look="icon"
          icon={zoomed.value ? Minimize2 : Maximize2}
          label={t("zoom")}
          hint={shortcut("KeyZ")}
          onClick={() => toggleZoom(id)}
        />
        <Button
          look="icon"
          icon={Ellipsis}
          label={t("more")}
          hint={shortcut("KeyM")}
          onClick={(anchor) => screen && openPaneMenu(anchor, session, screen)}
        />
      </div>
    </header>
  );
}

function openPaneMenu(anchor: HTMLElement, session: Session, { terminal }: Screen): void {
  const id = session.session_id;
  const copyAll = () => {
    terminal.selectAll();
    const text = terminal.getSelection().trimEnd();
    terminal.clearSelection();
    return navigator.clipboard.writeText(text);
  };
  const arranging = [
    { label: t("rename"), icon: Pencil, hint: shortcut("KeyR"), run: () => rename(session) },
    t("moveTo"),
    ...moveItems(session),
  ];
  openMenu(anchor, [
    { label: t("find"), icon: Search, hint: shortcut("KeyF"), run: () => (searching.value = { id }) },
    terminal.hasSelection()
      ? { label: t("copy"), icon: Copy, run: () => copySelection(terminal) }
      : { label: t("copyAll"), icon: Copy, run: copyAll },
    ...(passing(session) ? [] : arranging),
    "",
    { label: t("closeTerminal"), icon: X, hint: shortcut("KeyW"), danger: true, run: () => close(session) },
  ]);
}

function Ending({ session }: { session: Session }) {
  const conversation = layout.data.value?.conversations?.find((other) => other.session_id === session.session_id);
  return (
    <footer>
      <span class="clip spacer">{t(session.status === "lost" ? "lost" : "exited")}</span>
      {conversation ? (
        <Button
          look="primary"
          icon={History}
          label={t("resume", { agent: agentTitle(conversation.agent) })}
          onClick={() => restart(session, resumeOf(conversation))}
        />
      ) : (
        <Button label={t("reopen")} onClick={() => restart(session, {})} />
      )}
      <Button label={t("close")} onClick={() => close(session)} />
    </footer>
  );
}
