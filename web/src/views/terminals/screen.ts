import { effect, signal } from "@preact/signals";
import { FitAddon } from "@xterm/addon-fit";
import { call, type Fault, link, type Output, openStream, type Stream } from "../../daemon/socket";
import { dark, fontSize, screenReader } from "../../ui/prefs";
import { darkColors, lightColors } from "./colors";
import { newEmulator, resizeInPlace, scrollByTouch } from "./emulator";

/** While the person types, a flooding terminal elsewhere draws only this often, in ms. */
const floodPause = 250;
const typingTime = 1500;
const floodSize = 8 << 10;
const settleTime = 60;
const reattachTime = 2000;

/** This many screens that were left scrolled back are kept as they are, out of sight. */
const maxParked = 8;

const lastTyping = { at: -Infinity, session: "" };
const parked = new Map<string, Screen>();

/** The sessions that this window has made or typed in. */
export const usedHere = new Set<string>();

/** The person has a session that the page made, or one that it did not; or an agent has it; or it has ended. */
export type Holder = "page" | "person" | "other" | "nobody";

export interface Size {
  cols: number;
  rows: number;
}

/** One session, drawn live in an element. */
export class Screen {
  readonly terminal = newEmulator();
  private readonly fitter = new FitAddon();
  private readonly observer = new ResizeObserver(() => this.refit());
  private readonly stops: (() => void)[] = [];
  private readonly attempts = signal(0);
  private stream?: Stream;
  private settling?: number;
  private session?: Size;
  private holder: Holder = "nobody";
  private ended = false;

  /** The size that fits the element. */
  private space?: Size;

  /** Whether no other window showed the session when this one began to. */
  private alone = false;

  /** Shows a session in an element, until `leave` is called. */
  static show(element: HTMLElement, id: string, dir: string): Screen {
    const screen = parked.get(id) ?? new Screen(element, id, dir);
    parked.delete(id);
    if (screen.terminal.element) element.append(screen.terminal.element);
    screen.observer.observe(element);
    screen.fit();
    return screen;
  }

  private constructor(
    element: HTMLElement,
    private readonly id: string,
    private readonly dir: string,
  ) {
    const { terminal } = this;
    terminal.loadAddon(this.fitter);
    this.stops.push(effect(() => this.restyle()));
    terminal.open(element);
    scrollByTouch(terminal);

    // Looking at a terminal is not driving it, so focus reports are not sent.
    terminal.onData((text) => text !== "\x1b[I" && text !== "\x1b[O" && this.type(new TextEncoder().encode(text)));
    terminal.onBinary((text) => this.type(Uint8Array.from(text, (char) => char.charCodeAt(0))));
    terminal.buffer.onBufferChange(() => this.draw());
    this.stops.push(effect(() => (link.value === "online" ? this.attach() : undefined)));
  }

  /** Keeps the screen if the person is reading further up, since a replay would lose their place. */
  leave(): void {
    this.observer.disconnect();
    clearTimeout(this.settling);
    this.holder = "nobody";
    const { viewportY, baseY } = this.terminal.buffer.active;
    if (viewportY === baseY) {
      this.dispose();
      return;
    }
    this.terminal.element?.remove();
    parked.set(this.id, this);
    for (const oldest of [...parked.values()].slice(0, -maxParked)) oldest.dispose();
  }

  /** Tells the session's own size, and who has it. */
  follow(session: Size, holder: Holder): void {
    const led = this.leads();
    this.session = session;
    this.holder = holder;
    // A shell that was lost starts again under the same id.
    if (this.ended && holder !== "nobody") this.attempts.value++;
    this.ended = holder === "nobody";
    // Two windows that show one session must not take turns to resize it.
    if (led) this.draw();
    else this.fit();
  }

  /** Measures the element, and gives the session that size if this screen leads. */
  fit(): void {
    this.space = this.room();
    this.resizeSession();
    this.draw();
  }

  /** A screen that only watches must not reflow what an agent, or a person in another window, works in. */
  private leads(): boolean {
    const used = usedHere.has(this.id);
    return (this.holder === "page" && (used || this.alone)) || (this.holder === "person" && used);
  }

  private resizeSession(): void {
    const { space, session } = this;
    if (!space || !this.leads() || (space.cols === session?.cols && space.rows === session.rows)) return;
    this.session = space;
    // A session that has just ended cannot be resized, and nothing is lost.
    call("session_resize", { session_id: this.id, ...space }, { dir: this.dir }).catch(() => {});
  }

  private dispose(): void {
    parked.delete(this.id);
    clearTimeout(this.settling);
    for (const stop of this.stops) stop();
    this.terminal.dispose();
  }

  private room(): Size | undefined {
    const room = this.fitter.proposeDimensions();
    return room && room.cols > 2 && room.rows > 1 ? room : undefined;
  }

  /** Lines can wrap at any width, but a full-screen program needs its own size. */
  private draw(): void {
    const size = (this.terminal.buffer.active.type === "alternate" && this.session) || this.space;
    if (size) resizeInPlace(this.terminal, size);
  }

  private refit(): void {
    clearTimeout(this.settling);
    this.settling = setTimeout(() => this.fit(), settleTime);
  }

  private restyle(): void {
    Object.assign(this.terminal.options, {
      theme: dark.value ? darkColors : lightColors,
      // Programs choose their colours for dark terminals.
      minimumContrastRatio: dark.value ? 1 : 4.5,
      fontSize: fontSize.value,
      screenReaderMode: screenReader.value,
    });
    this.refit();
  }

  private type(keys: Uint8Array): void {
    Object.assign(lastTyping, { at: performance.now(), session: this.id });
    usedHere.add(this.id);
    this.resizeSession();
    this.stream?.send(keys);
  }

  private attach(): () => void {
    let first = true;
    let owed = 0;
    let paying: number | undefined;
    const pay = () => {
      stream.drawn(owed);
      owed = 0;
      paying = undefined;
    };
    const onDrawn = (count: number) => {
      owed += count;
      const yields = lastTyping.session !== this.id && performance.now() - lastTyping.at < typingTime;
      if (owed >= floodSize && paying === undefined) paying = setTimeout(pay, yields ? floodPause : 0);
    };
    const onBytes = (data: Uint8Array) => {
      // Each attachment replays the past. Until then, the old screen stays up.
      if (first) this.terminal.write("\x1bc");
      first = false;
      this.terminal.write(data, () => onDrawn(data.length));
    };
    // A stream can end before its session does, as when another machine's link drops.
    let retry: number | undefined;
    const onEnd = (fault?: Fault) => {
      if (fault && this.attempts.peek() === 0) this.terminal.writeln(fault.message);
      retry = setTimeout(() => this.holder !== "nobody" && this.attempts.value++, reattachTime);
    };
    const onOpen = ({ viewers }: Output<"session_attach">) => {
      this.alone = !viewers;
      this.resizeSession();
    };
    void this.attempts.value;
    const stream = openStream("session_attach", { session_id: this.id }, this.dir, { opened: onOpen, bytes: onBytes, ended: onEnd });
    this.stream = stream;
    return () => {
      clearTimeout(retry);
      stream.close();
    };
  }
}
