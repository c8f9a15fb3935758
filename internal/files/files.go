// Package files reads, lists, changes and restores files without mangling them.
// Every path that it takes is real, and is opened without following a link. It
// knows nothing of tools or policy.
//
// A change goes: lock the path, work out the new state, record both states in
// history, make it, mark it done. A crash at any point leaves either the old
// state or a record from which Undo restores it.
package files

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"

	"github.com/cespare/xxhash/v2"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/nofollow"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/history"
)

const (
	// MaxContent bounds the text of one write, and MaxEditable the size of a
	// file that is held in memory to be changed.
	MaxContent  = 10 << 20
	MaxEditable = 64 << 20
)

// Editor makes changes, one at a time for each path, and records them.
type Editor struct {
	history *history.History
	locks   pathLocks
	stripes [stripes]stripe
	retired retired
	plans   plans

	largeEdits sync.Mutex
}

// NewEditor returns an editor that records in history.
func NewEditor(history *history.History) *Editor {
	e := &Editor{history: history}
	for i := range e.stripes {
		e.stripes[i].file.Path = history.Path("locks", strconv.Itoa(i))
	}
	return e
}

// Close releases the files that are open but not in use.
func (e *Editor) Close() {
	e.retired.close()
	for i := range e.stripes {
		if s := &e.stripes[i]; s.mu.TryLock() {
			s.file.Close()
			s.mu.Unlock()
		}
	}
}

// CanKeep reports whether so many bytes can be kept for undo.
func (e *Editor) CanKeep(size int64) bool { return size <= e.history.Limits().Change }

// Version returns a short text that changes whenever the file does.
func Version(info fs.FileInfo) string { return fmt.Sprintf("%012x", stamp(info, true)>>16) }

func stamp(info fs.FileInfo, withChangeTime bool) uint64 {
	id := identityOf(info)
	if !withChangeTime {
		id.changed = 0
	}
	var facts [32]byte
	for i, n := range [...]int64{info.Size(), info.ModTime().UnixNano(), int64(id.inode), id.changed} {
		binary.LittleEndian.PutUint64(facts[8*i:], uint64(n))
	}
	return xxhash.Sum64(facts[:])
}

// identity is what only some systems tell of a file; the others leave it zero.
type identity struct {
	inode, links uint64
	changed      int64
	uid, gid     int
}

// openRegular looks before it opens, since opening a device can set it going.
func openRegular(path string, flag int) (*os.File, fs.FileInfo, error) {
	info, err := nofollow.Stat(path)
	if err != nil {
		return nil, nil, err
	}
	if err := wantRegular(path, info); err != nil {
		return nil, nil, err
	}
	file, err := nofollow.Open(path, flag, 0)
	if err != nil {
		return nil, nil, err
	}
	if info, err = file.Stat(); err == nil {
		err = wantRegular(path, info)
	}
	if err != nil {
		file.Close()
		return nil, nil, err
	}
	return file, info, nil
}

func wantRegular(path string, info fs.FileInfo) error {
	switch {
	case info.IsDir():
		return fault.New(fault.IsDirectory, "%s is a folder. Name a file in it; dir_list shows them.", path)
	case info.Mode()&^(fs.ModeSymlink|fs.ModeIrregular)&fs.ModeType != 0:
		return fault.New(fault.InvalidArgument, "%s is a %s, not a regular file. Use a command for it.", path, Kind(info.Mode()))
	}
	return nil
}

// Kind names a type of file.
func Kind(mode fs.FileMode) string {
	switch {
	case mode.IsDir():
		return "folder"
	case mode&fs.ModeSymlink != 0:
		return "link"
	case mode&fs.ModeNamedPipe != 0:
		return "FIFO"
	case mode&fs.ModeSocket != 0:
		return "socket"
	case mode&fs.ModeDevice != 0:
		return "device"
	}
	return "file"
}

// readRange returns the bytes from start to end, or to the end of the file.
func readRange(file io.ReaderAt, start, end int64) ([]byte, error) {
	return readInto(make([]byte, max(0, end-start)), file, start)
}

func readInto(data []byte, file io.ReaderAt, start int64) ([]byte, error) {
	n, err := file.ReadAt(data, start)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return data[:n], err
}

// missingParents returns each folder that path lacks, outermost first.
func missingParents(path string) ([]string, error) {
	var missing []string
	for dir := filepath.Dir(path); ; dir = filepath.Dir(dir) {
		info, err := os.Lstat(dir)
		switch {
		case err == nil && info.Mode().IsRegular():
			return nil, fault.New(fault.InvalidArgument, "%s is a file, so nothing can be inside it. Choose another path.", dir)
		case !absent(err) || dir == filepath.Dir(dir):
			slices.Reverse(missing)
			return missing, err
		}
		missing = append(missing, dir)
	}
}

// withParents makes the folders for a new entry, and removes them if add fails.
func withParents(parents []string, umask spawn.Umask, add func() error) (err error) {
	for _, dir := range parents {
		if err := makeFolder(dir, umask); errors.Is(err, fs.ErrExist) {
			continue
		} else if err != nil {
			return err
		}
		defer func() {
			if err != nil {
				_ = nofollow.RemoveDir(dir)
			}
		}()
	}
	return add()
}

func makeFolder(path string, umask spawn.Umask) error {
	err := nofollow.Mkdir(path, umask.Narrow(0o777))
	if err != nil || !umask.IsLaxer() {
		return err
	}
	folder, err := nofollow.Open(path, os.O_RDONLY, 0)
	if err != nil {
		return err
	}
	umask.Widen(folder, 0o777)
	return folder.Close()
}

// MakeDir makes a folder and those above it, and reports whether it is new.
func MakeDir(path string, umask spawn.Umask) (bool, error) {
	if info, err := os.Lstat(path); err == nil {
		if !info.IsDir() {
			return false, fault.New(fault.AlreadyExists, "%s exists and is a %s. Choose another name.", path, Kind(info.Mode()))
		}
		return false, nil
	}
	parents, err := missingParents(path)
	if err != nil {
		return false, err
	}
	return true, withParents(append(parents, path), umask, func() error { return nil })
}
