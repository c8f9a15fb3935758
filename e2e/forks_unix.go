//go:build unix

package e2e

import (
	"syscall"
	"testing"
)

func holdForks() (release func()) {
	syscall.ForkLock.RLock()
	return syscall.ForkLock.RUnlock
}

func freeze(t testing.TB, pid int) { Must(t, syscall.Kill(pid, syscall.SIGSTOP)) }
