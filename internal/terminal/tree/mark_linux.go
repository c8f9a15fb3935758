package tree

import (
	"math"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/deskrig/deskrig/internal/base/spawn"
)

// A mark is a unique value of RLIMIT_LOCKS. The kernel has not enforced that
// limit since 2.4, and every child inherits it.

// lending is held while this process carries a mark, which all its threads share.
var lending sync.Mutex

// ownLimit is this process's limit while it carries none.
var ownLimit = sync.OnceValue(func() (limit unix.Rlimit) {
	_ = unix.Getrlimit(unix.RLIMIT_LOCKS, &limit)
	return limit
})

// startMarked has a process born with a mark, so that no child of it can come
// first. Go runs nothing of ours between fork and exec, so this process takes
// the mark as its soft limit meanwhile. The hard limit follows, and keeps the
// child from dropping it. Later marks are lower, so a Deskrig inside a session
// can set its own.
func startMarked(start func() (int, error)) (pid int, mark uint64, err error) {
	own := ownLimit()
	lending.Lock()
	defer lending.Unlock()
	mark = uint64(math.MaxInt64 - time.Now().UnixNano())
	if unix.Setrlimit(unix.RLIMIT_LOCKS, &unix.Rlimit{Cur: mark, Max: own.Max}) != nil {
		pid, err = start()
		return pid, 0, err
	}
	pid, err = start()
	_ = unix.Setrlimit(unix.RLIMIT_LOCKS, &own)
	if err == nil {
		_ = unix.Prlimit(pid, unix.RLIMIT_LOCKS, &unix.Rlimit{Cur: mark, Max: mark}, nil)
	}
	return pid, mark, err
}

// markOf returns a process's mark, or 0.
func markOf(pid int) uint64 {
	var limit unix.Rlimit
	switch own := ownLimit(); {
	case unix.Prlimit(pid, unix.RLIMIT_LOCKS, nil, &limit) != nil || limit == own:
		return 0
	case limit.Max < min(own.Max, math.MaxInt64):
		return limit.Max
	case limit.Cur < min(own.Max, math.MaxInt64) && !borrowed(pid, limit):
		return limit.Cur
	}
	return 0
}

// borrowed reports whether a process has its soft mark from a helper that started
// while it was on loan. A process shows no environment of its own before exec or
// as it exits, so its parents are asked too: a root has the hard mark by now.
func borrowed(pid int, mark unix.Rlimit) bool {
	for limit := mark; limit == mark; {
		info, ok := inspect(pid)
		if !ok || info.parent == os.Getpid() || lookUp(pid, spawn.HelperVariable) != "" {
			return ok
		}
		if pid = info.parent; pid == 0 || unix.Prlimit(pid, unix.RLIMIT_LOCKS, nil, &limit) != nil {
			break
		}
	}
	return false
}
