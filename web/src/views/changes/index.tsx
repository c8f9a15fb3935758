import "./changes.css";
import "./lines.css";
import { ChevronRight, FileDiff } from "lucide";
import { useEffect, useMemo, useState } from "preact/hooks";
import type { View } from "../../shell/view";
import { Empty, Icon } from "../../ui/parts";
import { compact } from "../../ui/prefs";
import { ChangeList } from "./list";
import { followDiff, goToFile, Review } from "./review";
import { hasSubject, keyOf, target } from "./route";
import { FileTree } from "./tree";
import { hasNoProject, history, project, turns, worktrees } from "./turns";
import { fileCount, t } from "./words";

/** With nothing chosen, chooses the latest. The view then stays with that, whatever agents do next. */
function useFirstChoice(): void {
  const dir = project.value;
  const latest = turns.value.find((turn) => turn.latest.action !== "undo")?.id;
  const known = worktrees.data.value;
  const worktree = known?.dir === dir && history.data.value?.dir === dir ? known.all[0]?.name : undefined;
  const isChosen = hasSubject(target.value);
  useEffect(() => {
    if (!isChosen && (latest || worktree)) target.value = latest ? { dir, undo_id: latest } : { dir, worktree };
  }, [isChosen, dir, latest, worktree]);
}

function Body() {
  useFirstChoice();
  const shown = target.value;
  const diff = useMemo(() => (hasSubject(shown) ? followDiff(shown) : undefined), [keyOf(shown)]);
  const files = diff?.data.value?.files ?? [];

  // A small window has room for one of the two lists, and only while the person chooses.
  const [unfolded, setUnfolded] = useState<"history" | "files">();
  const isOpen = (list: typeof unfolded) => !compact.value || unfolded === list;
  const heading = (list: typeof unfolded, text: string) =>
    compact.value ? (
      <button type="button" class="list-heading" aria-expanded={isOpen(list)} onClick={() => setUnfolded(isOpen(list) ? undefined : list)}>
        <Icon of={ChevronRight} size={14} />
        {text}
      </button>
    ) : (
      <h2 class="list-heading">{text}</h2>
    );
  function chooseFile(path: string): void {
    setUnfolded(undefined);
    goToFile(path);
  }

  const nothing = <Empty icon={FileDiff} title={t("none")} text={t("noneText")} />;
  if (hasNoProject.value) return nothing;
  return (
    <div class="changes">
      <aside>
        {heading("history", t("history"))}
        {isOpen("history") && <ChangeList onChoose={() => setUnfolded(undefined)} />}
        {files.length > 0 && heading("files", fileCount(files.length))}
        {files.length > 0 && isOpen("files") && <FileTree files={files} onChoose={chooseFile} />}
      </aside>
      {diff ? <Review key={keyOf(shown)} target={shown} from={diff} /> : history.data.value?.dir && nothing}
    </div>
  );
}

export const changes: View = { id: "changes", icon: FileDiff, title: () => t("title"), Body };
