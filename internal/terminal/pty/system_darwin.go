package pty

import (
	"os"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	getTermios = unix.TIOCGETA
	setTermios = unix.TIOCSETA
)

func forkExec(path string, words []string, attr *syscall.ProcAttr) (int, *os.File, error) {
	pid, err := syscall.ForkExec(path, words, attr)
	return pid, nil, err
}

// widenPipe has nothing to do: pipes grow by themselves here.
func widenPipe(int) {}

func flushInput(fd int) { _ = unix.IoctlSetPointerInt(fd, unix.TIOCFLUSH, unix.TCIFLUSH) }

// Waiting cannot see another process's system call here, only that it is at
// work or that it is sleep.
func (p *Process) Waiting() Waiting {
	if p.Unread() {
		return Busy
	}
	members := groupMembers(p.Foreground())
	waiting := Unknown
	if inner, behind := p.innerTerminal(members); inner != 0 {
		members = append(members, behind...)
		waiting = Hidden
	}
	if slices.ContainsFunc(members, seemsBusy) {
		return Busy
	}
	return waiting
}

func groupMembers(group int) (pids []int) {
	members, _ := unix.SysctlKinfoProcSlice("kern.proc.pgrp", group)
	for i := range members {
		pids = append(pids, int(members[i].Proc.P_pid))
	}
	return pids
}
