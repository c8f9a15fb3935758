import { signal } from "@preact/signals";
import { remotePlace } from "../daemon/socket";
import { locale } from "./prefs";

/** The time, to the second, while something shows it. */
let ticker: number | undefined;
export const now = signal(Date.now(), {
  watched() {
    const tick = () => (now.value = Date.now());
    // It has stood still since it was last shown.
    queueMicrotask(tick);
    ticker = setInterval(tick, 1000);
  },
  unwatched: () => clearInterval(ticker),
});

export const count = (n: number) => n.toLocaleString(locale.value);

export function duration(ms: number): string {
  if (ms < 10) return `${ms.toFixed(ms < 1 ? 2 : 1)} ms`;
  if (ms < 1000) return `${Math.round(ms)} ms`;
  return ms < 60_000 ? `${(ms / 1000).toFixed(1)} s` : `${Math.round(ms / 60_000)} min`;
}

export const bytes = (n: number) => (n < 2 ** 30 ? `${Math.round(n / 2 ** 20)}\u00a0MB` : `${(n / 2 ** 30).toFixed(1)}\u00a0GB`);

export const clock = (time: string) => new Date(time).toLocaleTimeString(locale.value, { hourCycle: "h23", timeStyle: "medium" });
export const day = (time: string) => new Date(time).toLocaleDateString(locale.value, { weekday: "long", month: "long", day: "numeric" });
export const moment = (time: string) =>
  new Date(time).toLocaleString(locale.value, { month: "short", day: "numeric", hour: "2-digit", minute: "2-digit", hourCycle: "h23" });

/** A folder's own name, after its host's if it has one. */
export function baseName(dir: string): string {
  const name = dir.split(/[\\/]/).findLast(Boolean) ?? dir;
  const remote = remotePlace(dir);
  return remote ? `${remote.host}: ${name}` : name;
}

/** Spells out the characters that could hide or reorder what a person approves. */
export const visible = (text: string) =>
  text.replace(/(?![\t\n])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, (char) => `\\u{${char.codePointAt(0)?.toString(16)}}`);
