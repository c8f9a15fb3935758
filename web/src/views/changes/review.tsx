// What is being reviewed: its heading, its files and the comments on them.
import { FileCheck, Redo2, Undo2 } from "lucide";
import { type Live, live } from "../../daemon/live";
import { call } from "../../daemon/socket";
import type { ReviewDiff } from "../../daemon/tools.gen";
import { baseName, count, moment } from "../../ui/format";
import { ask } from "../../ui/layer";
import { Badge, Button, Empty, Loaded, Segmented } from "../../ui/parts";
import { narrow, remembered } from "../../ui/prefs";
import { Comment, CommentBar } from "./comments";
import { ChangedFile, Counts } from "./file";
import { notes } from "./notes";
import { keyOf, type Target } from "./route";
import { inTreeOrder, total } from "./tree";
import { authorName, authorOf, find, titleOf } from "./turns";
import { type Part, undoPart } from "./undo";
import { fileCount, gapWords, t } from "./words";

const layout = remembered<"unified" | "split">("diffLayout", "unified");

/** Follows a target's diff. Nothing announces a change in a worktree that no agent has worked in. */
export function followDiff({ dir, ...subject }: Target): Live<ReviewDiff> {
  let last: ReviewDiff | undefined;
  async function load(): Promise<ReviewDiff> {
    const diff = await call("review_diff", { ...subject, known: last?.stamp }, { dir });
    if (diff.stamp !== last?.stamp) last = { ...diff, files: inTreeOrder(diff.files) };
    return last;
  }
  return live(load, { topics: ["history"], gap: 300, every: subject.worktree ? 5000 : undefined });
}

export function goToFile(path: string): void {
  const section = document.querySelector<HTMLElement>(`.changed-file[data-path="${CSS.escape(path)}"]`);
  section?.scrollIntoView();
  section?.focus({ preventScroll: true });
}

function nameOf({ undo_id, by, worktree }: Target, base = "HEAD"): string {
  if (worktree) return t("against", { name: worktree, base });
  if (by) return t("allBy", { name: authorName(by) });
  const turn = find(undo_id);
  return turn ? titleOf(turn) : (undo_id ?? "");
}

interface ShownProps {
  target: Target;
  diff: ReviewDiff;
  undo(part: Part, what: string): Promise<void>;
}

function Heading({ target, diff, undo }: ShownProps) {
  const { files, state, version } = diff;
  const latest = find(target.undo_id)?.latest;
  const facts = [
    latest && authorOf(latest),
    latest && moment(latest.time),
    baseName(diff.root),
    fileCount(files.length + (diff.more_files ?? 0)),
  ];

  /** The question names the files, and holds on to their version while the agent works on. */
  function undoAll(redo: boolean): unknown {
    const paths = files.filter((file) => (redo ? file.state : file.state !== "undone")).map(({ path }) => path);
    const more = diff.more_files ?? 0;
    const run = () => undo({ version, redo }, paths.length === 1 ? (paths[0] ?? "") : fileCount(paths.length + more));
    if (paths.length === 1) return run();
    const details = <pre class="code listing">{more ? t("andMore", { first: paths.join("\n"), n: more }) : paths.join("\n")}</pre>;
    ask({ title: t(redo ? "redoAll" : "undoAll"), text: t("laterStays"), details, verb: t(redo ? "redo" : "undo"), run });
  }
  const redo = state === "undone";
  const options = [["unified", t("unified")] as const, ["split", t("split")] as const];
  return (
    <header class="review-heading">
      <div>
        <h1 title={(latest?.undo_id !== target.undo_id && latest?.prompt) || nameOf(target, diff.base)}>{nameOf(target, diff.base)}</h1>
        <p>
          {facts.filter(Boolean).join(" · ")}
          <Counts {...total(files)} />
          {state && <Badge>{t.or(state)}</Badge>}
        </p>
      </div>
      {!narrow.value && (
        <Segmented label={t("layout")} value={layout.value} options={options} onChange={(value) => (layout.value = value)} />
      )}
      {state === "partly undone" && <Button icon={Redo2} label={t("redo")} onClick={() => undoAll(true)} />}
      {!target.worktree && files.length > 0 && (
        <Button key={version} icon={redo ? Redo2 : Undo2} label={t(redo ? "redo" : "undo")} onClick={() => undoAll(redo)} />
      )}
    </header>
  );
}

function Files({ target, diff, undo }: ShownProps) {
  const about = keyOf(target);
  const homeless = notes.value.filter((note) => note.about === about && !diff.files.some(({ path }) => path === note.path));
  const split = layout.value === "split" && !narrow.value;
  return (
    <div class="review-files" tabIndex={-1}>
      {homeless.map((note) => (
        <Comment key={note.id} note={note} outdated />
      ))}
      {diff.files.map((file, i) => (
        <ChangedFile key={file.path} file={file} target={target} stamp={diff.stamp} split={split} undo={undo} eager={i === 0} />
      ))}
      {diff.files.length === 0 && !diff.left && <Empty icon={FileCheck} title={t("noFiles")} text={t("noFilesText")} />}
      {diff.more_files && <p class="file-note">{t("moreFiles", { n: count(diff.more_files) })}</p>}
      {diff.left?.map(({ path, reason }) => (
        <p class="file-note" key={path}>
          {t("notShown", { path, reason: gapWords.or(reason) })}
        </p>
      ))}
    </div>
  );
}

export function Review({ target, from }: { target: Target; from: Live<ReviewDiff> }) {
  const undo = (part: Part, what: string) => undoPart(target, part, what, from.refresh);
  const latest = find(target.undo_id)?.latest;
  return (
    <div class="review">
      <Loaded from={from}>
        {(diff) => (
          <>
            <Heading target={target} diff={diff} undo={undo} />
            <Files target={target} diff={diff} undo={undo} />
            <CommentBar about={keyOf(target)} root={diff.root} author={{ name: target.by ?? latest?.by, client: latest?.client }} />
          </>
        )}
      </Loaded>
    </div>
  );
}
