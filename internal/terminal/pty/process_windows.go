package pty

import (
	"io"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/charmbracelet/x/conpty"
	"golang.org/x/sys/windows"

	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/terminal/tree"
)

// quiet is how long a read must have blocked for Sync to take it that nothing
// is on its way; a pseudo-console draws at its own pace.
const quiet = 20 * time.Millisecond

// Process is a started program.
type Process struct {
	Tree *tree.Tree

	handle  windows.Handle
	console *conpty.ConPty
	source  io.ReadCloser
	output  func([]byte)

	// closing keeps Resize from a console that Close has freed.
	closing sync.Mutex
	closed  bool

	// blockedSince is when the current read began, or 0 between reads.
	blockedSince atomic.Int64
	ended        atomic.Bool
}

// Start starts a program in a job object of its own.
func Start(spec Spec) (*Process, error) {
	p := &Process{output: spec.Output}
	attr := &syscall.ProcAttr{Dir: spec.Dir, Env: spec.Env, Sys: &syscall.SysProcAttr{CreationFlags: windows.CREATE_SUSPENDED}}
	var err error
	spec.Path, attr.Sys.CmdLine, err = spawn.CommandLine(spec.Path, spec.Words)
	if err != nil {
		return nil, err
	}
	// The daemon leads a process group, and so ignores Ctrl-C, as its children then would.
	_, _, _ = windows.NewLazySystemDLL("kernel32.dll").NewProc("SetConsoleCtrlHandler").Call(0, 0)
	start := p.startOnPipes
	if spec.Cols > 0 {
		start = p.startOnConsole
	}
	pid, handle, err := start(spec, attr)
	if err != nil {
		p.Close()
		return nil, &os.PathError{Op: "start", Path: spec.Path, Err: err}
	}
	p.Tree = tree.Adopt(spec.Name, pid)
	p.handle = windows.Handle(handle)
	// Process creation has closed the thread's handle, which ResumeThread needs.
	_, _, _ = windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess").Call(handle)
	return p, nil
}

func (p *Process) startOnConsole(spec Spec, attr *syscall.ProcAttr) (pid int, handle uintptr, err error) {
	p.console, err = conpty.New(spec.Cols, spec.Rows, 0)
	if err != nil {
		return 0, 0, err
	}
	p.source = p.console
	return p.console.Spawn(spec.Path, spec.Words, attr)
}

func (p *Process) startOnPipes(spec Spec, attr *syscall.ProcAttr) (pid int, handle uintptr, err error) {
	stdin := spec.Stdin
	if stdin == nil {
		stdin, err = os.Open(os.DevNull)
		if err != nil {
			return 0, 0, err
		}
		defer stdin.Close()
	}
	reader, stdout, err := os.Pipe()
	if err != nil {
		return 0, 0, err
	}
	defer stdout.Close()
	p.source = reader
	attr.Files = []uintptr{stdin.Fd(), stdout.Fd(), stdout.Fd()}
	attr.Sys.CreationFlags |= windows.CREATE_NO_WINDOW
	return syscall.StartProcess(spec.Path, spec.Words, attr)
}

// Follow passes on output until the last writer is gone, or until Close.
func (p *Process) Follow() {
	defer p.ended.Store(true)
	buffer := buffers.Get().(*[bufferSize]byte)
	defer buffers.Put(buffer)
	for {
		p.blockedSince.Store(time.Now().UnixNano())
		n, err := p.source.Read(buffer[:])
		p.blockedSince.Store(0)
		if n > 0 {
			p.output(buffer[:n])
		}
		if err != nil {
			return
		}
	}
}

// Sync returns once Output has had all that the program has written so far.
func (p *Process) Sync() {
	for began := time.Now(); !p.ended.Load() && time.Since(began) < 10*quiet; time.Sleep(time.Millisecond) {
		if since := p.blockedSince.Load(); since != 0 && time.Since(time.Unix(0, max(since, began.UnixNano()))) >= quiet {
			return
		}
	}
}

// Wait returns the program's exit code.
func (p *Process) Wait() int {
	defer windows.CloseHandle(p.handle)
	var code uint32
	_, _ = windows.WaitForSingleObject(p.handle, windows.INFINITE)
	_ = windows.GetExitCodeProcess(p.handle, &code)
	return int(code)
}

// Close releases the console or pipe, which ends Follow and any Write. The
// programs on a console are told that its window is closing.
func (p *Process) Close() {
	p.closing.Lock()
	first := !p.closed
	p.closed = true
	p.closing.Unlock()
	if first && p.source != nil {
		_ = p.source.Close()
	}
}

// Write sends input, waiting while the console's queue is full.
func (p *Process) Write(input []byte) (int, error) { return p.console.Write(input) }

// TryWrite sends nothing, since any write to a console may wait.
func (p *Process) TryWrite([]byte) int { return 0 }

// Resize sets the console's size.
func (p *Process) Resize(cols, rows int) error {
	p.closing.Lock()
	defer p.closing.Unlock()
	if p.closed {
		return nil
	}
	return p.console.Resize(cols, rows)
}

// Mode reports that keys pass one by one, as they do into a pseudo-console.
func (p *Process) Mode() Mode { return Mode{Echo: true} }

// Foreground is the root, since a console has no foreground group.
func (p *Process) Foreground() int { return p.Tree.Root.PID }

// Waiting cannot be seen from outside a console.
func (p *Process) Waiting() Waiting { return Unknown }

// DropInput has no counterpart in a pseudo-console.
func (p *Process) DropInput() {}

// ResetMode has no counterpart in a pseudo-console.
func (p *Process) ResetMode() {}

// Pause sleeps briefly.
func Pause(d time.Duration) { time.Sleep(d) }
