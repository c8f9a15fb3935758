//go:build unix

package tree

import (
	"time"

	"golang.org/x/sys/unix"
)

// ExitCode is a process's own code, or 128 plus the signal that ended it.
func ExitCode(status unix.WaitStatus) int {
	if status.Signaled() {
		return 128 + int(status.Signal())
	}
	return status.ExitStatus()
}

// pollExit is for a system that will not announce the end of a process.
func (p Process) pollExit() {
	for p.Alive() {
		time.Sleep(maxPause)
	}
}
