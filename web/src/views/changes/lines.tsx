// One file's lines, with the cursor that moves through them.
import { Redo2, Undo2, UnfoldVertical } from "lucide";
import { Fragment } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { ReviewFile } from "../../daemon/tools.gen";
import { count, visible } from "../../ui/format";
import { Badge, Button } from "../../ui/parts";
import { Comment } from "./comments";
import { Near } from "./near";
import { anchorOf, beginNote, type Note, notes } from "./notes";
import { longLine, paint } from "./painter";
import { isBar, type Line, layOut, parse, type Row } from "./rows";
import { t } from "./words";

/** Rows are drawn in blocks of this many. One is this high unless it wraps, in px. */
const blockSize = 40;
export const rowHeight = 20;

/** The selected rows, from the anchor to the head; in the split layout, on one side. */
interface Cursor {
  anchor: number;
  head: number;
  side: number;
}

interface LinesProps {
  file: ReviewFile;
  about: string;
  split: boolean;
  /** Missing where a hunk is all of the change. */
  onHunk?: (hunk: string, redo: boolean) => unknown;
}

function Clipped({ text }: { text: string }) {
  const [whole, setWhole] = useState(false);
  return (
    <>
      {visible(whole ? text : text.slice(0, longLine))}
      {!whole && <Button label={t("clipped", { n: count(text.length - longLine) })} onClick={() => setWhole(true)} />}
    </>
  );
}

function code(line: Line, mixedEnds: boolean) {
  const showsEnd = line.kind !== "context" && (line.end === "none" || (line.end && mixedEnds));
  return (
    <code>
      {line.text.length > longLine ? (
        <Clipped text={line.text} />
      ) : (
        paint(line).map(([text, classes]) => (classes ? <span class={classes}>{visible(text)}</span> : visible(text)))
      )}
      {showsEnd && <small>{line.end === "none" ? t("unended") : "CRLF"}</small>}
    </code>
  );
}

/** Where a key takes the cursor's head, if it is one of ours. */
function step(rows: Row[], head: number, key: string): number | undefined {
  const found = (index: number) => (index < 0 ? head : index);
  switch (key) {
    case "ArrowDown":
      return Math.min(head + 1, rows.length - 1);
    case "ArrowUp":
      return Math.max(head - 1, 0);
    case "ArrowLeft":
    case "ArrowRight":
      return Math.max(head, 0);
    case "n":
      return found(rows.findIndex((row, i) => i > head && isBar(row)));
    case "p":
      return found(rows.findLastIndex((row, i) => i < head && isBar(row)));
  }
}

export function Lines({ file, about, split, onHunk }: LinesProps) {
  const box = useRef<HTMLDivElement>(null);
  const parsed = useMemo(() => parse(file), [file.version]);
  const [opened, setOpened] = useState<number[]>([]);
  const [cursor, setCursor] = useState<Cursor>();
  const byKeys = useRef(false);

  const mine = useMemo(() => notes.value.filter((note) => note.about === about && note.path === file.path), [notes.value]);
  const placed = useMemo(() => {
    const all = mine.length ? parsed.sections.flatMap(({ unchanged, lines }) => [...unchanged, ...lines]) : [];
    const lineAt = new Map(all.map((line) => [anchorOf(line), line]));
    const byLine = new Map<Line | undefined, Note[]>();
    for (const note of mine) byLine.set(lineAt.get(note.anchor), [...(byLine.get(lineAt.get(note.anchor)) ?? []), note]);
    return byLine;
  }, [parsed, mine]);
  const isOpen = (section: number) => opened.includes(section) || Boolean(parsed.sections[section]?.unchanged.some((l) => placed.has(l)));
  const rows = useMemo(() => layOut(parsed, split, isOpen), [parsed, split, opened, placed]);
  const notesAt = ({ cells }: Row) => [...new Set(cells)].flatMap((line) => (line && placed.get(line)) ?? []);

  useLayoutEffect(() => setCursor(undefined), [parsed, split, opened]);
  useLayoutEffect(() => {
    const row = byKeys.current ? box.current?.querySelector(`[data-row="${cursor?.head}"]`) : undefined;
    if (!row) return;
    row.scrollIntoView({ block: "nearest" });
    ([...row.querySelectorAll<HTMLElement>(":scope > button")].at(-1) ?? box.current)?.focus({ preventScroll: true });
  }, [cursor]);

  const lineAt = (row: Row | undefined, side: number) => row?.cells[split ? side : 0];
  const within = ({ anchor, head }: Cursor) => [Math.min(anchor, head), Math.max(anchor, head) + 1] as const;

  function select(head: number, side: number, extend: boolean): Cursor {
    const next = { anchor: extend && cursor ? cursor.anchor : head, head, side };
    setCursor(next);
    return next;
  }
  function comment(on: Cursor): void {
    const lines = rows.slice(...within(on)).flatMap((row) => lineAt(row, on.side) ?? []);
    beginNote(about, file.path, lines);
  }
  function onClick(event: MouseEvent): void {
    const clicked = event.target as HTMLElement;
    const cell = clicked.closest<HTMLElement>("[data-side]");
    const isTap = (event as PointerEvent).pointerType === "touch" && !clicked.closest("button");
    if (!cell || !(isTap || clicked.matches(".number"))) return;
    byKeys.current = false;
    comment(select(Number(cell.parentElement?.dataset.row), Number(cell.dataset.side), event.shiftKey));
  }
  function onKeyDown(event: KeyboardEvent): void {
    if ((event.target as Element).closest(".comment") || event.ctrlKey || event.metaKey || event.altKey) return;
    const head = step(rows, cursor?.head ?? -1, event.key);
    const comments = event.key === "Enter" && event.target === box.current;
    if (head === undefined && !comments) return;
    event.preventDefault();
    byKeys.current = true;
    if (head !== undefined) select(head, { ArrowLeft: 0, ArrowRight: 1 }[event.key] ?? cursor?.side ?? 1, event.shiftKey);
    else if (cursor) comment(cursor);
  }

  function bar({ section }: Row, index: number) {
    const { id = "", skipped = 0, unchanged = [] } = parsed.sections[section] ?? {};
    const hunk = file.hunks?.[section];
    const hidden = isOpen(section) ? 0 : skipped;
    const redo = hunk?.undone ?? false;
    function open(): void {
      box.current?.focus({ preventScroll: true });
      setOpened([...opened, section]);
    }
    return (
      <div class="hunk-bar" data-row={index} data-hunk={hunk && section} hidden={!hidden && !(hunk && onHunk)}>
        {hidden > 0 && unchanged.length > 0 && (
          <Button look="quiet" icon={UnfoldVertical} label={t("expand", { n: count(hidden) })} onClick={open} />
        )}
        <span class="spacer">{hidden > 0 && unchanged.length === 0 && t("skipped", { n: count(hidden) })}</span>
        {redo && <Badge>{t("undone")}</Badge>}
        {hunk && onHunk && (
          <Button
            key={file.version}
            look="quiet"
            icon={redo ? Redo2 : Undo2}
            label={t(redo ? "redoHunk" : "undoHunk")}
            onClick={() => onHunk(id, redo)}
          />
        )}
      </div>
    );
  }

  function cell(line: Line | undefined, side: number, index: number) {
    const [first, end] = cursor ? within(cursor) : [0, 0];
    const selected = index >= first && index < end && (!split || side === cursor?.side) ? " selected" : "";
    if (!line) return <div class={`diff-cell blank${selected}`} />;
    return (
      <div class={`diff-cell ${line.kind}${selected}`} data-side={side}>
        {(!split || side === 0) && <span class="number" data-old={line.old} title={t("commentHint")} />}
        {(!split || side === 1) && <span class="number" data-new={line.new} title={t("commentHint")} />}
        {code(line, parsed.mixedEnds)}
      </div>
    );
  }

  function row(each: Row, index: number) {
    if (isBar(each)) return <Fragment key={`bar ${each.section}`}>{bar(each, index)}</Fragment>;
    const undone = each.inHunk && file.hunks?.[each.section]?.undone;
    return (
      <Fragment key={index}>
        <div class={undone ? "diff-row undone" : "diff-row"} data-row={index}>
          {each.cells.map((line, side) => cell(line, side, index))}
        </div>
        {notesAt(each).map((note) => (
          <Comment key={note.id} note={note} />
        ))}
      </Fragment>
    );
  }

  const blocks = Array.from({ length: Math.ceil(rows.length / blockSize) }, (_, i) => {
    const start = i * blockSize;
    const some = rows.slice(start, start + blockSize);
    const hasCursor = cursor !== undefined && Math.floor(cursor.head / blockSize) === i;
    const hasEditor = mine.length > 0 && some.flatMap(notesAt).some(({ editing }) => editing);
    return (
      <Near key={i} guess={some.length * rowHeight} eager={i === 0} pinned={hasCursor || hasEditor}>
        {() => some.map((each, j) => row(each, start + j))}
      </Near>
    );
  });
  const current = cursor && lineAt(rows[cursor.head], cursor.side);
  return (
    <div
      ref={box}
      class="diff-lines"
      style={`--digits: ${parsed.digits}`}
      role="application"
      // biome-ignore lint/a11y/noNoninteractiveTabindex: it has a cursor of its own
      tabIndex={0}
      aria-label={t("lines", { path: file.path })}
      onClick={onClick}
      onKeyDown={onKeyDown}
    >
      {placed.get(undefined)?.map((note) => (
        <Comment key={note.id} note={note} outdated />
      ))}
      {blocks}
      <p class="spoken" aria-live="polite">
        {current && `${{ added: "+", removed: "−", context: "" }[current.kind]}${current.new ?? current.old} ${current.text.slice(0, 200)}`}
      </p>
    </div>
  );
}
