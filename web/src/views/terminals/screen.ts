import { effect, signal } from "@preact/signals";
import { FitAddon } from "@xterm/addon-fit";
import { call, type Fault, link, openStream, type Stream } from "../../daemon/socket";
import { dark, fontSize, screenReader } from "../../ui/prefs";
import { darkColors, lightColors } from "./colors";
import { newEmulator } from "./emulator";

/** While the person types, a flooding terminal elsewhere draws only this often, in ms. */
const floodPause = 250;
const typingTime = 1500;
const floodSize = 8 << 10;
const settleTime = 60;
const reattachTime = 2000;

const lastTyping = { at: -Infinity, session: "" };
const typedIn = new Set<string>();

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
  private readonly stops: (() => void)[] = [];
  private readonly attempts = signal(0);
  private stream?: Stream;
  private settling?: number;
  private session?: Size;
  private holder: Holder = "nobody";
  private leading = false;

  constructor(
    element: HTMLElement,
    private readonly id: string,
    private readonly dir: string,
  ) {
    const { terminal } = this;
    terminal.loadAddon(this.fitter);
    this.stops.push(effect(() => this.restyle()));
    terminal.open(element);
    this.fit();

    const encoder = new TextEncoder();
    // Looking at a terminal is not driving it, so focus reports are not sent.
    terminal.onData((text) => text !== "\x1b[I" && text !== "\x1b[O" && this.type(encoder.encode(text)));
    terminal.onBinary((text) => this.type(Uint8Array.from(text, (char) => char.charCodeAt(0))));
    terminal.buffer.onBufferChange(() => this.draw());

    const observer = new ResizeObserver(() => this.refit());
    observer.observe(element);
    this.stops.push(
      () => observer.disconnect(),
      effect(() => (link.value === "online" ? this.attach() : undefined)),
    );
  }

  /**
   * Tells the session's own size, and who has it. A screen that only watches
   * must not reflow what an agent, or a person in another terminal, works in.
   */
  follow(session: Size, holder: Holder): void {
    const leading = holder === "page" || (holder === "person" && typedIn.has(this.id));
    this.holder = holder;
    // Two windows that show one session must not take turns to resize it.
    const takesLead = leading && !this.leading;
    [this.session, this.leading] = [session, leading];
    if (takesLead) this.fit();
    else this.draw();
  }

  /** Gives the session this screen's size, if it leads. */
  fit(): void {
    const room = this.room();
    if (room && this.leading && (room.cols !== this.session?.cols || room.rows !== this.session.rows)) {
      this.session = room;
      // A session that has just ended cannot be resized, and nothing is lost.
      call("session_resize", { session_id: this.id, ...room }, { dir: this.dir }).catch(() => {});
    }
    this.draw();
  }

  dispose(): void {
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
    const size = (this.terminal.buffer.active.type === "alternate" && this.session) || this.room();
    if (size) this.terminal.resize(size.cols, size.rows);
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
    this.stream?.send(keys);
    typedIn.add(this.id);
    if (!this.leading && this.session) this.follow(this.session, this.holder);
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
    void this.attempts.value;
    const stream = openStream("session_attach", { session_id: this.id }, this.dir, onBytes, onEnd);
    this.stream = stream;
    return () => {
      clearTimeout(retry);
      stream.close();
    };
  }
}
