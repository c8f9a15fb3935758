package spawn

import (
	"errors"
	"os/exec"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

func isolate(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW}
	if cmd.Err != nil {
		return
	}
	// Other programs keep their arguments, which a caller may still add to.
	if program, line, err := CommandLine(cmd.Path, cmd.Args); program != cmd.Path {
		cmd.Path, cmd.SysProcAttr.CmdLine, cmd.Err = program, line, err
	}
}

// Detach starts cmd so that it outlives this process, its console and, where
// the job allows it, its job object.
func Detach(cmd *exec.Cmd) error {
	const detached = windows.DETACHED_PROCESS | windows.CREATE_NEW_PROCESS_GROUP
	unstarted := *cmd
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: detached | windows.CREATE_BREAKAWAY_FROM_JOB}
	err := cmd.Start()
	if errors.Is(err, windows.ERROR_ACCESS_DENIED) { // the job forbids breakaway
		*cmd = unstarted
		cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: detached}
		err = cmd.Start()
	}
	return err
}

// Independent reports whether this process can outlive the one that started
// it, which it cannot inside a job that kills its processes when it closes.
func Independent() bool {
	var job windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	// The null handle means this process's own job; without one the call fails.
	err := windows.QueryInformationJobObject(0, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&job)), uint32(unsafe.Sizeof(job)), nil)
	return err != nil || job.BasicLimitInformation.LimitFlags&windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE == 0
}

// Alive reports whether a process of this user is running.
func Alive(pid int) bool {
	process, err := windows.OpenProcess(windows.SYNCHRONIZE, false, uint32(pid))
	if err != nil {
		return false
	}
	defer func() { _ = windows.CloseHandle(process) }()
	state, _ := windows.WaitForSingleObject(process, 0)
	return state == uint32(windows.WAIT_TIMEOUT)
}
