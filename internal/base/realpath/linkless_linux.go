package realpath

import (
	"errors"

	"golang.org/x/sys/unix"
)

// linkless asks the kernel about a whole clean path at once, where following it
// takes a call for each name. A name that is missing has no link below it.
func linkless(path string) bool {
	fd, err := unix.Openat2(unix.AT_FDCWD, path, &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
	if err == nil {
		unix.Close(fd)
	}
	return err == nil || errors.Is(err, unix.ENOENT)
}
