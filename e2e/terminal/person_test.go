//go:build linux

package terminal

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/creack/pty"

	"github.com/deskrig/deskrig/e2e"
	"github.com/deskrig/deskrig/internal/terminal/escape"
	"github.com/deskrig/deskrig/internal/terminal/screen"
)

// window is a person's terminal, with deskrig running in it.
type window struct {
	t   *testing.T
	cmd *exec.Cmd
	*os.File

	mu     sync.Mutex
	screen *screen.Screen
}

func openWindow(t *testing.T, rig *e2e.Rig, args ...string) *window {
	w := &window{t: t, cmd: rig.Command(args...), screen: screen.New(90, 20)}
	var err error
	w.File, err = pty.StartWithSize(w.cmd, &pty.Winsize{Cols: 90, Rows: 20})
	e2e.Must(t, err)
	t.Cleanup(func() {
		_ = w.cmd.Process.Kill()
		_ = w.cmd.Wait()
		w.Close()
	})
	go func() {
		var scanner escape.Scanner
		for output := make([]byte, 4096); ; {
			n, err := w.Read(output)
			if err != nil {
				return
			}
			w.mu.Lock()
			scanner.Scan(output[:n], w.screen)
			w.mu.Unlock()
		}
	}()
	return w
}

func (w *window) press(keys string) {
	_, err := w.WriteString(keys)
	e2e.Must(w.t, err)
}

// shows waits for text, and returns the whole screen.
func (w *window) shows(text string) (shown string) {
	w.t.Helper()
	defer func() {
		if w.t.Failed() {
			w.t.Logf("the window shows:\n%s", shown)
		}
	}()
	e2e.Eventually(w.t, "the window shows "+text, func() bool {
		w.mu.Lock()
		defer w.mu.Unlock()
		shown = w.screen.String()
		return strings.Contains(shown, text)
	})
	return shown
}

func (w *window) exitCode() int {
	_ = w.cmd.Wait()
	return w.cmd.ProcessState.ExitCode()
}

func TestPersonAndAgentShareATerminal(t *testing.T) {
	eachShell(t, func(t *testing.T, s *session) {
		s.open(e2e.Args{"name": "work"}).want("echo before", 0, "before\n")
		w := openWindow(t, s.Rig, "attach", "work")
		w.shows("echo before\nbefore\n")
		e2e.Eventually(t, "the session takes the window's size", func() bool { return s.exec("stty size").Body == "20 90\n" })
		s.want("echo from agent", 0, "from agent\n")
		if shown := w.shows("echo from agent\nfrom agent\n"); strings.Contains(shown, "_dr") {
			t.Fatalf("the hand-over shows:\n%s", shown)
		}

		w.press("echo from per")
		w.shows("echo from per")
		s.exec("true").WantError("BUSY", "person is typing")
		w.press("son\r")
		w.shows("\nfrom person\n")
		s.read(e2e.Args{"wait": 30_000}).WantField("exit_code", 0).WantBody("from person\n")

		s.exec(`sh -c 'printf "Name: "; read name; echo "hi $name"'`).WantField("status", "waiting_input")
		w.press("Bo\r")
		s.read(e2e.Args{"until": "hi Bo\n"}).WantBody("Bo\nhi Bo\n")
		s.read(e2e.Args{"wait": 30_000}).WantField("status", "done")

		w.press("\x1d")
		if w.shows("running]"); w.exitCode() != 0 {
			t.Fatal("detaching failed")
		}
		s.want("stty size", 0, "30 120\n")
	})
}

func TestStalledViewerDoesNotSlowTheSession(t *testing.T) {
	t.Parallel()
	s := open(t, "bash")
	s.want("echo here", 0, "here\n")
	w := openWindow(t, s.Rig, "attach", "--read-only", s.id)
	w.shows("\nhere\n")
	e2e.Must(t, w.cmd.Process.Signal(syscall.SIGSTOP))
	s.exec("seq 400000").WantField("status", "done")
	e2e.Must(t, w.cmd.Process.Signal(syscall.SIGCONT))
	w.shows("399999\n400000\n")
	s.call("session_close", nil)
	w.shows("has ended]")
}

func TestAgentsCannotAttach(t *testing.T) {
	t.Parallel()
	s := open(t, "bash")
	for _, launcher := range []string{"", "setsid -w env -i HOME=$HOME PATH=$PATH "} {
		s.exec(launcher+"deskrig attach $DESKRIG_SESSION").WantField("exit_code", 1).WantInBody("person")
	}
}

func TestRunPassesEverythingThrough(t *testing.T) {
	t.Parallel()
	rig := e2e.NewRig(t)
	if got := rig.CLI("run", "--", "sh", "-c", `printf '%s|' "$@"; exit 7`, "sh", "a b", "$HOME", "--x"); got != (e2e.Output{Stdout: "a b|$HOME|--x|", Code: 7}) {
		t.Fatalf("got %+v", got)
	}
	binary := strings.Repeat("\x00\xff\x1b[0m\r\n", 100_000)
	cat := rig.Command("run", "cat")
	cat.Stdin = strings.NewReader(binary)
	if got := e2e.Run(t, cat); got.Stdout != binary || got.Code != 0 {
		t.Fatalf("got %d bytes of %d, code %d: %s", len(got.Stdout), len(binary), got.Code, got.Stderr)
	}
	if got := rig.CLI("run", "no-such-program"); got.Code == 0 || !strings.Contains(got.Stderr, "not on PATH") {
		t.Fatalf("got %+v", got)
	}
	if listed := rig.MustCLI("ls", "--all", "--json"); listed != `{"sessions":[]}`+"\n" {
		t.Fatalf("left behind: %s", listed)
	}
}

func TestInputThatRunWouldExecuteIsJudged(t *testing.T) {
	t.Parallel()
	rig := e2e.NewRig(t)
	rig.Write("zap", "#!/bin/sh\necho zapped\n")
	rig.Config("[policy]\ndeny_commands = ['zap']\n")
	pipe := func(input string, words ...string) e2e.Output {
		cmd := rig.Command(append([]string{"run", "--"}, words...)...)
		cmd.Stdin = strings.NewReader(input)
		return e2e.Run(t, cmd)
	}
	for _, words := range [][]string{{"sh"}, {"env", "bash", "-s"}, {"sh", "-c", "cat | sh"}} {
		if got := pipe("./zap\n", words...); got.Code == 0 || got.Stdout != "" || !strings.Contains(got.Stderr, "deny_commands") {
			t.Errorf("%v gave %+v", words, got)
		}
		if got := pipe("echo ./zap; exit 3\n", words...); got != (e2e.Output{Stdout: "./zap\n", Code: 3}) {
			t.Errorf("%v gave %+v", words, got)
		}
	}
}

func TestRunEndsWithItsCaller(t *testing.T) {
	t.Parallel()
	rig := e2e.NewRig(t)
	for _, signal := range []os.Signal{os.Interrupt, os.Kill} {
		cmd := rig.Command("run", "sh", "-c", "echo $$; exec sleep 600")
		out, err := cmd.StdoutPipe()
		e2e.Must(t, err)
		e2e.Must(t, cmd.Start())
		var pid int
		_, err = fmt.Fscan(out, &pid)
		e2e.Must(t, err)
		e2e.Must(t, cmd.Process.Signal(signal))
		if _ = cmd.Wait(); signal == os.Interrupt && cmd.ProcessState.ExitCode() != 130 {
			t.Errorf("Ctrl-C gave %v", cmd.ProcessState)
		}
		e2e.WantGone(t, pid)
	}
}

func TestRunOnATerminalCanBeDrivenByAnAgent(t *testing.T) {
	t.Parallel()
	a := newAgent(t)
	w := openWindow(t, a.Rig, "run", "--", "sh", "-c", `stty size; printf "Code: "; read code; exit $code`)
	w.shows("20 90\nCode:")
	row := strings.Fields(strings.Split(a.MustCLI("ls"), "\n")[1])
	if row[2] != "program" {
		t.Fatalf("ls shows %v", row)
	}
	a.Call("session_send_input", e2e.Args{"session_id": row[0], "text": "6\n"})
	if code := w.exitCode(); code != 6 {
		t.Fatalf("the exit code is %d", code)
	}
}
