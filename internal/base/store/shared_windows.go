package store

import (
	"os"
	"path/filepath"
	"time"
)

// OpenShared opens a private file, which others may replace or remove meanwhile.
// Unlike os.OpenFile, a Root shares the right to delete.
func OpenShared(path string, flag int) (*os.File, error) {
	dir, err := os.OpenRoot(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return dir.OpenFile(filepath.Base(path), flag, 0o600)
}

// Rename puts a file in the place of another in its folder, also while OpenShared has
// that open. A reader or a virus scanner is waited for; no event says when it is done.
func Rename(from, to string) error {
	const longestPause = 512 * time.Millisecond
	for pause := time.Millisecond; ; pause *= 2 {
		err := os.Rename(from, to)
		if err == nil || os.IsNotExist(err) || pause > longestPause {
			return err
		}
		if renameOverOpenFile(from, to) == nil {
			return nil
		}
		time.Sleep(pause)
	}
}

// renameOverOpenFile uses POSIX semantics, which os.Rename's MoveFileEx lacks.
func renameOverOpenFile(from, to string) error {
	dir, err := os.OpenRoot(filepath.Dir(to))
	if err != nil {
		return err
	}
	defer dir.Close()
	return dir.Rename(filepath.Base(from), filepath.Base(to))
}
