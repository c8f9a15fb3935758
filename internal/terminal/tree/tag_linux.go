package tree

import (
	"math"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/deskrig/deskrig/internal/base/spawn"
)

// A tag is a unique value of RLIMIT_LOCKS. The kernel has not enforced that
// limit since 2.4, and every child inherits it.

// tagging is held while this process carries a tag, which all its threads share.
var tagging sync.Mutex

// ownLimit is this process's limit while it carries none.
var ownLimit = sync.OnceValue(func() (limit unix.Rlimit) {
	_ = unix.Getrlimit(unix.RLIMIT_LOCKS, &limit)
	return limit
})

// startTagged starts a process that has its tag from the fork on, before it can have
// children. Go runs nothing of ours between fork and exec, so this process takes
// the tag as its soft limit meanwhile. The hard limit follows, and keeps the
// child from dropping it. Later tags are lower, so a Deskrig inside a session
// can set its own.
func startTagged(start func() (int, error)) (pid int, tag uint64, err error) {
	own := ownLimit()
	tagging.Lock()
	defer tagging.Unlock()
	tag = uint64(math.MaxInt64 - time.Now().UnixNano())
	if unix.Setrlimit(unix.RLIMIT_LOCKS, &unix.Rlimit{Cur: tag, Max: own.Max}) != nil {
		pid, err = start()
		return pid, 0, err
	}
	pid, err = start()
	_ = unix.Setrlimit(unix.RLIMIT_LOCKS, &own)
	if err == nil {
		_ = unix.Prlimit(pid, unix.RLIMIT_LOCKS, &unix.Rlimit{Cur: tag, Max: tag}, nil)
	}
	return pid, tag, err
}

// tagOf returns a process's tag, or 0.
func tagOf(pid int) uint64 {
	var limit unix.Rlimit
	switch own := ownLimit(); {
	case unix.Prlimit(pid, unix.RLIMIT_LOCKS, nil, &limit) != nil || limit == own:
		return 0
	case limit.Max < min(own.Max, math.MaxInt64):
		return limit.Max
	case limit.Cur < min(own.Max, math.MaxInt64) && !fromHelper(pid, limit):
		return limit.Cur
	}
	return 0
}

// fromHelper reports whether a process has its soft tag by accident: it descends
// from a helper that was forked while this process carried the tag. A process shows
// no environment before exec or as it exits, so its parents are checked too. The
// check stops at a tree's root, which has the hard tag by now.
func fromHelper(pid int, tag unix.Rlimit) bool {
	for limit := tag; limit == tag; {
		info, ok := inspect(pid)
		if !ok || info.parent == os.Getpid() || lookUp(pid, spawn.HelperVariable) != "" {
			return ok
		}
		pid = info.parent
		if pid == 0 || unix.Prlimit(pid, unix.RLIMIT_LOCKS, nil, &limit) != nil {
			break
		}
	}
	return false
}

// Outside starts a process that is sure to have no tree's tag.
func Outside(start func() error) error {
	tagging.Lock()
	defer tagging.Unlock()
	return start()
}
