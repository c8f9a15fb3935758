//go:build unix

package nofollow

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// Opening a FIFO must not wait, nor may a terminal become ours.
const always = unix.O_CLOEXEC | unix.O_NONBLOCK | unix.O_NOCTTY

// Open is os.OpenFile.
func Open(path string, flag int, perm fs.FileMode) (*os.File, error) {
	fd, err := open(path, flag, perm)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), path), nil
}

// Reader opens a file for a quick pass, with fewer system calls than Open.
func Reader(path string) (io.ReadCloser, error) {
	fd, err := open(path, unix.O_RDONLY, 0)
	if err != nil {
		return nil, err
	}
	return descriptor(fd), nil
}

type descriptor int

func (d descriptor) Close() error { return unix.Close(int(d)) }

func (d descriptor) Read(p []byte) (int, error) {
	n, err := retry(func() (int, error) { return unix.Read(int(d), p) })
	if n == 0 && len(p) > 0 {
		err = io.EOF
	}
	return max(n, 0), err
}

// Folder is an open folder. Work on many of its entries spares the kernel
// walking the whole path for each.
type Folder struct {
	path string
	fd   int
}

// OpenFolder needs the right to search the folder, and on macOS to read it.
func OpenFolder(path string) (*Folder, error) {
	fd, err := open(path, unix.O_DIRECTORY|searchOnly, 0)
	if err != nil {
		return nil, err
	}
	return &Folder{path, fd}, nil
}

// Close releases the folder.
func (f *Folder) Close() { unix.Close(f.fd) }

// Reader opens a file in the folder for a quick pass.
func (f *Folder) Reader(name string) (io.ReadCloser, error) {
	fd, err := retry(func() (int, error) { return unix.Openat(f.fd, name, unix.O_RDONLY|unix.O_NOFOLLOW|always, 0) })
	if err != nil {
		return nil, openError(filepath.Join(f.path, name), err)
	}
	return descriptor(fd), nil
}

// Move moves an entry to a folder. Unless replace is set, toName must be free.
func (f *Folder) Move(name string, to *Folder, toName string, replace bool) error {
	_, err := retry(func() (int, error) {
		if !replace {
			err := renameExclusive(f.fd, name, to.fd, toName)
			if !errors.Is(err, unix.EINVAL) && !errors.Is(err, errors.ErrUnsupported) {
				return 0, err
			}
			// Some network and FUSE file systems cannot do it in one step.
			if unix.Fstatat(to.fd, toName, new(unix.Stat_t), unix.AT_SYMLINK_NOFOLLOW) == nil {
				return 0, unix.EEXIST
			}
		}
		return 0, unix.Renameat(f.fd, name, to.fd, toName)
	})
	if err != nil {
		return &fs.PathError{Op: "move to", Path: filepath.Join(to.path, toName), Err: err}
	}
	return nil
}

// CrossesDevices reports whether Rename failed for being between two disks.
func CrossesDevices(err error) bool { return errors.Is(err, unix.EXDEV) }

// Remove deletes a file or a link.
func Remove(path string) error {
	return inParent("remove", path, func(dir int, name string) error { return unix.Unlinkat(dir, name, 0) })
}

// RemoveDir deletes an empty folder.
func RemoveDir(path string) error {
	return inParent("remove", path, func(dir int, name string) error { return unix.Unlinkat(dir, name, unix.AT_REMOVEDIR) })
}

// Mkdir is os.Mkdir.
func Mkdir(path string, perm fs.FileMode) error {
	return inParent("make folder", path, func(dir int, name string) error { return unix.Mkdirat(dir, name, uint32(perm.Perm())) })
}

// Symlink is os.Symlink.
func Symlink(target, path string) error {
	return inParent("make link", path, func(dir int, name string) error { return unix.Symlinkat(target, dir, name) })
}

func inParent(op, path string, do func(dir int, name string) error) error {
	dir, err := OpenFolder(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer dir.Close()
	if _, err = retry(func() (int, error) { return 0, do(dir.fd, filepath.Base(path)) }); err != nil {
		return &fs.PathError{Op: op, Path: path, Err: err}
	}
	return nil
}

func open(path string, flag int, perm fs.FileMode) (int, error) {
	fd, err := retry(func() (int, error) { return openDirect(path, flag, uint32(perm.Perm())) })
	if err != nil {
		return -1, openError(path, err)
	}
	return fd, nil
}

func openError(path string, err error) error {
	if errors.Is(err, unix.ELOOP) {
		return errLinkAppeared(path)
	}
	return &fs.PathError{Op: "open", Path: path, Err: err}
}

func retry(call func() (int, error)) (int, error) {
	for {
		if n, err := call(); !errors.Is(err, unix.EINTR) {
			return n, err
		}
	}
}
