//go:build unix

package pty

import (
	"os"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

func (p *Process) openTerminal(cols, rows int) error {
	master, slave, err := pty.Open()
	if err != nil {
		return err
	}
	defer master.Close()
	p.tty = slave
	p.ttyName = slave.Name()
	// The library's file is blocking, so a read of it would hold a thread.
	fd, err := unix.FcntlInt(master.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return err
	}
	_ = unix.SetNonblock(fd, true)
	p.master = os.NewFile(uintptr(fd), master.Name())
	p.initial, err = unix.IoctlGetTermios(int(slave.Fd()), getTermios)
	if err != nil {
		return err
	}
	p.initial.Iflag |= unix.IUTF8
	p.ResetMode()
	return p.Resize(cols, rows)
}

// Write sends input, waiting while the terminal's queue is full.
func (p *Process) Write(input []byte) (int, error) { return p.master.Write(input) }

// TryWrite sends as much input as the terminal takes at once.
func (p *Process) TryWrite(input []byte) (n int) {
	control(p.master, func(fd int) { n, _ = unix.Write(fd, input) })
	return max(n, 0)
}

// DropInput discards unread input.
func (p *Process) DropInput() { control(p.tty, flushInput) }

// Resize sets the terminal's size and tells the program.
func (p *Process) Resize(cols, rows int) (err error) {
	control(p.master, func(fd int) {
		err = unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{Col: uint16(cols), Row: uint16(rows)})
	})
	return err
}

// Mode returns how the terminal treats input now.
func (p *Process) Mode() Mode {
	mode := Mode{Lines: true, Echo: true}
	control(p.master, func(fd int) {
		if now, err := unix.IoctlGetTermios(fd, getTermios); err == nil {
			mode = Mode{Lines: now.Lflag&unix.ICANON != 0, Echo: now.Lflag&unix.ECHO != 0}
		}
	})
	return mode
}

// ResetMode puts back the terminal's first settings.
func (p *Process) ResetMode() {
	control(p.tty, func(fd int) { _ = unix.IoctlSetTermios(fd, setTermios, p.initial) })
}

// Foreground returns the process group that has the terminal, or 0.
func (p *Process) Foreground() (group int) {
	control(p.master, func(fd int) {
		if id, err := unix.IoctlGetInt(fd, unix.TIOCGPGRP); err == nil {
			group = int(int32(id))
		}
	})
	return group
}

// Unread reports whether there is input that the program could read and has not.
func (p *Process) Unread() (unread bool) {
	// Unlike FIONREAD, poll first delivers input that is still on its way.
	control(p.tty, func(fd int) {
		asked := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}
		_, err := unix.Poll(asked, 0)
		for err == unix.EINTR { // even without a wait, and Go signals its own threads
			_, err = unix.Poll(asked, 0)
		}
		unread = err != nil || asked[0].Revents&unix.POLLIN != 0
	})
	return unread
}

// Pause sleeps for less than the millisecond that Go's timers round up to.
func Pause(d time.Duration) {
	limit := unix.NsecToTimeval(d.Nanoseconds())
	_, _ = unix.Select(0, nil, nil, nil, &limit)
}
