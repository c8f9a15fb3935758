// One changed file: its heading, and its lines or what stands for them.
import { ChevronRight, Redo2, Undo2 } from "lucide";
import { useEffect, useState } from "preact/hooks";
import { call } from "../../daemon/socket";
import type { ReviewFile } from "../../daemon/tools.gen";
import { count, visible } from "../../ui/format";
import { Badge, Button, Icon } from "../../ui/parts";
import { attempt } from "../../ui/toast";
import { Comment } from "./comments";
import { Lines, rowHeight } from "./lines";
import { Near } from "./near";
import { notes } from "./notes";
import { Picture, size } from "./picture";
import { keyOf, type Target } from "./route";
import type { Part } from "./undo";
import { gapWords, t } from "./words";

export interface FileProps {
  file: ReviewFile;
  target: Target;
  /** Changes whenever something is undone. */
  stamp: string;
  split: boolean;
  undo(part: Part, what: string): Promise<void>;
}

/** A file that did not come with the others is fetched unasked up to this size, in bytes. */
const fetchedUnasked = 1 << 20;

export function Counts({ added, removed }: { added: number; removed: number }) {
  return added + removed === 0 ? null : (
    <span class="line-counts" role="img" aria-label={t("counts", { added, removed })}>
      {added > 0 && <ins>+{count(added)}</ins>}
      {removed > 0 && <del>−{count(removed)}</del>}
    </span>
  );
}

const sizes = ({ before, after }: ReviewFile) => [before, after].flatMap((side) => (side ? size(side.size) : [])).join(" → ");

function whyNoLines(file: ReviewFile): string {
  if (file.missing) return t("missing", { reason: gapWords.or(file.missing) });
  if (file.too_large || file.binary) return t(file.binary ? "binary" : "tooLarge", { sizes: sizes(file) });
  return t(file.before && file.after ? "sameLines" : "emptyFile");
}

function Content({ file, target, split, undo }: FileProps) {
  const { before, after, version } = file;
  const about = keyOf(target);
  if (file.hunks) {
    const isEdit = before && after && !before.link && !after.link;
    const isMovedBack = file.from && file.state === "undone";
    const onHunk = (hunk: string, redo: boolean) => undo({ file: version, hunk, redo }, t("hunkOf", { path: file.path }));
    const hasTwoSides = Boolean(before && after);
    return <Lines file={file} about={about} split={split && hasTwoSides} onHunk={isEdit && !isMovedBack ? onHunk : undefined} />;
  }
  const outdated = notes.value.filter((note) => note.about === about && note.path === file.path);
  return (
    <>
      {outdated.map((note) => (
        <Comment key={note.id} note={note} outdated />
      ))}
      {before?.image || after?.image ? (
        <div class="pictures">
          {before?.image && <Picture which="before" image={before.image} bytes={before.size} />}
          {after?.image && <Picture which="after" image={after.image} bytes={after.size} />}
        </div>
      ) : (
        <p class="file-note">{whyNoLines(file)}</p>
      )}
    </>
  );
}

/** Fetches a file's content by itself. */
function Deferred({ wanted, onWanted, ...props }: FileProps & { wanted: boolean; onWanted(): void }) {
  const { file, target, stamp } = props;
  const [loaded, setLoaded] = useState<ReviewFile>();
  async function load(): Promise<void> {
    const { dir, ...subject } = target;
    setLoaded((await call("review_diff", { ...subject, file: file.version }, { dir })).files[0]);
    onWanted();
  }
  useEffect(() => {
    const isSmall = Math.max(file.before?.size ?? 0, file.after?.size ?? 0) <= fetchedUnasked;
    if (wanted || isSmall) void attempt(load);
  }, [stamp]);
  return loaded ? (
    <Content {...props} file={loaded} />
  ) : (
    <p class="file-note">
      {t("large", { sizes: sizes(file) })}
      <Button label={t("load")} onClick={load} />
    </p>
  );
}

function Badges({ file: { status, state, before, after } }: { file: ReviewFile }) {
  const modeChanged = before && after && before.executable !== after.executable;
  return (
    <>
      {status !== "modified" && <Badge tone={status === "added" ? "good" : status === "deleted" ? "bad" : "busy"}>{t.or(status)}</Badge>}
      {(after ?? before)?.link && <Badge>{t("link")}</Badge>}
      {modeChanged && <Badge>{t(after.executable ? "executable" : "notExecutable")}</Badge>}
      {state && <Badge>{t.or(state)}</Badge>}
    </>
  );
}

export function ChangedFile({ eager, ...props }: FileProps & { eager: boolean }) {
  const { file, undo } = props;
  const [open, setOpen] = useState(true);
  const [wanted, setWanted] = useState(false);
  const rows = file.hunks ? file.added + file.removed + 8 * file.hunks.length : 3;
  const redo = file.state === "undone";
  const act = (again: boolean) => () => undo({ file: file.version, redo: again }, file.path);
  return (
    <section class="changed-file" data-path={file.path} tabIndex={-1} aria-label={file.path}>
      <Near guess={40 + (open ? rows * rowHeight : 0)} eager={eager}>
        {() => (
          <>
            <header>
              <button type="button" class="file-name" aria-expanded={open} onClick={() => setOpen(!open)}>
                <Icon of={ChevronRight} size={14} />
                <span>{visible(file.from ? `${file.from} → ${file.path}` : file.path)}</span>
              </button>
              <Badges file={file} />
              <Counts {...file} />
              <span class="file-actions" key={file.version}>
                {file.state === "partly undone" && <Button look="quiet" icon={Redo2} label={t("redoFile")} onClick={act(true)} />}
                <Button key="own" look="quiet" icon={redo ? Redo2 : Undo2} label={t(redo ? "redoFile" : "undoFile")} onClick={act(redo)} />
              </span>
            </header>
            {open && (file.deferred ? <Deferred {...props} wanted={wanted} onWanted={() => setWanted(true)} /> : <Content {...props} />)}
          </>
        )}
      </Near>
    </section>
  );
}
