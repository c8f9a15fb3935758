package files

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"github.com/cespare/xxhash/v2"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/nofollow"
)

// errInPlace says that no new file can stand in for this one: it has hard
// links, an owner or attributes that we cannot give, a folder that is closed to
// us, or is a mount point.
var errInPlace = errors.New("the file must be written in place")

// A target is an open file whose content is being replaced.
type target struct {
	path string
	file *os.File

	// info is the file as we last saw or left it.
	info       fs.FileInfo
	old, fresh []byte

	inPlace, swapped bool
}

func openTarget(path string) (*target, error) {
	file, info, err := openRegular(path, os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	return &target{path: path, file: file, info: info, inPlace: identityOf(info).links != 1}, nil
}

// Replace sets the content of the file at a real path, or creates it. An
// existing file keeps its mode, owner and links. Nothing is kept for undo.
func Replace(path string, data []byte) error {
	t, err := openTarget(path)
	if absent(err) {
		return createFile(path, data)
	} else if err != nil {
		return err
	}
	defer t.file.Close()
	return t.replace(data)
}

func (t *target) replace(data []byte) error {
	if err := t.swap(bytes.NewReader(data)); !errors.Is(err, errInPlace) {
		return err
	}
	return t.overwrite(0, bytes.NewReader(data), int64(len(data)))
}

// swap puts a new file in the old one's place in one step, so that no reader
// and no crash sees a part of it.
func (t *target) swap(content io.Reader) error {
	if err := t.stage(content); err != nil {
		return err
	}
	return t.switchOver()
}

// stage writes the file that is to stand in for this one.
func (t *target) stage(content io.Reader) error {
	if t.inPlace {
		return errInPlace
	}
	// A rename would get past a mode that the person set to protect the file.
	if err := checkWritable(t.path); err != nil {
		return err
	}
	return t.note(writeBeside(t.path, 0o600, content, func(file *os.File) error {
		if err := t.standIn(file); err != nil {
			return err
		}
		return settle(file)
	}))
}

// standIn gives a new file all that this one has besides its content.
func (t *target) standIn(file *os.File) error {
	if hasFixedAccessList(t.file) || hasFixedAccessList(file) || copyAttributes(t.file, t.info, file) != nil {
		return errInPlace
	}
	return nil
}

func (t *target) switchOver() error {
	now, err := os.Lstat(t.path)
	if err == nil {
		err = checkUnchanged(t.path, t.info, now)
	}
	if err != nil {
		_ = nofollow.Remove(tempFor(t.path))
		return err
	}
	if err := putInPlace(t.path, true); err != nil {
		return t.note(err)
	}
	t.swapped = true
	// The file is written, even if another program has taken it away at once.
	if now, err = os.Lstat(t.path); err == nil {
		t.info = now
	}
	return nil
}

// note remembers a refusal that writing in place gets around.
func (t *target) note(err error) error {
	t.inPlace = errors.Is(err, errInPlace) || refusesSwap(err)
	if t.inPlace {
		return errInPlace
	}
	return err
}

func checkUnchanged(path string, then, now fs.FileInfo) error {
	if stamp(then, true) != stamp(now, true) {
		return errChangedJustNow(path)
	}
	return nil
}

func errChangedJustNow(path string) error {
	return fault.New(fault.Conflict, "Another program changed %s just now, so it was left alone. Read it again.", path)
}

func createFile(path string, data []byte) error {
	if err := writeBeside(path, 0o666, bytes.NewReader(data), settle); err != nil {
		return err
	}
	return putInPlace(path, false)
}

// writeBeside writes path's temporary file, or else leaves none.
func writeBeside(path string, perm fs.FileMode, content io.Reader, finish func(*os.File) error) error {
	return writeTemp(tempFor(path), path, perm, content, finish)
}

// writeTemp names path in its errors.
func writeTemp(temp, path string, perm fs.FileMode, content io.Reader, finish func(*os.File) error) error {
	const flags = os.O_WRONLY | os.O_CREATE | os.O_EXCL
	file, err := nofollow.Open(temp, flags, perm)
	if errors.Is(err, fs.ErrExist) && removeTree(temp) == nil {
		file, err = nofollow.Open(temp, flags, perm)
	}
	if err == nil {
		if _, err = io.Copy(file, content); err == nil {
			err = finish(file)
		}
		if err = cmp.Or(err, file.Close()); err != nil {
			_ = nofollow.Remove(temp)
		}
	}
	return naming(path, temp, err)
}

// naming has an error about a temporary name tell of the path that it stands for.
func naming(path, temp string, err error) error {
	if failed, ok := errors.AsType[*fs.PathError](err); ok && failed.Path == temp {
		failed.Path = path
	}
	return err
}

// putInPlace gives path's temporary file that name, or else removes it.
func putInPlace(path string, replace bool) error {
	temp := tempFor(path)
	err := nofollow.Rename(temp, path, replace)
	if err != nil {
		_ = nofollow.Remove(temp)
	}
	return err
}

// tempFor is the same each time, so the next write clears what a crash left.
func tempFor(path string) string {
	dir, name := filepath.Split(path)
	return dir + ".deskrig-" + strconv.FormatUint(xxhash.Sum64String(name), 16) + ".tmp"
}

// overwrite makes content all that the file holds from an offset on. The part
// that needs new space goes first, so a full disk strikes before any old byte
// is lost.
func (t *target) overwrite(at int64, content io.ReaderAt, length int64) error {
	path, info := t.path, t.info
	file, now, err := openRegular(path, os.O_WRONLY)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := checkUnchanged(path, info, now); err != nil {
		return err
	}
	write := func(from, to int64) error {
		_, err := io.Copy(io.NewOffsetWriter(file, at+from), io.NewSectionReader(content, from, to-from))
		return err
	}
	within := max(0, min(length, info.Size()-at))
	if err := write(within, length); err != nil {
		if file.Truncate(info.Size()) != nil {
			return halfDone{err}
		}
		return err
	}
	if err = write(0, within); err == nil {
		err = file.Truncate(at + length)
	}
	if err != nil {
		return halfDone{err}
	}
	if info.Mode()&(fs.ModeSetuid|fs.ModeSetgid) != 0 {
		// Writing clears these bits, and only the owner may set them again.
		_ = file.Chmod(info.Mode())
	}
	if now, err = file.Stat(); err == nil {
		t.info = now
	}
	return nil
}
