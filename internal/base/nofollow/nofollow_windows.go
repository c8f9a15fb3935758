package nofollow

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/windows"

	"github.com/deskrig/deskrig/internal/base/realpath"
)

// Open is os.OpenFile. The flag must not truncate: that would precede the check.
func Open(path string, flag int, perm fs.FileMode) (file *os.File, err error) {
	if flag&os.O_CREATE == 0 {
		return openChecked(path, flag, perm)
	}
	err = inParent(path, func() error {
		file, err = openChecked(path, flag, perm)
		return err
	})
	return file, err
}

func openChecked(path string, flag int, perm fs.FileMode) (*os.File, error) {
	file, err := os.OpenFile(path, flag, perm)
	if err != nil {
		return nil, err
	}
	return checked(file, path)
}

func checked(file *os.File, path string) (*os.File, error) {
	// Some virtual drives cannot name a handle; they have no links either.
	if real, ok := realpath.Of(windows.Handle(file.Fd())); ok && realpath.Key(real) != realpath.Key(path) {
		file.Close()
		return nil, errLinkAppeared(path)
	}
	return file, nil
}

// attributesOf costs no system call: they came with the listing.
func attributesOf(entry fs.DirEntry) uint32 {
	info, err := entry.Info()
	if err != nil {
		return 0
	}
	return info.Sys().(*syscall.Win32FileAttributeData).FileAttributes
}

// Reader opens a file for a quick pass. Its owner can rename or delete it meanwhile,
// which os.Open would make fail.
func Reader(path string) (io.ReadCloser, error) {
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	const share = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE
	const flags = windows.FILE_FLAG_BACKUP_SEMANTICS
	handle, err := windows.CreateFile(name, windows.GENERIC_READ, share, nil, windows.OPEN_EXISTING, flags, 0)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	return checked(os.NewFile(uintptr(handle), path), path)
}

// Folder is held open without sharing the right to delete it, so that neither it
// nor any above it can be swapped for a link meanwhile.
type Folder struct{ file *os.File }

// OpenFolder needs the right to read the folder.
func OpenFolder(path string) (*Folder, error) {
	file, err := openChecked(path, os.O_RDONLY, 0)
	if err != nil {
		return nil, err
	}
	return &Folder{file}, nil
}

// Close releases the folder.
func (f *Folder) Close() { f.file.Close() }

// Reader opens a file in the folder for a quick pass.
func (f *Folder) Reader(name string) (io.ReadCloser, error) {
	return Reader(filepath.Join(f.file.Name(), name))
}

// Move moves an entry to a folder. Unless replace is set, toName must be free.
func (f *Folder) Move(name string, to *Folder, toName string, replace bool) error {
	path := filepath.Join(to.file.Name(), toName)
	if _, err := os.Lstat(path); err == nil && !replace {
		return &fs.PathError{Op: "move to", Path: path, Err: fs.ErrExist}
	}
	return os.Rename(filepath.Join(f.file.Name(), name), path)
}

// CrossesDevices reports whether Rename failed for being between two disks.
func CrossesDevices(err error) bool { return errors.Is(err, windows.ERROR_NOT_SAME_DEVICE) }

// Remove deletes a file or a link.
func Remove(path string) error { return inParent(path, func() error { return os.Remove(path) }) }

// RemoveDir deletes an empty folder.
func RemoveDir(path string) error { return Remove(path) }

// Mkdir is os.Mkdir.
func Mkdir(path string, perm fs.FileMode) error {
	return inParent(path, func() error { return os.Mkdir(path, perm) })
}

// Symlink is os.Symlink.
func Symlink(target, path string) error {
	return inParent(path, func() error { return os.Symlink(target, path) })
}

func inParent(path string, do func() error) error {
	dir, err := OpenFolder(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer dir.Close()
	return do()
}
