package lock

import (
	"errors"
	"os"

	"golang.org/x/sys/windows"
)

const exclusive, shared = windows.LOCKFILE_EXCLUSIVE_LOCK, 0

func lockFile(file *os.File, kind int, wait bool) (bool, error) {
	if !wait {
		kind |= windows.LOCKFILE_FAIL_IMMEDIATELY
	}
	err := windows.LockFileEx(windows.Handle(file.Fd()), uint32(kind), 0, 1, 0, new(windows.Overlapped))
	if errors.Is(err, windows.ERROR_LOCK_VIOLATION) {
		return false, nil
	}
	return err == nil, err
}

func unlockFile(file *os.File) {
	_ = windows.UnlockFileEx(windows.Handle(file.Fd()), 0, 1, 0, new(windows.Overlapped))
}
