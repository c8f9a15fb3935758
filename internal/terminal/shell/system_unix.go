//go:build unix

package shell

import (
	"runtime"

	"golang.org/x/sys/unix"
)

func thisSystem() system { return system{loginTerminals: runtime.GOOS == "darwin"} }

func makeFIFO(path string) { _ = unix.Mkfifo(path, 0o600) }

// writeFIFO writes to nothing else that a sandboxed shell may have put in its
// place, and does not wait for a reader.
func writeFIFO(path, text string) {
	fd, err := unix.Open(path, unix.O_WRONLY|unix.O_NONBLOCK|unix.O_NOFOLLOW|unix.O_NOCTTY|unix.O_CLOEXEC, 0)
	if err != nil {
		return
	}
	defer unix.Close(fd)
	var info unix.Stat_t
	if err := unix.Fstat(fd, &info); err == nil && info.Mode&unix.S_IFMT == unix.S_IFIFO {
		_, _ = unix.Write(fd, []byte(text))
	}
}
