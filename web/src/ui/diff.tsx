import "./diff.css";

export interface DiffLine {
  kind: "header" | "context" | "added" | "removed";
  text: string;
}

/** Tells a unified diff's lines apart. Only a hunk's counts say whether "--- x" is a header or a removed "-- x". */
export function diffLines(diff: string): DiffLine[] {
  let oldLeft = 0;
  let newLeft = 0;
  return diff.split("\n").map((text): DiffLine => {
    const hunk = /^@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@/.exec(text);
    if (hunk) {
      oldLeft = Number(hunk[1] ?? 1);
      newLeft = Number(hunk[2] ?? 1);
    }
    if (hunk || (oldLeft <= 0 && newLeft <= 0) || !/^([-+ ]|$)/.test(text)) return { kind: "header", text };
    if (text[0] !== "+") oldLeft--;
    if (text[0] !== "-") newLeft--;
    return { kind: text[0] === "+" ? "added" : text[0] === "-" ? "removed" : "context", text };
  });
}

export const isDiff = (text: string) => /^@@ -\d/m.test(text);

/** The lines of one replacement, as a diff would show them. */
export function replacementLines(before: string, after: string): DiffLine[] {
  const marked = (kind: DiffLine["kind"], sign: string, text: string) =>
    text === ""
      ? []
      : text
          .replace(/\n$/, "")
          .split("\n")
          .map((line) => ({ kind, text: sign + line }));
  return [...marked("removed", "-", before), ...marked("added", "+", after)];
}

export function Diff({ lines }: { lines: DiffLine[] }) {
  return (
    <pre class="code diff">
      {lines.map(({ kind, text }) => (
        <div class={kind}>{text || "\n"}</div>
      ))}
    </pre>
  );
}
