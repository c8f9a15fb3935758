//go:build unix

package files

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

func identityOf(info fs.FileInfo) identity {
	stat := info.Sys().(*syscall.Stat_t)
	//nolint:unconvert // the width of Nlink differs between systems
	return identity{inode: stat.Ino, links: uint64(stat.Nlink), changed: changeTime(stat), uid: int(stat.Uid), gid: int(stat.Gid)}
}

func checkWritable(path string) error {
	if err := unix.Faccessat(unix.AT_FDCWD, path, unix.W_OK, unix.AT_EACCESS); err != nil {
		return &fs.PathError{Op: "write", Path: path, Err: err}
	}
	return nil
}

// refusesSwap tells a folder that is closed to us, and a file that is mounted.
func refusesSwap(err error) bool {
	return errors.Is(err, fs.ErrPermission) || errors.Is(err, unix.EBUSY) || errors.Is(err, unix.EROFS)
}

// copyAttributes gives a file the owner, extended attributes and mode of
// another. On Linux the attributes include its access list and security label.
func copyAttributes(from *os.File, info fs.FileInfo, to *os.File) error {
	made, err := to.Stat()
	if err != nil {
		return err
	}
	if want, have := identityOf(info), identityOf(made); want.uid != have.uid || want.gid != have.gid {
		if err := to.Chown(want.uid, want.gid); err != nil {
			return err
		}
	}
	dropInherited(to)
	names, err := sized(func(buffer []byte) (int, error) { return unix.Flistxattr(int(from.Fd()), buffer) })
	if err != nil && !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	for name := range strings.FieldsFuncSeq(string(names), func(r rune) bool { return r == 0 }) {
		value, err := sized(func(buffer []byte) (int, error) { return unix.Fgetxattr(int(from.Fd()), name, buffer) })
		if err == nil {
			err = unix.Fsetxattr(int(to.Fd()), name, value, 0)
		}
		if err != nil {
			return err
		}
	}
	return to.Chmod(info.Mode())
}

// sized makes a call that tells the size it needs when it is given no buffer.
func sized(call func([]byte) (int, error)) ([]byte, error) {
	n, err := call(nil)
	if err != nil || n == 0 {
		return nil, err
	}
	buffer := make([]byte, n)
	n, err = call(buffer)
	return buffer[:max(n, 0)], err
}
