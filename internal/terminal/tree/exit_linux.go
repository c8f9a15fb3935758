package tree

import (
	"bytes"
	"fmt"
	"strconv"

	"golang.org/x/sys/unix"
)

// TellsExits reports whether AwaitExit is sure to learn a code. That came with Linux 6.15.
func TellsExits() bool {
	var system unix.Utsname
	var major, minor int
	_ = unix.Uname(&system)
	_, _ = fmt.Sscanf(unix.ByteSliceToString(system.Release[:]), "%d.%d", &major, &minor)
	return major > 6 || (major == 6 && minor >= 15)
}

// AwaitExit waits for the end of a process that is not this one's child.
func (p Process) AwaitExit() (code int, known bool) {
	fd, err := unix.PidfdOpen(p.PID, 0)
	if err != nil {
		p.pollExit()
		return 0, false
	}
	defer unix.Close(fd)
	if now, _ := inspect(p.PID); now.Process != p {
		return 0, false
	}
	for err = unix.EINTR; err == unix.EINTR; {
		_, err = unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, -1)
	}
	// Until its parent has collected it, the code is field 52 of proc_pid_stat(5).
	stat, _ := ReadProc(procFile(p.PID, "stat"))
	if fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:]); len(fields) >= 50 {
		status, err := strconv.Atoi(string(fields[49]))
		return ExitCode(unix.WaitStatus(status)), err == nil
	}
	info := unix.PidfdInfo{Mask: unix.PIDFD_INFO_EXIT}
	err = unix.IoctlPidfdInfo(fd, &info)
	return ExitCode(unix.WaitStatus(info.Exit_code)), err == nil && info.Mask&unix.PIDFD_INFO_EXIT != 0
}
