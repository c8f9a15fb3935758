// Which terminal has the keyboard. Only the person moves it: no terminal takes it by
// appearing, or because another has gone.
import { signal } from "@preact/signals";
import { newEmulator } from "./emulator";

/** The terminal that is to take the keyboard as soon as it is on screen. */
export const keysWanted = signal("");

/** The terminals that the person has had the keyboard in, the latest last. */
export const visited = new Set<string>();

export function noteVisit(id: string): void {
  visited.delete(id);
  visited.add(id);
}

/** Takes the keys that are typed while a terminal is being made. It is an unseen terminal, since that knows what keys send. */
export class TypeAhead {
  /** The one that has the keyboard. */
  static latest?: TypeAhead;

  /** Those whose sessions exist, until their panes do. */
  static readonly waiting = signal<Record<string, TypeAhead | undefined>>({});

  private readonly holder = document.body.appendChild(document.createElement("div"));
  private readonly terminal = newEmulator();
  private typed = "";

  constructor() {
    this.holder.className = "type-ahead";
    this.terminal.open(this.holder);
    this.terminal.onData((text) => (this.typed += text));
    this.terminal.focus();
    keysWanted.value = "";
    TypeAhead.latest = this;
  }

  passTo(id: string): void {
    TypeAhead.waiting.value = { ...TypeAhead.waiting.value, [id]: this };
  }

  /** Returns what was typed for a session, once. */
  static take(id: string): string {
    const { [id]: taken, ...others } = TypeAhead.waiting.peek();
    if (!taken) return "";
    TypeAhead.waiting.value = others;
    taken.dispose();
    return taken.typed;
  }

  dispose(): void {
    if (TypeAhead.latest === this) TypeAhead.latest = undefined;
    this.terminal.dispose();
    this.holder.remove();
  }
}

/**
 * Ctrl+W erases a word in a shell, but a page cannot keep it from closing the tab. So
 * the browser is told to ask first, just while Ctrl is held in a terminal.
 */
export function guardAgainstClosing(): () => void {
  const listening = new AbortController();
  const options = { capture: true, signal: listening.signal };
  let ctrlInTerminal = false;
  function note(event: KeyboardEvent): void {
    ctrlInTerminal = event.ctrlKey && event.target instanceof Element && event.target.closest(".pane .xterm") !== null;
  }
  addEventListener("keydown", note, options);
  addEventListener("keyup", note, options);
  addEventListener("pointerdown", () => (ctrlInTerminal = false), options);
  addEventListener("beforeunload", (event) => ctrlInTerminal && event.preventDefault(), options);
  return () => listening.abort();
}
