//go:build unix

package pty

import (
	"os"
	"sync"
	"sync/atomic"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/terminal/tree"
)

// maxSync is more than a pipe or terminal holds, so that a Sync gets all that
// was written before it and still ends during a flood.
const maxSync = 2 << 20

// Process is a started program.
type Process struct {
	Tree *tree.Tree

	// master is our end of the terminal or pipe. tty is the program's end of a
	// terminal, kept to ask whether input has been read.
	master, tty *os.File
	ttyName     string
	initial     *unix.Termios
	exit        *os.File

	reading sync.Mutex
	output  func([]byte)
	inbox   atomic.Pointer[Inbox]
	widened bool
}

// Start starts a program in a session of its own.
func Start(spec Spec) (_ *Process, err error) {
	p := &Process{output: spec.Output}
	defer func() {
		if err != nil {
			p.Close()
		}
	}()
	path, words, env := spawn.Env(spec.Env).AsCaller(spec.Path, spec.Words)
	attr := &syscall.ProcAttr{Dir: spec.Dir, Env: env, Sys: &syscall.SysProcAttr{Setsid: true, Setctty: spec.Cols > 0}}
	if spec.Cols > 0 {
		if err := p.openTerminal(spec.Cols, spec.Rows); err != nil {
			return nil, err
		}
		attr.Files = []uintptr{p.tty.Fd(), p.tty.Fd(), p.tty.Fd()}
	} else {
		stdin := spec.Stdin
		if stdin == nil {
			stdin, err = os.Open(os.DevNull)
			if err != nil {
				return nil, err
			}
			defer stdin.Close()
		}
		var stdout *os.File
		p.master, stdout, err = os.Pipe()
		if err != nil {
			return nil, err
		}
		defer stdout.Close()
		attr.Files = []uintptr{stdin.Fd(), stdout.Fd(), stdout.Fd()}
	}
	if spec.Starter != nil {
		p.Tree, err = spec.Starter(p.Files())
	} else {
		p.Tree, err = tree.Start(spec.Name, func() (pid int, err error) {
			pid, p.exit, err = forkExec(path, words, attr)
			return pid, err
		})
	}
	if err != nil {
		return nil, &os.PathError{Op: "start", Path: spec.Path, Err: err}
	}
	return p, nil
}

// Follow passes on output until the last writer is gone, or until Close.
func (p *Process) Follow() {
	conn, err := p.master.SyscallConn()
	for open := true; open && err == nil; {
		err = conn.Read(func(fd uintptr) bool {
			var n int
			n, open = p.read(int(fd))
			return n == bufferSize || !open
		})
	}
}

// Sync returns once Output has had all that the program has written so far.
func (p *Process) Sync() {
	control(p.master, func(fd int) {
		for total := 0; total < maxSync; total += bufferSize {
			if n, _ := p.read(fd); n < bufferSize {
				return
			}
		}
	})
}

// read passes on one buffer's worth, or less if that is all there is.
func (p *Process) read(fd int) (n int, open bool) {
	p.reading.Lock()
	defer p.reading.Unlock()
	var buffer *[bufferSize]byte
	inbox := p.inbox.Load()
	if inbox != nil {
		buffer = (*[bufferSize]byte)((*inbox).Space())
	} else {
		buffer = buffers.Get().(*[bufferSize]byte)
		defer buffers.Put(buffer)
	}
	var err error
	for got := 1; n < bufferSize && (got > 0 || err == unix.EINTR); n += max(got, 0) {
		got, err = unix.Read(fd, buffer[n:])
	}
	if n == bufferSize && !p.widened && p.tty == nil {
		p.widened = true
		widenPipe(fd)
	}
	if n > 0 {
		if inbox != nil {
			(*inbox).Fill(n)
		}
		p.output(buffer[:n])
	}
	return n, n == bufferSize || err == unix.EAGAIN
}

// Wait returns the program's exit code, or 128 plus the signal that ended it.
func (p *Process) Wait() int {
	var status unix.WaitStatus
	reap := func(flags int) bool {
		for {
			if pid, err := unix.Wait4(p.Tree.Root.PID, &status, flags, nil); err != unix.EINTR {
				return pid != 0
			}
		}
	}
	// Waiting on a descriptor costs no thread.
	conn, err := p.exit.SyscallConn()
	if err != nil || conn.Read(func(uintptr) bool { return reap(unix.WNOHANG) }) != nil {
		reap(0)
	}
	_ = p.exit.Close()
	return tree.ExitCode(status)
}

// Close releases the terminal or pipe, which ends Follow and any Write.
func (p *Process) Close() {
	_ = p.master.Close()
	_ = p.tty.Close()
}

// control uses a descriptor unless it is closed. File.Fd would make it blocking.
func control(file *os.File, use func(fd int)) {
	if conn, err := file.SyscallConn(); err == nil {
		_ = conn.Control(func(fd uintptr) { use(int(fd)) })
	}
}
