package connect

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"github.com/deskrig/deskrig/internal/base/realpath"
	"github.com/deskrig/deskrig/internal/base/splice"
	"github.com/deskrig/deskrig/internal/base/store"
)

const originVersion = 1

// backups is the folder with the copies of one config file: the last from
// before each kind of change. It is in Deskrig's private home, because configs
// hold keys and a copy beside a project's file would get committed.
type backups struct{ folder, extension string }

// origin records how things stood before the entry was added.
type origin struct {
	store.Header
	Path string `json:"path"`
	// Made is the topmost of the file and its folders that did not exist.
	Made string `json:"made,omitempty"`
}

func backupsOf(p Place, c Client, subject Subject, path string) backups {
	name := c.Name
	if subject != TheEntry { // one file may hold both
		name += "-hooks"
	}
	sum := sha256.Sum256([]byte(path))
	return backups{
		folder:    filepath.Join(p.folder("DESKRIG_HOME", ".deskrig"), "backups", fmt.Sprintf("%s-%x", name, sum[:4])),
		extension: filepath.Ext(path),
	}
}

func (b backups) copyBefore(action Action) string {
	return filepath.Join(b.folder, "before-"+string(action)+b.extension)
}

// keep saves a file that is about to change, and returns the copy's path.
func (b backups) keep(f *file, action Action) (string, error) {
	if err := os.MkdirAll(b.folder, 0o700); err != nil {
		return "", err
	}
	if action == Added {
		record := origin{Path: f.path}
		for path, _ := realpath.Resolve(f.path); f.missing && !exists(path) && path != record.Made; path = filepath.Dir(path) {
			record.Made = path
		}
		if err := b.originFile().Write(&record); err != nil {
			return "", err
		}
	}
	if f.missing {
		return "", nil
	}
	return b.copyBefore(action), os.WriteFile(b.copyBefore(action), f.unfold(f.text), 0o600)
}

func (b backups) originFile() store.File {
	return store.File{Path: filepath.Join(b.folder, "origin.json"), Version: originVersion}
}

func (b backups) origin() (record origin, ok bool) {
	ok, _ = b.originFile().Read(&record) // without it, only the entry is taken out
	return record, ok
}

// original returns the file as it was before the entry was added, if known.
func (b backups) original(format splice.Format, key string) *file {
	record, ok := b.origin()
	if !ok {
		return nil
	}
	if record.Made != "" {
		empty, _ := splice.Parse(format, "")
		return &file{missing: true, doc: empty}
	}
	if f, err := load(b.copyBefore(Added), format, key); err == nil && !f.missing {
		return f
	}
	return nil
}
