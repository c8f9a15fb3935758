package files

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"time"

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

// A stripe is a lock file in the undo store, for the files that hash to it. It
// stays open, since opening it would cost more than the rest of the locking.
type stripe struct {
	mu   lock.Mutex
	file *os.File
	info fs.FileInfo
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
			unlockFile(e.stripes[i].file)
			e.stripes[i].mu.Unlock()
		}
		unlockPaths()
	}
	for ; held < len(wanted); held++ {
		if err := e.lockStripe(ctx, wanted[held]); err != nil {
			if unlock(); ctx.Err() != nil {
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
	err := e.openStripe(i)
	// No system has a wait for a lock that can be cancelled.
	for locked := false; err == nil; time.Sleep(time.Millisecond) {
		if locked, err = tryLockFile(s.file); locked {
			return nil
		}
		err = cmp.Or(err, ctx.Err())
	}
	s.mu.Unlock()
	return err
}

// openStripe opens it afresh if the person has emptied the store.
func (e *Editor) openStripe(i int) error {
	s := &e.stripes[i]
	if s.file != nil {
		if now, err := os.Lstat(s.file.Name()); err == nil && os.SameFile(now, s.info) {
			return nil
		}
		s.file.Close()
		s.file = nil
	}
	dir, err := e.history.Dir()
	if err != nil {
		return err
	}
	if s.file, err = os.OpenFile(filepath.Join(dir, strconv.Itoa(i)+".lock"), os.O_RDWR|os.O_CREATE, 0o600); err == nil {
		s.info, err = s.file.Stat()
	}
	return err
}

func errBusy(path string) error {
	return fault.New(fault.Busy, "Another change to %s is still running, so this one was not made. Try again.", path)
}
