//go:build unix

package lock

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

const exclusive, shared = unix.LOCK_EX, unix.LOCK_SH

func lockFile(file *os.File, kind int, wait bool) (bool, error) {
	if !wait {
		kind |= unix.LOCK_NB
	}
	for {
		err := unix.Flock(int(file.Fd()), kind)
		if errors.Is(err, unix.EWOULDBLOCK) {
			return false, nil
		}
		if !errors.Is(err, unix.EINTR) {
			return err == nil, err
		}
	}
}

func unlockFile(file *os.File) { _ = unix.Flock(int(file.Fd()), unix.LOCK_UN) }
