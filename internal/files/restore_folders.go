package files

import (
	"os"
	"path/filepath"

	"github.com/deskrig/deskrig/internal/base/nofollow"
	"github.com/deskrig/deskrig/internal/history"
)

// A folder that comes back is built under a temporary name, with all that it holds, and
// then renamed once.

func isNewFolder(e history.Entry) bool {
	return e.After.Kind == history.Folder && e.Before.Kind != history.Folder
}

func tempForFolder(path string) string { return tempFor(path) + ".folder" }

// inNewFolder returns where a path is built, if its folder comes back too.
func (r *restoration) inNewFolder(path string) (built string, isInOne bool) {
	folder, isInOne := r.newFolders[filepath.Dir(path)]
	return filepath.Join(folder, filepath.Base(path)), isInOne
}

// stageFolders relies on a folder's entry coming before those in it.
func (r *restoration) stageFolders() error {
	r.removeStagedFolders() // of a run that crashed
	for _, e := range r.due {
		if !isNewFolder(e) {
			continue
		}
		built, isInner := r.inNewFolder(e.Path)
		if !isInner {
			built = tempForFolder(e.Path)
		}
		if err := nofollow.Mkdir(built, 0o700); err != nil {
			return naming(e.Path, built, err)
		}
		_ = os.Lchown(built, int(e.After.UID), int(e.After.GID)) // only root may
		r.newFolders[e.Path] = built
	}
	return nil
}

func (r *restoration) putFoldersInPlace() error {
	for _, e := range r.due {
		if _, isInner := r.inNewFolder(e.Path); isInner || !isNewFolder(e) {
			continue
		}
		if err := nofollow.Rename(r.newFolders[e.Path], e.Path, false); err != nil {
			return err
		}
	}
	return nil
}

func (r *restoration) removeStagedFolders() {
	for _, e := range r.all {
		if isNewFolder(e) {
			_ = removeTree(tempForFolder(e.Path)) // mostly there is none
		}
	}
}
