package files

import (
	"context"
	"os"
	"slices"
	"sync"

	"github.com/cespare/xxhash/v2"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/lock"
	"github.com/deskrig/deskrig/internal/base/realpath"
)

// pathLocks lets one change at a time work on a path and on all below it.
type pathLocks struct {
	mu   sync.Mutex
	held []*hold
}

type hold struct {
	paths    []string
	released chan struct{}
}

func (h *hold) overlaps(other *hold) bool {
	return slices.ContainsFunc(h.paths, func(a string) bool {
		return slices.ContainsFunc(other.paths, func(b string) bool { return realpath.Within(a, b) || realpath.Within(b, a) })
	})
}

// lock queues behind the earlier holds that overlap, so changes apply in the
// order that they came.
func (l *pathLocks) lock(ctx context.Context, paths ...string) (unlock func(), err error) {
	mine := &hold{paths, make(chan struct{})}
	l.mu.Lock()
	earlier := slices.DeleteFunc(slices.Clone(l.held), func(h *hold) bool { return !h.overlaps(mine) })
	l.held = append(l.held, mine)
	l.mu.Unlock()
	unlock = func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.held = slices.DeleteFunc(l.held, func(h *hold) bool { return h == mine })
		close(mine.released)
	}
	for _, h := range earlier {
		select {
		case <-h.released:
		case <-ctx.Done():
			unlock()
			return nil, errBusy(paths[0])
		}
	}
	return unlock, nil
}

// A stripe is a lock file in history's folder, for the files that hash to it. It
// stays open, since opening it would cost more than the rest of the locking.
type stripe struct {
	mu   lock.Mutex
	file lock.File
}

const stripes = 32

// lockContent also holds off other Deskrig processes, and writers who reach the
// same file by another hard link. The lock is on a file of ours, since the
// person's programs may lock theirs for days.
func (e *Editor) lockContent(ctx context.Context, paths ...string) (unlock func(), err error) {
	unlockPaths, err := e.locks.lock(ctx, paths...)
	if err != nil {
		return nil, err
	}
	wanted := make([]int, len(paths))
	for i, path := range paths {
		key := xxhash.Sum64String(realpath.Key(path))
		if info, err := os.Lstat(path); err == nil && identityOf(info).links > 1 {
			key = identityOf(info).inode
		}
		wanted[i] = int(key % stripes)
	}
	// All take them in the same order, so no two can wait for each other.
	slices.Sort(wanted)
	wanted = slices.Compact(wanted)
	held := 0
	unlock = func() {
		for _, i := range wanted[:held] {
			e.stripes[i].file.Unlock()
			e.stripes[i].mu.Unlock()
		}
		unlockPaths()
	}
	for ; held < len(wanted); held++ {
		if err := e.lockStripe(ctx, wanted[held]); err != nil {
			unlock()
			if ctx.Err() != nil {
				err = errBusy(paths[0])
			}
			return nil, err
		}
	}
	return unlock, nil
}

func (e *Editor) lockStripe(ctx context.Context, i int) error {
	s := &e.stripes[i]
	if err := s.mu.Lock(ctx); err != nil {
		return err
	}
	if s.file.Removed() { // the person has emptied the store
		s.file.Close()
	}
	err := s.file.LockWithin(ctx)
	if err != nil {
		s.mu.Unlock()
	}
	return err
}

func errBusy(path string) error {
	return fault.New(fault.Busy, "Another change to %s is still running, so this one was not made. Try again.", path)
}
