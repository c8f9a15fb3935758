//go:build unix

package keeper

import (
	"errors"
	"os"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/terminal/backlog"
	"github.com/deskrig/deskrig/internal/terminal/tree"
)

const (
	// endGrace is how long processes get when the keeper has to end them itself.
	endGrace = 5 * time.Second

	// null is the keeper's standard error, which is the null device.
	null = 2
)

// program is a Held in the keeper's own process.
type program struct {
	tree    *tree.Tree
	fds     []int
	isChild bool
	exit    *Exit

	// input goes to writer. label is the last that came with any.
	input  backlog.Queue
	writer *os.File
	label  string
}

// attach tells a new daemon all that is held.
func (s *server) attach(daemon *link) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.daemon = daemon
	for _, p := range s.programs {
		_ = daemon.send(message{Op: opHold, Tree: p.tree, Exit: p.exit, Label: p.label, Backlog: p.input.Size(), fds: p.fds})
	}
	for _, note := range s.notes {
		_ = daemon.send(message{Op: opNote, Note: &note})
	}
	_ = daemon.send(message{Op: opDone, Keeper: tree.Self()})
}

// handle carries out a daemon's request. It answers before it lets go of the lock, so
// that a program's exit is never told before its start.
func (s *server) handle(daemon *link, m *message) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case m.Op == opStart:
		_ = daemon.send(s.start(m))
	case m.Op == opListen:
		s.listen()
		_ = daemon.send(done(nil))
	case m.Op == opInput, m.Op == opBacklog, m.Op == opClear:
		s.handleInput(daemon, m)
	case m.Op == opHold && m.Tree != nil && m.Errno == 0:
		p := &program{tree: m.Tree, fds: m.fds}
		s.programs[m.Tree.Name] = p
		go s.watch(p)
	case m.Op == opRelease && s.programs[m.Name] != nil:
		s.programs[m.Name].writer.Close()
		closeAll(s.programs[m.Name].fds)
		delete(s.programs, m.Name)
	case m.Op == opNote && m.Note != nil && m.Note.Value == nil:
		delete(s.notes, m.Note.Key)
	case m.Op == opNote && m.Note != nil:
		s.notes[m.Note.Key] = *m.Note
	default:
		closeAll(m.fds)
	}
}

func done(err error) message {
	reply := message{Op: opDone}
	if err != nil && !errors.As(err, &reply.Errno) {
		reply.Errno = unix.EINVAL
	}
	return reply
}

func (s *server) start(m *message) message {
	if m.Launch == nil || len(m.fds) == 0 {
		return done(unix.EMFILE)
	}
	tty := uintptr(m.fds[len(m.fds)-1])
	started, err := tree.Start(m.Name, func() (int, error) { return m.Launch.fork([]uintptr{tty, tty, tty}, true) })
	if err != nil {
		closeAll(m.fds)
		return done(err)
	}
	s.programs[m.Name] = &program{tree: started, fds: m.fds, isChild: true}
	return message{Op: opDone, Tree: started}
}

// startDaemon runs a caller's program, whose output is the file that came with it.
func (s *server) startDaemon(m *message) message {
	if len(m.fds) == 0 {
		return done(unix.EMFILE)
	}
	_, err := m.Launch.fork([]uintptr{null, uintptr(m.fds[0]), null}, false)
	return done(err)
}

// revive runs deskrig daemon start, which takes turns with any other caller.
func (s *server) revive() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.reviver == 0 && s.revival != nil {
		s.reviver, _ = s.revival.fork([]uintptr{null, null, null}, false)
	}
}

func (l *launch) fork(files []uintptr, onTerminal bool) (pid int, err error) {
	path, words, env := string(l.Path), convert[string](l.Words), spawn.Env(convert[string](l.Env))
	if onTerminal {
		path, words, env = env.AsCaller(path, words)
	}
	return syscall.ForkExec(path, words, &syscall.ProcAttr{
		Dir:   string(l.Dir),
		Env:   env,
		Files: files,
		Sys:   &syscall.SysProcAttr{Setsid: true, Setctty: onTerminal},
	})
}

// reap collects every child that has ended.
func (s *server) reap() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for {
		var status unix.WaitStatus
		pid, err := unix.Wait4(-1, &status, unix.WNOHANG, nil)
		if pid <= 0 && err != unix.EINTR {
			return
		}
		if pid == s.reviver {
			s.reviver = 0
		}
		for _, p := range s.programs {
			if p.isChild && p.exit == nil && p.tree.Root.PID == pid {
				s.exited(p, Exit{Code: tree.ExitCode(status)})
			}
		}
	}
}

// watch waits for a program that is not the keeper's child.
func (s *server) watch(p *program) {
	code, known := p.tree.Root.AwaitExit()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.exited(p, Exit{Code: code, Unknown: !known})
}

func (s *server) exited(p *program, exit Exit) {
	p.exit = &exit
	if s.daemon != nil {
		_ = s.daemon.send(message{Op: opExited, Name: p.tree.Name, Exit: p.exit})
	}
}

// endAll is the keeper's last act, so it keeps the lock.
func (s *server) endAll() {
	s.mu.Lock()
	if s.reviver != 0 {
		_ = unix.Kill(s.reviver, unix.SIGKILL) // or a daemon that was stopped would come back
	}
	var lister tree.Lister
	var ending sync.WaitGroup
	for _, p := range s.programs {
		ending.Go(func() { lister.End(p.tree, endGrace, tree.Terminate, tree.HangUp) })
	}
	ending.Wait()
}
