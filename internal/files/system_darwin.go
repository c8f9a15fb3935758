package files

import (
	"context"
	"os"
	"strconv"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/realpath"
	"github.com/deskrig/deskrig/internal/base/spawn"
)

func changeTime(stat *syscall.Stat_t) int64 { return stat.Ctimespec.Nano() }

// settle sees to it that a file's data reaches the disk before its new name
// does. A barrier orders them without waiting for the drive's cache.
func settle(file *os.File) error {
	if _, err := unix.FcntlInt(file.Fd(), unix.F_BARRIERFSYNC, 0); err == nil {
		return nil
	}
	return file.Sync()
}

// openFiles maps each file that a process we may inspect has open, or is
// running, to that process.
func openFiles(ctx context.Context, env spawn.Env, onlyWritten bool) (map[string]string, error) {
	// lsof fails if it could not see some process, and lists the others.
	// In any locale but a UTF-8 one it spells other letters as escapes.
	out, err := env.With("LC_ALL", "en_US.UTF-8").Command(ctx, "/usr/sbin/lsof", "-Fpan", "-nPw", "-p", "^"+strconv.Itoa(os.Getpid())).Output()
	if len(out) == 0 && err != nil {
		return nil, fault.New(fault.Unavailable, "lsof cannot tell which files are in use (%w), so nothing was changed. Try again.", err)
	}
	open := map[string]string{}
	var pid, access string
	for line := range strings.SplitSeq(string(out), "\n") {
		if rest, ok := strings.CutPrefix(line, "p"); ok {
			pid = rest
		} else if rest, ok := strings.CutPrefix(line, "a"); ok {
			access = rest // r, w, u for both, or a space
		} else if path, ok := strings.CutPrefix(line, "n/"); ok && (!onlyWritten || access == "w" || access == "u") {
			open[realpath.Key("/"+path)] = pid
		}
	}
	return open, nil
}

func mayBeOpen(string) bool { return true }

// dropInherited has nothing to do: an access list is no attribute here.
func dropInherited(*os.File) {}

// hasFixedAccessList reports an access list that copyAttributes can neither give
// nor take away. A volume that has none may refuse the question.
func hasFixedAccessList(file *os.File) bool {
	const bitMapCount = 5
	want := unix.Attrlist{Bitmapcount: bitMapCount, Commonattr: unix.ATTR_CMN_EXTENDED_SECURITY}
	// The list itself would follow, and getattrlist(2) cuts what does not fit.
	var reply struct{ size, listOffset, listSize uint32 }
	//nolint:staticcheck // x/sys has no wrapper for this call
	_, _, errno := unix.Syscall6(unix.SYS_FGETATTRLIST, file.Fd(), uintptr(unsafe.Pointer(&want)), uintptr(unsafe.Pointer(&reply)), unsafe.Sizeof(reply), 0, 0)
	return errno == 0 && reply.listSize > 0
}
