package terminal

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/secret"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/terminal/pty"
	"github.com/deskrig/deskrig/internal/terminal/screen"
	"github.com/deskrig/deskrig/internal/terminal/shell"
	"github.com/deskrig/deskrig/internal/terminal/textlog"
	"github.com/deskrig/deskrig/internal/terminal/transcript"
	"github.com/deskrig/deskrig/internal/terminal/tree"
)

const (
	// maxArgument is below the 128 KiB at which execve refuses one argument.
	maxArgument = 100 << 10

	// A OneShot goes to disk after this long or this much output.
	keepAfter = 200 * time.Millisecond
	keepAbove = 64 << 10

	// A shell has stalled if it has done nothing for stallLimit before its first
	// prompt. One that keeps working gets until startLimit.
	stallLimit = 4 * time.Second
	startLimit = 45 * time.Second
)

// Environment returns base as a session gets it: pagers off and TERM set. Add
// the variables that a caller asked for afterwards, so that they win.
func Environment(base spawn.Env) spawn.Env {
	return AttendedEnvironment(base).WithAll(map[string]string{
		"PAGER": "cat", "GIT_PAGER": "cat", "MANPAGER": "cat", "SYSTEMD_PAGER": "cat",
		"GH_PAGER": "cat", "PSQL_PAGER": "cat", "BAT_PAGER": "cat", "AWS_PAGER": "",
	})
}

// AttendedEnvironment is Environment for a person, who can use a pager.
func AttendedEnvironment(base spawn.Env) spawn.Env {
	// These describe the terminal that the caller itself runs in.
	return base.Without("COLUMNS", "LINES", "TMUX", "TMUX_PANE", "STY", "TERM_PROGRAM", "TERM_SESSION_ID", "OLDPWD", spawn.HelperVariable).With("TERM", "xterm-256color")
}

// start runs the program. Nothing reads its output until follow is called.
func (r *Registry) start(spec *Spec) (*Session, error) {
	if err := checkSpec(spec); err != nil {
		return nil, err
	}
	var id [5]byte
	_, _ = rand.Read(id[:])
	s := &Session{
		ID: fmt.Sprintf("sess_%x", id), Kind: spec.Kind, Project: spec.Project, Creator: spec.Creator, Confined: spec.Confine != nil,
		registry: r, client: spec.Client, created: time.Now(), log: &textlog.Log{},
		exited: make(chan struct{}), released: make(chan struct{}), name: spec.Name, dir: spec.Dir,
		gap: gap{usual: [2]int{maxUsual, maxUsual}}, lookout: lookout{turn: make(chan struct{}, 1)},
	}
	s.env = spec.Env.WithAll(map[string]string{tree.Variable: s.ID, tree.OwnerVariable: tree.Owner(r.owner().Process, r.dir), "PWD": spec.Dir})
	if s.masker = secret.NewMasker(s.env); len(spec.Secrets) > 0 {
		s.masker = s.masker.With(spec.Secrets...)
	}
	s.transcript, s.lastUse = transcript.New(s.log, s.masker), s.created
	if err := s.spawn(spec); err != nil {
		if s.link != nil {
			s.link.Close()
			_ = os.Remove(s.storeDir())
		}
		return nil, explainStart(err)
	}
	if s.Kind != Shell {
		s.phase = running
		s.addRun(cmp.Or(spec.Command, strings.Join(spec.Words, " "), s.shell), spec.Client, spec.Timeout)
	}
	return s, nil
}

func explainStart(err error) error {
	switch {
	case errors.Is(err, syscall.E2BIG):
		return fault.New(fault.TooLarge, "The system refused the size of the arguments and environment (%w). Put large values in a file.", err)
	case errors.Is(err, syscall.ENOEXEC):
		return fault.New(fault.InvalidArgument, "%w. Start a script with a #! line, or run it through its interpreter.", err)
	case errors.Is(err, syscall.EAGAIN), errors.Is(err, syscall.ENOMEM), errors.Is(err, syscall.EMFILE), errors.Is(err, syscall.ENFILE),
		strings.Contains(err.Error(), "/dev/ptmx"):
		return fault.New(fault.Unavailable, "The system has no room for another process or terminal (%w). Close some sessions.", err)
	}
	return err
}

func checkSpec(spec *Spec) error {
	if info, err := os.Stat(spec.Dir); errors.Is(err, os.ErrNotExist) {
		return fault.New(fault.NotFound, "The folder %s does not exist. Create it, or give another cwd.", spec.Dir)
	} else if err != nil {
		return err
	} else if !info.IsDir() {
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

func (s *Session) spawn(spec *Spec) error {
	program := pty.Spec{Name: s.ID, Dir: spec.Dir, Output: s.receive}
	var err error
	if program.Words, program.Env, err = s.prepare(spec); err != nil {
		return err
	}
	s.words = program.Words
	if spec.Confine != nil {
		var own []string
		if s.link != nil {
			own = append(own, s.linkDir())
		}
		if program.Words, err = spec.Confine(slices.Clone(program.Words), own...); err != nil {
			return err
		}
	}
	if program.Path, err = s.env.LookPath(spec.Dir, program.Words[0]); err != nil {
		return err
	}
	if spec.Kind != OneShot {
		program.Cols, program.Rows = cmp.Or(spec.Cols, DefaultCols), cmp.Or(spec.Rows, DefaultRows)
		s.screen = screen.New(program.Cols, program.Rows)
		colors := s.env.Get("COLORFGBG")
		s.screen.Light = strings.HasSuffix(colors, ";15") || strings.HasSuffix(colors, ";7")
		s.transcript.SetWidth(program.Cols)
	}
	if raw := spec.Raw; raw != nil {
		s.raw = raw
		program.Output = func(output []byte) {
			_, _ = raw.Write(output)
			s.receive(output)
		}
	}
	if spec.Stdin != nil {
		if program.Stdin, err = feed(spec.Stdin); err != nil {
			return err
		}
		defer program.Stdin.Close()
	}
	if s.process, err = pty.Start(program); err != nil {
		return err
	}
	s.tree = s.process.Tree
	return nil
}

// feed returns a pipe that carries input. Its writer ends with the input, or
// with the last process that could read it.
func feed(input io.Reader) (*os.File, error) {
	reader, writer, err := os.Pipe()
	if err == nil {
		go func() {
			defer writer.Close()
			_, _ = io.Copy(writer, input)
		}()
	}
	return reader, err
}

// prepare returns the words to run and their environment.
func (s *Session) prepare(spec *Spec) ([]string, spawn.Env, error) {
	if len(spec.Words) > 0 {
		_, err := s.env.LookPath(spec.Dir, spec.Words[0])
		return spec.Words, s.env, err
	}
	path, err := shell.Find(s.env, spec.Dir, spec.Shell)
	if err != nil {
		return nil, nil, err
	}
	s.shell = shell.Name(path)
	dialect := shell.DialectOf(path)
	switch {
	case spec.Kind == Shell && dialect == nil:
		s.Kind = Program
		return []string{path}, s.env, nil
	case spec.Kind == Shell:
		s.link = shell.NewLink(s.linkDir(), dialect)
		args, env, err := s.link.Launch(s.env, !spec.NoRC)
		return append([]string{path}, args...), env, err
	case dialect != nil && (dialect.Staged() || len(spec.Command) > maxArgument):
		s.link = shell.NewLink(s.linkDir(), dialect)
		args, err := s.link.Once(spec.Command)
		return append([]string{path}, args...), s.env, err
	}
	return []string{path, "-c", spec.Command}, s.env, nil
}

// follow starts the session's two goroutines, which end when it is released.
func (s *Session) follow() {
	s.mu.Lock()
	if s.Kind == OneShot {
		s.keepTimer = time.AfterFunc(keepAfter, s.Keep)
	} else {
		s.keep()
	}
	if run := s.lastRun(); run != nil {
		s.startClock(run)
	}
	s.mu.Unlock()
	s.workers.Go(s.process.Follow)
	s.workers.Go(s.awaitExit)
}

// awaitPrompt returns when a new shell has come to its first prompt.
func (s *Session) awaitPrompt(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, startLimit)
	defer cancel()
	check := time.NewTicker(100 * time.Millisecond)
	defer check.Stop()
	for worked := time.Now(); ; {
		changed := s.Changed()
		s.mu.Lock()
		phase := s.phase
		s.mu.Unlock()
		if phase == ended {
			return s.startFailure("exited with code %d before its first prompt", s.ExitCode())
		} else if phase != starting {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return s.startFailure("is still running %s and has shown no prompt", s.Foreground().Program)
		case <-check.C:
			if s.probe() == pty.Blocked && s.stalled() {
				return s.startFailure("is waiting for input in %s before its first prompt", s.Foreground().Program)
			}
			if s.tree.Working() {
				worked = time.Now()
			} else if time.Since(worked) > stallLimit && s.stalled() {
				return s.startFailure("is stuck in %s before its first prompt", s.Foreground().Program)
			}
		}
	}
}

func (s *Session) stalled() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	// A prompt framework may be waiting for our answer to a question.
	return s.phase == starting && time.Since(s.lastOutput) > listeningQuiet
}

func (s *Session) startFailure(format string, args ...any) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	shown := ""
	if lines := strings.Split(strings.TrimSpace(s.screen.String()), "\n"); lines[0] != "" {
		shown = fmt.Sprintf(" It printed %q.", s.masker.Mask(strings.Join(lines[max(len(lines)-5, 0):], "\n")))
	}
	return fault.New(fault.NotReady, "The shell %s %s; the cause is likely in its rc file (%s).%s Fix that file, or pass no_rc:true to start without it.",
		s.shell, fmt.Sprintf(format, args...), s.link.RCFile(), shown)
}
