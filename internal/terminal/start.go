package terminal

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/secret"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/terminal/escape"
	"github.com/deskrig/deskrig/internal/terminal/pty"
	"github.com/deskrig/deskrig/internal/terminal/shell"
	"github.com/deskrig/deskrig/internal/terminal/tree"
)

// maxArgument is below the 128 KiB at which execve refuses one argument.
const maxArgument = 100 << 10

// start runs the program. Nothing reads its output until follow is called.
// It calls enter once it has no more to look up on the disk.
func (r *Registry) start(spec *Spec, enter func() error) (*Session, error) {
	if err := checkSpec(spec); err != nil {
		return nil, err
	}
	var random [5]byte
	_, _ = rand.Read(random[:])
	id := fmt.Sprintf("sess_%x", random)
	if spec.revives != nil {
		id = spec.revives.ID
	}
	s := &Session{
		ID:         id,
		keeper:     r.keeper,
		disposable: spec.Disposable,
		Project:    spec.Project,
		Creator:    spec.Creator,
		Confined:   spec.Confine != nil,
		client:     spec.Client,
		created:    time.Now(),
		name:       spec.Name,
		program:    newProgram(&r.lister),
		storage:    r.storageFor(id),
	}
	owner := r.owner().Process
	if client := r.keeper.connect(spec.Kind != OneShot); client != nil && spec.Kind != OneShot {
		owner = client.Process
	}
	s.env = spec.Env.WithAll(map[string]string{
		tree.Variable:      id,
		tree.OwnerVariable: tree.Owner(owner, r.dir),
		"PWD":              spec.Dir,
	})
	if spec.Kind == OneShot && spec.Raw == nil {
		s.env = withoutEditors(s.env)
	}
	l := launch{spec: spec, kind: spec.Kind, env: s.env, scriptDir: s.storage.scriptDir(), secrets: r.secrets()}
	err := l.prepare()
	if err == nil {
		err = l.run(s, enter)
	}
	if err != nil {
		if l.integration != nil {
			l.integration.Close()
			_ = os.Remove(s.storage.dir)
		}
		return nil, explainStart(err)
	}
	s.storage.hasScripts = l.integration != nil
	if spec.revives != nil {
		s.succeed(spec.revives)
		spec.revives.retire()
	}
	s.assemble(r.notifyInput)
	return s, nil
}

// launch turns a Spec into a running program.
type launch struct {
	spec      *Spec
	scriptDir string
	secrets   []string

	// prepare sets these. integration is nil for a program that needs no scripts.
	kind        Kind
	words       []string
	env         spawn.Env
	shellName   string
	integration *shell.Integration
}

// prepare finds what to run, and writes the scripts that it needs.
func (l *launch) prepare() error {
	spec := l.spec
	if len(spec.Words) > 0 {
		l.words = spec.Words
		_, err := l.env.LookPath(spec.Dir, spec.Words[0])
		return err
	}
	path, err := shell.Find(l.env, spec.Dir, spec.Shell)
	if err != nil {
		return err
	}
	l.shellName = shell.Name(path)
	dialect := shell.DialectOf(path)
	command := spec.Command
	if spec.NoHangUp {
		command = "trap '' HUP; " + command
	}
	var args []string
	switch {
	case spec.Kind == Shell && dialect == nil:
		l.kind = Program
	case spec.Kind == Shell:
		l.integration = shell.NewIntegration(l.scriptDir, dialect)
		// Without its rc files, a shell would cut the history file to its default size.
		l.integration.History = spec.History && !spec.NoRC
		args, l.env, err = l.integration.Launch(l.env, !spec.NoRC)
	case dialect != nil && (dialect.Staged() || len(command) > maxArgument):
		l.integration = shell.NewIntegration(l.scriptDir, dialect)
		args, err = l.integration.Once(command)
	case dialect != nil && (spec.Kind == OneShot || shell.SearchesProcesses(command)):
		// For a service this is the exception: with -c the shell execs the last
		// program, so that the service's pid is the server's own.
		args, l.env = dialect.Unlisted(command, l.env)
	default:
		args = []string{"-c", command}
	}
	l.words = append([]string{path}, args...)
	return err
}

// run gives the session its console, and starts its program.
func (l *launch) run(s *Session, enter func() error) error {
	spec := l.spec
	words, err := l.confinedWords()
	if err != nil {
		return err
	}
	path, err := s.env.LookPath(spec.Dir, words[0])
	if err != nil {
		return err
	}
	if err := enter(); err != nil {
		return err
	}
	s.Kind = l.kind
	s.console = l.newConsole(s)
	if l.kind == Shell {
		s.shell = newShellDriver(s.console, l.integration, l.words)
	}
	process := pty.Spec{Name: s.ID, Path: path, Words: words, Dir: spec.Dir, Env: l.env, Output: s.receive}
	if s.console.display != nil {
		process.Cols, process.Rows = s.console.display.screen.Size()
	}
	if raw := spec.Raw; raw != nil {
		s.program.raw = raw
		process.Output = func(output []byte) {
			_, _ = raw.Write(output)
			s.receive(output)
		}
	}
	if spec.Stdin != nil {
		process.Stdin, err = pipeFrom(spec.Stdin, &s.program.feeding)
		if err != nil {
			return err
		}
		defer process.Stdin.Close()
	}
	integration := l.integration
	s.program.cleanUp = func() {
		if integration != nil {
			integration.Close()
		}
		s.console.text.log.Close()
	}
	if err := s.startProgram(process); err != nil {
		return err
	}
	if l.kind != Shell {
		s.console.phase = running
		s.console.addRun(cmp.Or(spec.Command, strings.Join(spec.Words, " "), l.shellName), spec.Client, spec.Timeout)
	}
	return nil
}

func (l *launch) confinedWords() ([]string, error) {
	if l.spec.Confine == nil {
		return l.words, nil
	}
	var own []string
	if l.integration != nil {
		own = append(own, l.scriptDir)
	}
	return l.spec.Confine(slices.Clone(l.words), own...)
}

func (l *launch) newConsole(s *Session) *console {
	c := &console{
		id:        s.ID,
		kind:      l.kind,
		program:   s.program,
		shellName: l.shellName,
		dir:       l.spec.Dir,
		text:      newSessionText(secret.NewMasker(s.env).With(l.secrets...)),
		lastUse:   s.created,
	}
	if l.kind != OneShot {
		cols := cmp.Or(l.spec.Cols, DefaultCols)
		c.display = newDisplay(cols, cmp.Or(l.spec.Rows, DefaultRows), s.env)
		c.text.transcript.SetWidth(cols)
	}
	return c
}

// follow starts the session's goroutines, which end when it is released.
func (s *Session) follow() {
	c := s.console
	c.mu.Lock()
	if s.Kind == OneShot {
		s.storage.keepTimer = time.AfterFunc(keepAfter, func() {
			c.mu.Lock()
			s.keep()
			c.mu.Unlock()
			if s.program.raw == nil {
				time.AfterFunc(holdAfter-keepAfter, s.hold)
				endStuckEditors(s)
			}
		})
	} else {
		s.keep()
	}
	if run := c.history.last(); run != nil {
		run.startTimer(s.stopper.timeOut)
	}
	if c.checkpoint != nil {
		c.commit()
		s.program.workers.Go(s.letGo)
	}
	c.mu.Unlock()
	s.program.workers.Go(s.program.process.Follow)
	s.program.workers.Go(s.awaitExit)
}

// receive takes the program's output.
func (s *Session) receive(output []byte) {
	c := s.console
	c.mu.Lock()
	defer c.mu.Unlock()
	var handler escape.Handler
	switch {
	case s.shell != nil:
		handler = shellOutput{s.shell}
	case c.display != nil:
		handler = c
	default:
		handler = c.text.transcript
	}
	if k := c.checkpoint; k != nil {
		k.receiving = true
		defer k.received()
	}
	dir := c.dir
	c.receive(output, handler)
	if c.dir != dir {
		s.save() // a lost shell starts again there
	}
	if c.text.end() > keepAbove {
		s.keep()
	}
	c.changed.Notify()
}

func (s *Session) awaitExit() {
	exit := s.program.wait()
	c := s.console
	c.mu.Lock()
	defer c.mu.Unlock()
	if s.shell != nil {
		s.shell.exit()
	}
	c.lost = c.lost || exit.Unknown
	c.exit(exit.Code)
	c.commit()
	if s.program.isReleased() {
		c.text.log.Close()
	}
	s.save()
	c.announce()
}

// pipeFrom returns a pipe that carries input. Its writer ends with the input, or
// with the last process that could read it; feeding is set until then.
func pipeFrom(input io.Reader, feeding *atomic.Bool) (*os.File, error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	feeding.Store(true)
	go func() {
		defer feeding.Store(false)
		defer writer.Close()
		_, _ = io.Copy(writer, input)
	}()
	return reader, nil
}

func checkSpec(spec *Spec) error {
	info, err := os.Stat(spec.Dir)
	switch {
	case errors.Is(err, os.ErrNotExist):
		return fault.New(fault.NotFound, "The folder %s does not exist. Create it, or give another cwd.", spec.Dir)
	case err != nil:
		return err
	case !info.IsDir():
		return fault.New(fault.InvalidArgument, "%s is not a folder. Give another cwd.", spec.Dir)
	}
	hasNUL := func(text string) bool { return strings.ContainsRune(text, 0) }
	if hasNUL(spec.Command) || slices.ContainsFunc(spec.Words, hasNUL) || slices.ContainsFunc(spec.Env, hasNUL) {
		return errNUL()
	}
	return nil
}

func errNUL() error {
	return fault.New(fault.InvalidArgument, "A command, argument or variable cannot hold a NUL character. Have printf write it as \\0.")
}

func explainStart(err error) error {
	switch {
	case errors.Is(err, syscall.E2BIG):
		return fault.New(fault.TooLarge,
			"The system refused the size of the arguments and environment (%w). Put large values in a file.", err)
	case errors.Is(err, syscall.ENOEXEC):
		return fault.New(fault.InvalidArgument, "%w. Start a script with a #! line, or run it through its interpreter.", err)
	case errors.Is(err, syscall.EAGAIN), errors.Is(err, syscall.ENOMEM), errors.Is(err, syscall.EMFILE), errors.Is(err, syscall.ENFILE),
		strings.Contains(err.Error(), "/dev/ptmx"):
		return fault.New(fault.Busy, "The system has no room for another process or terminal (%w). Close some sessions.", err)
	}
	return err
}
