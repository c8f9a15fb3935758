package connect

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/realpath"
	"github.com/deskrig/deskrig/internal/files"
)

// staleLock is the age at which Claude Code takes a lock for a dead process's.
const staleLock = 10 * time.Second

// lock waits for its turn at a lock folder. Without the lock, a client that has
// read the file and is about to save it would drop the entry again.
func lock(folder string) (unlock func()) {
	for began := time.Now(); time.Since(began) < staleLock; time.Sleep(10 * time.Millisecond) {
		err := os.Mkdir(folder, 0o700)
		if err == nil {
			return func() { _ = os.Remove(folder) }
		}
		if held, _ := os.Stat(folder); !errors.Is(err, fs.ErrExist) || held != nil && time.Since(held.ModTime()) > staleLock {
			break
		}
	}
	return func() {}
}

func (change *Change) write() error {
	path, err := realpath.Resolve(change.Path)
	switch {
	case err != nil:
	case change.erase:
		err = change.eraseMade(path)
	case change.old.missing:
		err = create(path, change.text, change.scope)
	default:
		err = files.Replace(path, change.old.unfold(change.text))
	}
	if fault.Is(err, fault.PermissionDenied) {
		return fault.New(fault.PermissionDenied, "%s cannot be written. Make it writable, or make the change that --dry-run shows by hand.", change.Path)
	}
	if err != nil {
		return fault.From(err)
	}
	return nil
}

// eraseMade removes a file that connecting made, and the folders made for it
// if they are empty: they would make the client look installed.
func (change *Change) eraseMade(path string) error {
	if err := os.Remove(path); err != nil {
		return err
	}
	record, _ := change.backups.origin()
	for folder := filepath.Dir(path); record.Made != "" && realpath.Within(record.Made, folder) && os.Remove(folder) == nil; {
		folder = filepath.Dir(folder)
	}
	return nil
}

func create(path, text string, scope Scope) error {
	// A client will put its keys into a user's file.
	fileMode, folderMode := fs.FileMode(0o600), fs.FileMode(0o700)
	if scope == Project {
		fileMode, folderMode = 0o666, 0o777
	}
	if err := os.MkdirAll(filepath.Dir(path), folderMode); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(text), fileMode)
}
