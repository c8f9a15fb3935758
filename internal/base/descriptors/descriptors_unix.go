//go:build unix

package descriptors

import (
	"errors"
	"math"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// KeepFromChildren keeps what this process inherited, beyond its standard streams, from
// the programs that it starts. One that lives on would hold a caller's lock or pipe.
func KeepFromChildren() {
	const firstAfterStandard = 3
	if closeOnExecFrom(firstAfterStandard) {
		return
	}
	names, _ := list()
	for _, name := range names {
		if fd, _ := strconv.Atoi(name); fd >= firstAfterStandard {
			unix.CloseOnExec(fd)
		}
	}
}

// FewerLeft reports whether this process can open fewer than n more files.
func FewerLeft(n int) bool {
	var limits unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_NOFILE, &limits) != nil {
		return false
	}
	limit := int(min(limits.Cur, math.MaxInt32))
	// The lowest free number is always taken first, so while a high one is free there is
	// no need to count. If it is only a gap, one of the next files fills it.
	if high := limit - 2*n; high > 0 {
		if _, err := unix.FcntlInt(uintptr(high), unix.F_GETFD, 0); err != nil {
			return false
		}
	}
	open, err := list()
	return errors.Is(err, unix.EMFILE) || limit-len(open) < n
}

func list() ([]string, error) {
	dir, err := os.Open("/dev/fd")
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return dir.Readdirnames(0)
}
