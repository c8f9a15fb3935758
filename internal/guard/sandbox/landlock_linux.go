package sandbox

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"

	"github.com/deskrig/deskrig/internal/base/realpath"
)

// The Landlock versions that can allow a move between folders, stop truncating
// a file, and stop connecting to a socket.
const (
	referABI    = 2
	truncateABI = 3
	socketABI   = 9
)

const (
	writeFile = ll.AccessFSWriteFile | ll.AccessFSTruncate
	writeDir  = writeFile | ll.AccessFSRemoveDir | ll.AccessFSRemoveFile | ll.AccessFSMakeDir | ll.AccessFSMakeReg |
		ll.AccessFSMakeSock | ll.AccessFSMakeFifo | ll.AccessFSMakeSym | ll.AccessFSRefer
	fileRights = writeFile | ll.AccessFSReadFile | ll.AccessFSResolveUnix
	makeDevice = ll.AccessFSMakeChar | ll.AccessFSMakeBlock
)

// restrict confines the calling thread.
func restrict(rules *order, protected []string) (err error) {
	set := ruleset{handled: writeDir | makeDevice | ll.AccessFSReadFile | ll.AccessFSResolveUnix}
	for abi, right := range map[int]uint64{referABI: ll.AccessFSRefer, truncateABI: ll.AccessFSTruncate, socketABI: ll.AccessFSResolveUnix} {
		if rules.ABI < abi {
			set.handled &^= right
		}
	}
	if set.fd, err = ll.LandlockCreateRuleset(&ll.RulesetAttr{HandledAccessFS: set.handled}, 0); err != nil {
		return err
	}
	set.allow(ll.AccessFSReadFile, []string{rules.Hidden}, "/")
	for _, dir := range append(rules.Writable, "/dev/shm") {
		except := protected
		if realpath.Within(dir, rules.Fenced) {
			except = append(slices.Clip(except), rules.Fenced)
		}
		set.allow(writeDir, except, dir)
	}
	set.allow(writeDir|ll.AccessFSReadFile, nil, rules.Own...)
	set.allow(writeFile, nil, "/dev/null", "/dev/zero", "/dev/full", "/dev/tty", "/dev/ptmx", "/dev/pts")
	set.allow(ll.AccessFSResolveUnix, append(rules.Sockets, rules.Hidden), "/")
	err = errors.Join(set.err, unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), ll.LandlockRestrictSelf(set.fd, 0))
	if err == nil && rules.ABI < truncateABI {
		err = forbidTruncating()
	}
	return err
}

type ruleset struct {
	fd      int
	handled uint64
	err     error
}

// allow grants rights to paths, but not to the exceptions.
func (r *ruleset) allow(rights uint64, except []string, paths ...string) {
	for _, path := range paths {
		if info, err := os.Lstat(path); err == nil && rights&r.handled != 0 {
			r.visit(rights&r.handled, except, unix.AT_FDCWD, path, path, info.Mode())
		}
	}
}

// visit takes the entry of an open folder. Landlock can only add rights to a
// whole tree, so a folder above an exception gets none itself, and each of its
// other entries gets them instead.
func (r *ruleset) visit(rights uint64, except []string, parent int, name, path string, kind os.FileMode) {
	switch {
	case kind&os.ModeSymlink != 0: // its target has the rights of where it lies
	case kind.IsRegular() && rights == ll.AccessFSResolveUnix:
	case slices.ContainsFunc(except, func(exception string) bool { return realpath.Within(exception, path) }):
	case !kind.IsDir():
		r.add(rights&fileRights, parent, name)
	case slices.ContainsFunc(except, func(exception string) bool { return realpath.Within(path, exception) }):
		folder, err := os.Open(path)
		if err != nil {
			return
		}
		defer folder.Close()
		below := slices.DeleteFunc(slices.Clone(except), func(exception string) bool { return !realpath.Within(path, exception) })
		entries, _ := folder.ReadDir(0)
		fd := int(folder.Fd())
		for _, entry := range entries {
			r.visit(rights, below, fd, entry.Name(), filepath.Join(path, entry.Name()), entry.Type())
		}
	default:
		r.add(rights, parent, name)
	}
}

// add grants nothing to what has gone, or has become a link, since it was listed.
func (r *ruleset) add(rights uint64, parent int, name string) {
	fd, err := unix.Openat(parent, name, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return
	}
	defer unix.Close(fd)
	// EINVAL is a folder's right on what is no folder now, and EBADFD a file that no path rule governs.
	if err := ll.LandlockAddPathBeneathRule(r.fd, &ll.PathBeneathAttr{AllowedAccess: rights, ParentFd: fd}, 0); err != nil && !errors.Is(err, unix.EINVAL) && !errors.Is(err, unix.EBADFD) {
		r.err = err
	}
}
