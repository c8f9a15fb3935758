package proc

import "golang.org/x/sys/unix"

// suspendUnlessTrapping stops a process that SIGTERM would end on the spot.
func suspendUnlessTrapping(pid int) bool {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	return err == nil && (info.Proc.P_sigcatch|info.Proc.P_sigignore)&(1<<(unix.SIGTERM-1)) == 0 && unix.Kill(pid, unix.SIGSTOP) == nil
}
