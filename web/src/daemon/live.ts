import { effect, type Signal, signal, untracked } from "@preact/signals";
import { Fault, link, version } from "./socket";

/** State that the daemon owns. It is kept current only while something shows it. */
export interface Live<T> {
  /** Undefined until the first answer. */
  data: Signal<T | undefined>;
  error: Signal<Fault | undefined>;
  /** Resolves once data is at least as new as the moment of the call. */
  refresh(): Promise<void>;
}

export interface Freshness<T> {
  /** The daemon's topics that announce a change. */
  topics?: string[];
  /** Reads the signals that the request is made from. */
  inputs?: () => unknown;
  /** The least time between two loads, in ms. */
  gap?: number;
  /** How often to load what changes unannounced, in ms; and if not always, for which data. */
  every?: number;
  during?: (data: T) => boolean;
}

export function live<T>(load: () => Promise<T>, { topics = [], inputs, gap = 0, every, during }: Freshness<T> = {}): Live<T> {
  let stop: (() => void) | undefined;
  const error = signal<Fault>();
  const data = signal<T | undefined>(undefined, {
    watched() {
      stop = follow();
    },
    unwatched: () => stop?.(),
  });

  let running: Promise<unknown> = Promise.resolve();
  let queued: Promise<void> | undefined;

  async function fetchNow(): Promise<void> {
    queued = undefined;
    try {
      data.value = await load();
      error.value = undefined;
    } catch (cause) {
      if (link.value === "online") error.value = cause instanceof Fault ? cause : new Fault("INTERNAL", String(cause));
    }
  }

  function refresh(): Promise<void> {
    if (!queued) {
      queued = running.then(fetchNow);
      running = gap ? queued.then(() => new Promise((done) => setTimeout(done, gap))) : queued;
    }
    return queued;
  }

  function poll(): void {
    const known = data.peek();
    if (!document.hidden && (!during || known === undefined || during(known))) void refresh();
  }

  function follow(): () => void {
    return effect(() => {
      if (link.value !== "online") return;
      for (const topic of topics) void version(topic).value;
      inputs?.();
      void untracked(refresh);
      const timer = every && setInterval(poll, every);
      return () => clearInterval(timer);
    });
  }

  return { data, error, refresh };
}
