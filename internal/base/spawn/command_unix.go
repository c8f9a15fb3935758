//go:build unix

package spawn

import (
	"bytes"
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

func isolate(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}

// Detach starts cmd so that it outlives this process, its terminal and its
// process group.
func Detach(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd.Start()
}

// Independent reports whether this process can outlive the one that started it.
func Independent() bool { return true }

// Alive reports whether a process of this user is running. In a container,
// nobody may collect a dead one, so on Linux a zombie counts as gone once its
// last thread is.
func Alive(pid int) bool {
	if syscall.Kill(pid, 0) != nil {
		return false
	}
	status, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/status")
	return !bytes.Contains(status, []byte("\nState:\tZ")) || !bytes.Contains(status, []byte("\nThreads:\t1\n"))
}
