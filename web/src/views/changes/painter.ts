// Colours a diff's lines as they come into view.
import { signal } from "@preact/signals";
import type * as Colours from "./colours";
import type { Range, Token } from "./colours";
import type { Line, Version } from "./rows";

const address = "/assets/colours.js";

/** Until it has come, and if it cannot, lines are plain. */
const colours = signal<typeof Colours | undefined>(undefined, {
  watched() {
    (import(address) as Promise<typeof Colours>).then(
      (loaded) => (colours.value = loaded),
      () => {},
    );
  },
});

/** A longer line is not coloured, and is shown clipped. */
export const longLine = 2000;

/** A text is coloured in pieces of this many lines, so that none takes much more than a frame. */
const [shortestPiece, longestPiece] = [60, 400];

/** Where each piece starts: at an unindented line after an empty one, which is seldom within a comment or a string. */
function cut({ lines, breaks }: Version): number[] {
  const starts = [0];
  for (let i = 1; i < lines.length; i++) {
    const length = i - (starts.at(-1) ?? 0);
    const isTopLevel = lines[i - 1] === "" && /^\S/.test(lines[i] ?? "");
    if (breaks.has(i) || length >= longestPiece || (length >= shortestPiece && isTopLevel)) starts.push(i);
  }
  return starts;
}

const painted = new WeakMap<Version, { starts: number[]; tokens: Token[][] }>();

function tokensOf(library: typeof Colours, { version, place, text }: Line): Token[] {
  const language = library.languageOf(version.path);
  if (!language || text.length > longLine) return [[text, ""]];
  const known = painted.get(version) ?? { starts: cut(version), tokens: [] };
  painted.set(version, known);
  if (!known.tokens[place]) {
    const piece = known.starts.findLastIndex((start) => start <= place);
    const start = known.starts[piece] ?? 0;
    const lines = version.lines.slice(start, known.starts[piece + 1]).map((line) => (line.length > longLine ? "" : line));
    for (const [i, tokens] of library.colour(language, lines).entries()) known.tokens[start + i] = tokens;
  }
  return known.tokens[place] ?? [[text, ""]];
}

function wordsOf(library: typeof Colours, { kind, text, partner }: Line): Range[] {
  if (!partner || Math.max(text.length, partner.text.length) > longLine) return [];
  return kind === "removed" ? library.changedWords(text, partner.text)[0] : library.changedWords(partner.text, text)[1];
}

/** Splits tokens where the ranges start and end, and gives those within them the class "word". */
function marked(tokens: Token[], ranges: Range[]): Token[] {
  let end = 0;
  return tokens.flatMap(([text, classes]) => {
    const start = end;
    end += text.length;
    const cuts = [start, ...ranges.flat().filter((at) => at > start && at < end)];
    return cuts.map((from, i): Token => {
      const within = ranges.some(([first, last]) => from >= first && from < last);
      return [text.slice(from - start, (cuts[i + 1] ?? end) - start), within ? `${classes} word` : classes];
    });
  });
}

export function paint(line: Line): Token[] {
  const library = colours.value;
  if (!library) return [[line.text, ""]];
  line.tokens ??= marked(tokensOf(library, line), wordsOf(library, line));
  return line.tokens;
}
