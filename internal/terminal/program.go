package terminal

import (
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/deskrig/deskrig/internal/base/event"
	"github.com/deskrig/deskrig/internal/terminal/keeper"
	"github.com/deskrig/deskrig/internal/terminal/pty"
	"github.com/deskrig/deskrig/internal/terminal/tree"
)

// program is the system's side of a session: the started process, those that
// descend from it, and the descriptors that lead to them. It knows nothing of
// what they print, and is safe for concurrent use.
type program struct {
	// process is nil for a session of an earlier daemon.
	process *pty.Process
	tree    *tree.Tree
	lister  *tree.Lister

	// exit tells of the started process's end, if that is not this daemon's child.
	exit <-chan keeper.Exit

	// feeding says that some of its input has yet to be written.
	feeding atomic.Bool

	// raw, if set, also gets the output, and may be holding up its reader.
	raw io.Closer

	// cleanUp frees what others hold for the processes.
	cleanUp func()

	// exited is closed when the started process has ended, and released when
	// they all have.
	exited, released chan struct{}
	releaseOnce      sync.Once

	// workers are the session's goroutines, which end when it is released.
	workers sync.WaitGroup
}

func newProgram(lister *tree.Lister) *program {
	return &program{lister: lister, exited: make(chan struct{}), released: make(chan struct{})}
}

func (p *program) start(spec pty.Spec) error {
	process, err := pty.Start(spec)
	if err != nil {
		return err
	}
	p.process = process
	p.tree = process.Tree
	return nil
}

func (p *program) pid() int { return p.tree.Root.PID }

func (p *program) pids() []int {
	if p.isReleased() {
		return nil
	}
	return p.lister.PIDs(p.tree)
}

// withoutRoot removes the started process from a list.
func (p *program) withoutRoot(pids []int) []int {
	return slices.DeleteFunc(pids, func(pid int) bool { return pid == p.pid() })
}

// foregroundJob returns the processes that have the terminal, without the shell.
func (p *program) foregroundJob() []int {
	return p.withoutRoot(p.tree.Group(p.process.Foreground()))
}

// hasBackgroundJobs leaves out what a shell's hooks run: that is in the shell's own
// group, or has the terminal.
func (p *program) hasBackgroundJobs() bool {
	others := p.pids()
	hooks := slices.Concat(p.tree.Group(p.pid()), p.foregroundJob())
	return slices.ContainsFunc(others, func(pid int) bool {
		_, alive := tree.Find(pid)
		return alive && !slices.Contains(hooks, pid)
	})
}

// rootHasTerminal reports whether the started process is in the foreground.
func (p *program) rootHasTerminal() bool { return p.process.Foreground() == p.pid() }

func (p *program) signalRoot(signal tree.Signal) { tree.Send([]int{p.pid()}, signal) }

// awaitForwarders waits until the programs to which a shell's output is redirected,
// such as tee, have passed on what they were given. A write to a pipe wakes its
// reader at once, so they have when none of them runs and no output comes.
func (p *program) awaitForwarders(output *event.Signal) {
	// A process substitution stays in the shell's group. A job leaves it, and may be
	// busy with work of its own.
	limit := 2 * time.Second
	forwarders := p.withoutRoot(p.tree.Group(p.pid()))
	if len(forwarders) == 0 {
		limit = 200 * time.Millisecond
		forwarders = p.withoutRoot(p.pids())
	}
	// One check can miss output that passes from one to the next.
	const idleChecks = 3
	began := time.Now()
	for idle := 0; idle < idleChecks && time.Since(began) < limit; {
		printed := output.Changed()
		running := slices.ContainsFunc(forwarders, tree.Runs)
		pty.Pause(100 * time.Microsecond)
		p.process.Sync() // one may be waiting for room in the terminal
		idle++
		if running || event.Closed(printed) {
			idle = 0
		}
	}
}

// wait returns how the started process ended, once its output has been passed on.
func (p *program) wait() (exit keeper.Exit) {
	if p.exit == nil {
		exit.Code = p.process.Wait()
	} else {
		exit = <-p.exit
	}
	if exit.Unknown && p.tree.Root.Alive() {
		// The keeper has died, so nobody would tell of its end.
		p.lister.End(p.tree, Grace, tree.Terminate, tree.HangUp)
	}
	alone := len(p.pids()) == 0
	p.process.Sync()
	if alone {
		p.release()
	}
	return exit
}

// release frees what is held while there are processes.
func (p *program) release() {
	p.releaseOnce.Do(func() {
		if p.raw != nil {
			_ = p.raw.Close()
		}
		p.process.Close()
		p.tree.Release()
		p.cleanUp()
		close(p.released)
	})
}

func (p *program) isReleased() bool { return event.Closed(p.released) }
