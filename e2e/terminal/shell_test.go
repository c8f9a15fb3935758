//go:build linux

package terminal

import (
	"flag"
	"maps"
	"os"
	"path/filepath"
	"testing"

	"github.com/deskrig/deskrig/e2e"
)

// TestMain lets more tests run at once than there are processors, since they
// mostly wait for grace periods. The command line still overrides it.
func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "10")
	m.Run()
}

// rcFiles are where each shell's settings go, below the home folder.
var rcFiles = map[string]string{"bash": ".bashrc", "zsh": ".zshrc", "fish": ".config/fish/config.fish", "sh": ".shrc"}

// session is a shell as an agent drives it.
type session struct {
	*e2e.Agent
	t         *testing.T
	id, shell string

	// preamble starts every rc file.
	preamble string
}

func newAgent(t *testing.T) *e2e.Agent {
	rig := e2e.NewRig(t)
	rig.Env = rig.Env.WithAll(map[string]string{"ENV": filepath.Join(rig.Home, rcFiles["sh"]), "LANG": "C.UTF-8"})
	// Without this folder, fish reads every manual page in the background.
	e2e.Must(t, os.MkdirAll(filepath.Join(rig.Home, ".local/share/fish/generated_completions"), 0o755))
	return rig.Agent()
}

// prepare returns a session that has not been opened yet.
func prepare(t *testing.T, shell string) *session {
	e2e.Need(t, shell)
	s := &session{Agent: newAgent(t), t: t, shell: shell}
	if os.Getenv("DESKRIG_TEST_FRAMEWORKS") != "" {
		s.useFrameworks()
	}
	return s
}

func open(t *testing.T, shell string) *session { return prepare(t, shell).open() }

// eachShell runs a test in every shell, side by side.
func eachShell(t *testing.T, test func(t *testing.T, s *session)) {
	t.Parallel()
	for shell := range rcFiles {
		t.Run(shell, func(t *testing.T) {
			t.Parallel()
			test(t, prepare(t, shell))
		})
	}
}

func (s *session) rc(text string) *session {
	s.Write(filepath.Join(s.Home, rcFiles[s.shell]), s.preamble+text+"\n")
	return s
}

func (s *session) open(more ...e2e.Args) *session {
	s.t.Helper()
	s.id = s.Call("session_create", merge(e2e.Args{"shell": s.shell}, more)).WantOK().Str("session_id")
	return s
}

// either picks the fish spelling in fish.
func (s *session) either(posix, fish string) string {
	if s.shell == "fish" {
		return fish
	}
	return posix
}

func (s *session) call(tool string, args e2e.Args, more ...e2e.Args) *e2e.Result {
	s.t.Helper()
	return s.Call(tool, merge(e2e.Args{"session_id": s.id}, append([]e2e.Args{args}, more...)))
}

func (s *session) exec(command string, more ...e2e.Args) *e2e.Result {
	s.t.Helper()
	return s.call("session_execute", e2e.Args{"command": command}, more...)
}

// want runs a command that must end with this code and print exactly this.
func (s *session) want(command string, code int, body string) *e2e.Result {
	s.t.Helper()
	return s.exec(command).WantField("status", "done").WantField("exit_code", code).WantBody(body)
}

func (s *session) send(text string, keys ...string) *e2e.Result {
	s.t.Helper()
	return s.call("session_send_input", e2e.Args{"text": text, "keys": keys})
}

func (s *session) read(args e2e.Args) *e2e.Result {
	s.t.Helper()
	return s.call("session_read_output", args)
}

func (s *session) screen() string {
	s.t.Helper()
	return s.read(e2e.Args{"screen": true}).WantField("screen", true).Body
}

func merge(args e2e.Args, more []e2e.Args) e2e.Args {
	for _, other := range more {
		maps.Copy(args, other)
	}
	return args
}
