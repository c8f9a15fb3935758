// Syntax colours and changed words. This is a bundle of its own, which loads when the first diff is shown.
//
// The libraries that draw whole diffs write HTML strings, which the page's content policy forbids,
// and find their own hunks, which the daemon could not undo. lowlight gives highlight.js's result as a tree.
import { diffWordsWithSpace } from "diff";
import dockerfile from "highlight.js/lib/languages/dockerfile";
import { common, createLowlight } from "lowlight";

const lowlight = createLowlight({ ...common, dockerfile });

type Node = ReturnType<typeof lowlight.highlight>["children"][number];

/** Some text, and the classes that colour it. */
export type Token = readonly [text: string, classes: string];

/** The characters of a line from one place up to another. */
export type Range = readonly [start: number, end: number];

const otherNames: Record<string, string> = { vue: "xml", svelte: "xml", astro: "xml", htm: "xml", env: "ini", mod: "go", pyi: "python" };

/** Goes by the file's extension, or by a name such as Makefile. */
export function languageOf(path: string): string | undefined {
  const extension = path.toLowerCase().split(/[./]/).at(-1) ?? "";
  const name = Object.hasOwn(otherNames, extension) ? otherNames[extension] : extension;
  return name && /^[\w+]+$/.test(name) && !(name in {}) && lowlight.registered(name) ? name : undefined;
}

/** Returns each line's tokens. */
export function colour(language: string, lines: string[]): Token[][] {
  const coloured: Token[][] = [[]];
  function walk(node: Node, classes: string): void {
    if (node.type === "element") {
      const own = (node.properties.className as string[]).filter((name) => name.startsWith("hljs-")).join(" ");
      for (const child of node.children) walk(child, own || classes);
    }
    if (node.type !== "text") return;
    for (const [i, text] of node.value.split("\n").entries()) {
      if (i > 0) coloured.push([]);
      if (text) coloured.at(-1)?.push([text, classes]);
    }
  }
  for (const node of lowlight.highlight(language, lines.join("\n")).children) walk(node, "");
  return coloured;
}

/** Adds a range, or lengthens the last one if only spaces lie between. */
function mark(ranges: Range[], line: string, start: number, end: number): void {
  const last = ranges.at(-1);
  if (last && line.slice(last[1], start).trim() === "") ranges[ranges.length - 1] = [last[0], end];
  else ranges.push([start, end]);
}

/** Returns the words that differ in each of two lines, or none if the lines have less than half in common. */
export function changedWords(before: string, after: string): [Range[], Range[]] {
  const removed: Range[] = [];
  const added: Range[] = [];
  let inBefore = 0;
  let inAfter = 0;
  let shared = 0;
  for (const part of diffWordsWithSpace(before, after, { maxEditLength: 40 }) ?? []) {
    const { length } = part.value;
    if (part.removed) mark(removed, before, inBefore, inBefore + length);
    else if (part.added) mark(added, after, inAfter, inAfter + length);
    else shared += part.value.trim().length;
    if (!part.added) inBefore += length;
    if (!part.removed) inAfter += length;
  }
  return 2 * shared >= Math.min(before.trim().length, after.trim().length) ? [removed, added] : [[], []];
}
