package lock

import (
	"context"
	"os"
	"path/filepath"
	"time"
)

// File is a lock between processes, which ends with its holder. It keeps its file
// open, since opening costs more than the locking. One goroutine uses it at a time.
type File struct {
	Path string
	file *os.File
}

// Lock waits for the lock. No system has a wait for one that can be cancelled.
func (f *File) Lock() error {
	_, err := f.take(exclusive, true)
	return err
}

// LockWithin is Lock for a wait that may have to end, and so asks again and again.
func (f *File) LockWithin(ctx context.Context) error {
	for {
		locked, err := f.TryLock()
		if locked || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(time.Millisecond):
		}
	}
}

// Share waits for a lock that others may share.
func (f *File) Share() error {
	_, err := f.take(shared, true)
	return err
}

// TryLock takes the lock if it is free, and reports whether it did.
func (f *File) TryLock() (bool, error) { return f.take(exclusive, false) }

func (f *File) take(kind int, wait bool) (bool, error) {
	if f.file == nil {
		if err := os.MkdirAll(filepath.Dir(f.Path), 0o700); err != nil {
			return false, err
		}
		file, err := os.OpenFile(f.Path, os.O_RDWR|os.O_CREATE, 0o600)
		if err != nil {
			return false, err
		}
		f.file = file
	}
	return lockFile(f.file, kind, wait)
}

// Unlock frees the lock.
func (f *File) Unlock() {
	if f.file != nil {
		unlockFile(f.file)
	}
}

// Removed reports whether the open file has been deleted, so that others would not see the lock.
func (f *File) Removed() bool {
	if f.file == nil {
		return false
	}
	open, err := f.file.Stat()
	named, missing := os.Stat(f.Path)
	return err != nil || missing != nil || !os.SameFile(open, named)
}

// Close frees the lock and its file. A later use opens it again.
func (f *File) Close() {
	if f.file != nil {
		f.file.Close()
		f.file = nil
	}
}
