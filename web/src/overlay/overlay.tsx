import "./overlay.css";
import { signal, useSignalEffect } from "@preact/signals";
import { Check, X } from "lucide";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { Composer } from "../companion/composer";
import { Report, Status } from "../companion/panel";
import { asked, asksToStop, current, mood, stop, turn, unread, useReadingTime } from "../companion/state";
import { problem, talk, voice } from "../companion/voice";
import { link } from "../daemon/socket";
import { Button, composing, Icon } from "../ui/parts";
import { attempt, Toasts } from "../ui/toast";
import { words } from "../ui/words";
import { Card } from "../views/approvals";
import { Avatar } from "./avatar";
import { menu } from "./menu";
import { followShape } from "./shape";
import { ask, type KeyEvent, layout, on, type Point, setup } from "./window";

const t = words({ figure: ["Type a task", "输入任务"], hide: ["Hide", "收起"], more: ["{n} more to come", "之后还有 {n} 项"] });

/** A shorter press of the talk key opens the text box, in ms. */
const tapTime = 250;

/** A question takes no click until it has been left alone this long, in ms. */
const armingTime = 1000;

/** The pointer may slip this far in a click, in pixels. */
const slip = 4;

/** What the person has opened. Only then does the overlay have the keyboard. */
const opened = signal<"box" | "menu">();

/** The turn of events at which the person put the panel away. */
const hiddenAt = signal(-1);

function open(what: "box" | "menu" | undefined): void {
  if (opened.value === "box" && !what) unread.value = false;
  opened.value = what;
  ask({ focus: Boolean(what) });
}

let pressedAt = 0;

function onTalkKey(event: KeyEvent): void {
  if (event === "toggle") {
    talk(voice.value.microphone === "talk" ? "release" : "press");
    return;
  }
  if (event === "press") pressedAt = performance.now();
  const tapped = event === "release" && performance.now() - pressedAt < tapTime;
  talk(tapped ? "cancel" : event);
  if (tapped) open(opened.value === "box" && document.hasFocus() ? undefined : "box");
}

function onEscape(event: KeyboardEvent): void {
  if (event.key !== "Escape" || composing(event)) return;
  if (opened.value === "box" && asksToStop(event)) void attempt(stop);
  open(undefined);
}

/** A link in a reply is for the person's browser, and not for this window. */
function onClick(event: MouseEvent): void {
  const link = (event.target as Element).closest("a");
  if (!link) return;
  event.preventDefault();
  ask({ open: link.href });
}

export function Overlay() {
  return setup.value && layout.value && link.value !== "starting" ? <Stage /> : null;
}

function Stage() {
  useLayoutEffect(() => followShape(".handle, .companion-status, .companion-panel, .put-away, .menu, .question, .toast"), []);
  useLayoutEffect(() => {
    on.key = onTalkKey;
    addEventListener("keydown", onEscape);
    addEventListener("click", onClick);
    addEventListener("contextmenu", (event) => event.target instanceof HTMLTextAreaElement || event.preventDefault());
  }, []);
  useCloseOnLeaving();
  const { Figure = { X: 0, Y: 0 }, Above } = layout.value ?? {};
  const question = asked.value[0];
  return (
    <main
      class={`stage ${Above ? "above" : "below"} ${setup.value?.opaque ? "opaque" : ""}`}
      style={{ "--x": `${Figure.X}px`, "--y": `${Figure.Y}px` }}
    >
      <div class="stack">
        {question ? <Question key={question.id} /> : opened.value === "menu" ? <Menu /> : <Panel />}
        {!question && <Toasts />}
      </div>
      <div class="character">
        <Handle />
        <Avatar mood={mood.value} />
        <Status />
      </div>
    </main>
  );
}

/** Grabbing a key also takes the focus, for as long as it is held, so a blur alone says little. */
function useCloseOnLeaving(): void {
  useSignalEffect(() => {
    if (!opened.value || voice.value.microphone === "talk") return;
    let timer: number | undefined;
    const onBlur = () => (timer = setTimeout(() => document.hasFocus() || open(undefined), 2 * tapTime));
    addEventListener("blur", onBlur);
    return () => {
      removeEventListener("blur", onBlur);
      clearTimeout(timer);
    };
  });
}

function Handle() {
  const grip = useRef<{ x: number; y: number; drag: Point; moved?: boolean }>(undefined);
  function onPointerDown(event: PointerEvent): void {
    event.preventDefault(); // or the text box would lose its caret
    if (event.button !== 0) {
      open(opened.value === "menu" ? undefined : "menu");
      return;
    }
    (event.currentTarget as Element).setPointerCapture(event.pointerId);
    const { X = 0, Y = 0 } = layout.value?.Figure ?? {};
    grip.current = { x: event.clientX, y: event.clientY, drag: { X: Math.round(event.clientX - X), Y: Math.round(event.clientY - Y) } };
  }
  function onPointerMove({ clientX, clientY }: PointerEvent): void {
    const held = grip.current;
    if (!held) return;
    held.moved ||= Math.hypot(clientX - held.x, clientY - held.y) > slip;
    if (held.moved) ask({ drag: held.drag });
  }
  function onPointerUp(): void {
    if (grip.current?.moved) ask({ drop: true });
    else if (grip.current) open(opened.value ? undefined : "box");
    grip.current = undefined;
  }
  return (
    <button
      type="button"
      class="handle"
      tabIndex={-1}
      aria-label={t("figure")}
      onPointerDown={onPointerDown}
      onPointerMove={onPointerMove}
      onPointerUp={onPointerUp}
    />
  );
}

function putAway(): void {
  hiddenAt.value = turn.value;
  unread.value = false;
}

function Panel() {
  const [hovered, setHovered] = useState(false);
  const typing = opened.value === "box";
  useReadingTime(hovered || typing);
  const { microphone, hearing, speaking, saying, setup: progress } = voice.value;
  const sound = hearing || microphone === "talk" || microphone === "listen" || (speaking && saying);
  const tasks = hiddenAt.value !== turn.value && (current.value || unread.value);
  const shown = typing || sound || tasks || problem.value || progress || link.value === "offline";
  useEffect(() => void (shown || setHovered(false)), [shown]);
  if (!shown) return null;

  function sent(): void {
    opened.value = undefined;
    ask({ focus: false });
  }
  return (
    <div class="bubble" onPointerEnter={() => setHovered(true)} onPointerLeave={() => setHovered(false)}>
      <div class="companion-panel">
        <Report reply={unread.value} all={typing} />
        {typing && <Composer talkKey={setup.value?.talk_key} onSent={sent} />}
      </div>
      {tasks && !typing && (
        <span class="put-away">
          <Button look="icon" icon={X} label={t("hide")} onClick={putAway} />
        </span>
      )}
    </div>
  );
}

/** It appears over whatever the person is clicking, so each early click starts the wait anew. */
function Question() {
  const [armed, setArmed] = useState(false);
  const [earlyClicks, setEarlyClicks] = useState(0);
  useEffect(() => {
    // On a busy machine the question is drawn long after it is made.
    let timer: number | undefined;
    let frame = requestAnimationFrame(() => (frame = requestAnimationFrame(() => (timer = setTimeout(() => setArmed(true), armingTime)))));
    return () => {
      cancelAnimationFrame(frame);
      clearTimeout(timer);
    };
  }, [earlyClicks]);
  const [first, ...rest] = asked.value;
  return first ? (
    <div class="consent" onPointerDown={() => armed || setEarlyClicks(earlyClicks + 1)}>
      <div inert={!armed}>
        <Card question={first} compact />
      </div>
      {rest.length > 0 && <p class="toast">{t("more", { n: rest.length })}</p>}
    </div>
  ) : null;
}

function Menu() {
  return (
    <div class="menu" role="menu">
      {menu.value.map(({ id, icon, label, checked, run }) => (
        <button
          type="button"
          key={id}
          {...(checked === undefined ? { role: "menuitem" } : { role: "menuitemcheckbox", "aria-checked": checked })}
          onClick={() => {
            open(undefined);
            void attempt(run);
          }}
        >
          <Icon of={icon} size={15} />
          <span class="spacer">{label}</span>
          {checked && <Icon of={Check} size={15} />}
        </button>
      ))}
    </div>
  );
}
