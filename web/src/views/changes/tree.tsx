import { ChevronRight, FileDiff, FileMinus, FilePlus, FileSymlink, type IconNode } from "lucide";
import type { ReviewFile } from "../../daemon/tools.gen";
import { visible } from "../../ui/format";
import { Icon } from "../../ui/parts";
import { Counts } from "./file";
import { t } from "./words";

interface Folder {
  folders: Map<string, Folder>;
  files: ReviewFile[];
}

function treeOf(files: ReviewFile[]): Folder {
  const empty = (): Folder => ({ folders: new Map(), files: [] });
  const top = empty();
  for (const file of files) {
    let folder = top;
    for (const name of file.path.split("/").slice(0, -1)) {
      const inner = folder.folders.get(name) ?? empty();
      folder.folders.set(name, inner);
      folder = inner;
    }
    folder.files.push(file);
  }
  return top;
}

const filesIn = ({ folders, files }: Folder): ReviewFile[] => [...[...folders.values()].flatMap(filesIn), ...files];

/** Puts files in the tree's order: each folder's folders, then its files. */
export const inTreeOrder = (files: ReviewFile[]) => filesIn(treeOf(files));

export const total = (files: ReviewFile[]) => ({
  added: files.reduce((sum, file) => sum + file.added, 0),
  removed: files.reduce((sum, file) => sum + file.removed, 0),
});

const icons: Record<string, IconNode> = { added: FilePlus, deleted: FileMinus, renamed: FileSymlink };

/** A folder that holds only another is shown as one with it. */
function joined(name: string, folder: Folder): [string, Folder] {
  const [only] = folder.folders;
  return only && folder.folders.size === 1 && folder.files.length === 0 ? joined(`${name}/${only[0]}`, only[1]) : [name, folder];
}

function branch({ folders, files }: Folder, onChoose: (path: string) => void) {
  const inner = [...folders].map((each) => joined(...each));
  return (
    <ul>
      {inner.map(([name, folder]) => (
        <li key={`${name}/`}>
          <details open>
            <summary class="entry">
              <Icon of={ChevronRight} size={14} />
              <span class="clip spacer">{visible(name)}</span>
              <Counts {...total(filesIn(folder))} />
            </summary>
            {branch(folder, onChoose)}
          </details>
        </li>
      ))}
      {files.map((file) => (
        <li key={file.path}>
          <button
            type="button"
            class="entry"
            data-status={file.status}
            data-state={file.state}
            title={`${t.or(file.status)}: ${file.path}`}
            onClick={() => onChoose(file.path)}
          >
            <Icon of={icons[file.status] ?? FileDiff} size={14} />
            <span class="clip spacer">{visible(file.path.split("/").at(-1) ?? "")}</span>
            <Counts {...file} />
          </button>
        </li>
      ))}
    </ul>
  );
}

export const FileTree = ({ files, onChoose }: { files: ReviewFile[]; onChoose(path: string): void }) => (
  <nav class="file-tree">{branch(treeOf(files), onChoose)}</nav>
);
