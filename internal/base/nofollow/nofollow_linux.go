package nofollow

import (
	"errors"
	"strings"

	"golang.org/x/sys/unix"
)

const searchOnly = unix.O_PATH

func openDirect(path string, flag int, perm uint32) (int, error) {
	// openat2 refuses flags and a mode that it would not use.
	how := unix.OpenHow{Flags: uint64(flag | unix.O_CLOEXEC), Resolve: unix.RESOLVE_NO_SYMLINKS}
	if flag&unix.O_PATH == 0 {
		how.Flags |= always
	}
	if flag&unix.O_EXCL != 0 {
		// A new file is no FIFO, and with this flag os.NewFile would try to poll it.
		how.Flags &^= unix.O_NONBLOCK
	}
	if flag&unix.O_CREAT != 0 {
		how.Mode = uint64(perm)
	}
	fd, err := unix.Openat2(unix.AT_FDCWD, path, &how)
	if errors.Is(err, unix.ENOSYS) || errors.Is(err, unix.EPERM) {
		return openByNames(path, int(how.Flags), perm)
	}
	return fd, err
}

// openByNames is for kernels before 5.6, and containers that forbid openat2.
func openByNames(path string, flag int, perm uint32) (int, error) {
	dir, name := unix.AT_FDCWD, "/"
	for next := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '/' }) {
		fd, err := unix.Openat(dir, name, unix.O_PATH|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
		if err != nil {
			return -1, err
		}
		defer unix.Close(fd)
		dir, name = fd, next
	}
	return unix.Openat(dir, name, flag|unix.O_NOFOLLOW, perm)
}

func renameExclusive(fromDir int, from string, toDir int, to string) error {
	return unix.Renameat2(fromDir, from, toDir, to, unix.RENAME_NOREPLACE)
}
