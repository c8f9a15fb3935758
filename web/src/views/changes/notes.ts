// The comments that the person has yet to send, and the prompt that they make.
import { computed } from "@preact/signals";
import { drafted } from "../../ui/prefs";
import type { Line } from "./rows";
import { t } from "./words";

export interface Note {
  id: string;
  /** The key of the target that it is about. */
  about: string;
  path: string;
  /** Such as "src/a.ts:12-14". */
  place: string;
  onlyRemoved: boolean;
  /** The lines, as a diff has them. */
  quote: string;
  /** The anchor of the last of them. */
  anchor: string;
  text: string;
  editing: boolean;
}

const maxQuoted = 40;
const maxQuotedLength = 400;

function draftedJSON<T>(name: string, empty: T) {
  const stored = drafted(name);
  const value = computed((): T => (stored.value ? JSON.parse(stored.value) : empty));
  function set(next: T): void {
    stored.value = JSON.stringify(next);
  }
  return [value, set] as const;
}

export const [notes, setNotes] = draftedJSON<Note[]>("comments", []);

/** What is in the open editors, by id. It is apart from the notes, so that a key redraws no lines. */
export const [typed, setTyped] = draftedJSON<Record<string, string>>("commenting", {});

export const textOf = (note: Note) => (typed.value[note.id] ?? note.text).trim();

/** Tells a line from every other, and from what has its number after a later change. */
export const anchorOf = (line: Line) => `${line.new ?? `-${line.old}`} ${line.text.slice(0, maxQuotedLength)}`;

/** The note whose editor takes the keyboard when it appears. */
export const focusWanted = { id: "" };

export function beginNote(about: string, path: string, lines: Line[]): void {
  const last = lines.at(-1);
  if (!last) return;
  const onlyRemoved = lines.every(({ kind }) => kind === "removed");
  const numbers = lines.flatMap((line) => (onlyRemoved ? line.old : line.new) ?? []);
  const place = `${path}:${[...new Set([numbers[0], numbers.at(-1)])].join("-")}`;
  const sign = { added: "+", removed: "-", context: " " };
  const quoted = lines.slice(0, maxQuoted).map(({ kind, text }) => sign[kind] + text.slice(0, maxQuotedLength));
  const quote = [...quoted, ...(lines.length > maxQuoted ? ["…"] : [])].join("\n");
  const id = crypto.randomUUID();
  focusWanted.id = id;
  setNotes([
    ...notes.value.filter(textOf),
    { id, about, path, place, onlyRemoved, quote, anchor: anchorOf(last), text: "", editing: true },
  ]);
}

function forgetTyped(ids: string[]): void {
  setTyped(Object.fromEntries(Object.entries(typed.value).filter(([id]) => !ids.includes(id))));
}

export function removeNotes(gone: Note[]): void {
  const ids = gone.map(({ id }) => id);
  setNotes(notes.value.filter(({ id }) => !ids.includes(id)));
  forgetTyped(ids);
}

export function editNote({ id }: Note): void {
  focusWanted.id = id;
  setNotes(notes.value.map((note) => (note.id === id ? { ...note, editing: true } : note)));
}

/** Closes a note's editor. One without text goes. */
export function closeNote({ id }: Note, text: string): void {
  setNotes(notes.value.map((note) => (note.id === id ? { ...note, text, editing: false } : note)).filter((note) => note.id !== id || text));
  forgetTyped([id]);
}

/** A terminal would act on control characters, and a file may hold any. */
const printable = (text: string) => text.replace(/(?![\t\n])\p{Cc}/gu, "\ufffd");

export function promptOf(root: string, sent: Note[]): string {
  const ordered = sent.toSorted((a, b) => a.place.localeCompare(b.place, "en", { numeric: true }));
  const items = ordered.map((note, i) => {
    const longestRun = Math.max(2, ...(note.quote.match(/`+/g) ?? []).map((run) => run.length));
    const fence = "`".repeat(longestRun + 1);
    const place = note.onlyRemoved ? t("promptRemoved", { place: note.place }) : note.place;
    return `${i + 1}. ${place}\n${fence}diff\n${note.quote}\n${fence}\n${textOf(note)}`;
  });
  return printable([t("promptLead", { root }), ...items].join("\n\n"));
}
