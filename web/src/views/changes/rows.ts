// Turns a file's hunks into the rows that show them.
import type { ReviewFile } from "../../daemon/tools.gen";
import type { Token } from "./colours";

/** The lines that are known of a file before or after. */
export interface Version {
  path: string;
  lines: string[];
  /** The places before which some lines are not known. */
  breaks: Set<number>;
}

export interface Line {
  kind: "context" | "added" | "removed";
  text: string;
  /** Its numbers before and after. */
  old?: number;
  new?: number;
  /** Where it is among the lines of a version. */
  version: Version;
  place: number;
  /** The line that it replaces, or that replaces it. */
  partner?: Line;
  /** How it ends, if not with a plain line feed. */
  end?: "crlf" | "none";
  tokens?: Token[];
}

/** A hunk, after the unchanged lines above it. The last section has only those. */
export interface Section {
  /** The hunk's. */
  id?: string;
  unchanged: Line[];
  /** How many lines above are unchanged, known or not. */
  skipped: number;
  lines: Line[];
}

export interface Parsed {
  sections: Section[];
  /** Whether only some of the lines end with CRLF, so that the end may be what changed. */
  mixedEnds: boolean;
  /** The digits of the highest line number. */
  digits: number;
}

const linesOf = (text = "") => (text === "" ? [] : text.replace(/\n$/, "").split("\n"));

export function parse(file: ReviewFile): Parsed {
  const before: Version = { path: file.from ?? file.path, lines: [], breaks: new Set() };
  const after: Version = { path: file.path, lines: [], breaks: new Set() };
  const next = { old: 1, new: 1 };
  const ends = new Set<boolean>();

  function take(kind: Line["kind"], raw: string): Line {
    const crlf = raw.endsWith("\r");
    const text = crlf ? raw.slice(0, -1) : raw;
    const version = kind === "removed" ? before : after;
    const line: Line = { kind, text, version, place: version.lines.length, end: crlf ? "crlf" : undefined };
    if (kind !== "added") {
      line.old = next.old++;
      before.lines.push(text);
    }
    if (kind !== "removed") {
      line.new = next.new++;
      after.lines.push(text);
    }
    if (kind !== "context") ends.add(crlf);
    return line;
  }

  const sections = (file.hunks ?? []).map((hunk): Section => {
    const skipped = hunk.old - next.old;
    const unchanged = linesOf(hunk.above).map((text) => take("context", text));
    if (unchanged.length < skipped) for (const { breaks, lines } of [before, after]) breaks.add(lines.length);
    next.old = hunk.old;
    next.new = hunk.new;
    const lines: Line[] = [];
    for (const text of linesOf(hunk.lines)) {
      const last = lines.at(-1);
      if (text[0] === "\\" && last) last.end = "none";
      else lines.push(take(text[0] === "+" ? "added" : text[0] === "-" ? "removed" : "context", text.slice(1)));
    }
    for (const [left, right] of sideBySide(lines)) {
      if (!left || !right || left === right) continue;
      left.partner = right;
      right.partner = left;
    }
    return { id: hunk.id, unchanged, skipped, lines };
  });
  const below = linesOf(file.below).map((text) => take("context", text));
  if (below.length) sections.push({ unchanged: below, skipped: below.length, lines: [] });
  return { sections, mixedEnds: ends.size > 1, digits: String(Math.max(next.old, next.new)).length };
}

type Pair = [left?: Line, right?: Line];

/** Puts added lines beside the removed ones that they follow. */
function sideBySide(lines: Line[]): Pair[] {
  const pairs: Pair[] = [];
  let open = 0;
  for (const line of lines) {
    if (line.kind === "removed") {
      pairs.push([line, undefined]);
      continue;
    }
    const beside = line.kind === "added" ? pairs[open] : undefined;
    if (beside) beside[1] = line;
    else pairs.push([line.kind === "context" ? line : undefined, line]);
    open = beside ? open + 1 : pairs.length;
  }
  return pairs;
}

/** A section's bar, which has no cells; or one line; or in the split layout two, of which one may be missing. */
export interface Row {
  section: number;
  cells: (Line | undefined)[];
  inHunk?: boolean;
}

export const isBar = (row: Row) => row.cells.length === 0;

export function layOut({ sections }: Parsed, split: boolean, isOpen: (section: number) => boolean): Row[] {
  return sections.flatMap(({ unchanged, lines }, section): Row[] => {
    const rows = (some: Line[], inHunk: boolean) =>
      (split ? sideBySide(some) : some.map((line) => [line])).map((cells) => ({ section, cells, inHunk }));
    const above = isOpen(section) ? rows(unchanged, false) : [];
    return above.length && !lines.length ? above : [...above, { section, cells: [] }, ...rows(lines, true)];
  });
}
