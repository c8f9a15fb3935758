//go:build linux

package terminal

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/deskrig/deskrig/e2e"
)

// These are commands as agents habitually write them.

func TestOneShotThatOpensAnEditorFails(t *testing.T) {
	t.Parallel()
	for _, program := range []string{"vim", "tmux"} {
		e2e.Need(t, program)
	}
	for command, editor := range map[string]string{
		"git commit":                          "vim",
		"git commit -v":                       "code --wait",
		"git tag -a v1":                       "/usr/bin/nano",
		"git rebase -i --root":                "vim -u NONE",
		"EDITOR=vim git commit":               "",
		"git -c core.editor=vi commit":        "",
		"vim notes >/dev/null; test -e notes": "",
	} {
		t.Run(command, func(t *testing.T) {
			t.Parallel()
			s := prepare(t, "bash")
			s.Write(filepath.Join(s.Home, ".gitconfig"), "[user]\nname = T\nemail = t@example.com\n")
			s.oneShot("git init -q; touch a b; git add a; git commit -qm one; git add b").WantField("exit_code", 0)
			if strings.Contains(command, "rebase") {
				s.oneShot("git commit -qm two")
			}
			got := s.oneShot(command, e2e.Args{"env": e2e.Args{"EDITOR": editor}}).
				WantField("status", "done").WantInBody("no terminal", "session_create")
			if got.Int("exit_code") == 0 {
				t.Errorf("it succeeded: %s", got.Text)
			}
			s.oneShot("EDITOR=true git commit -q --amend", e2e.Args{"env": e2e.Args{"EDITOR": editor}}).WantField("exit_code", 0)
		})
	}
	s := prepare(t, "bash")
	s.oneShot("$EDITOR", e2e.Args{"env": e2e.Args{"EDITOR": "echo scripted"}}).WantBody("scripted\n")
	s.oneShot("tmux -S sock -f /dev/null new -d 'vim -u NONE'; sleep 2.5; tmux -S sock send-keys :q Enter").
		WantField("exit_code", 0).WantBody("")
}

func TestCommandDoesNotFindItsOwnShell(t *testing.T) {
	e2e.Need(t, "pgrep")
	eachShell(t, func(t *testing.T, s *session) {
		job := "absent-job-" + filepath.Base(s.Root)
		loop := "while pgrep -f " + job + s.either("; do sleep 1; done", "; sleep 1; end")
		s.oneShot(loop).WantField("status", "done").WantBody("")
		s.oneShot("pgrep -f "+job).WantField("exit_code", 1)
		s.oneShot("pgrep -f "+job+" >found").WantField("exit_code", 1)
		s.oneShot("ps -eo args >all; grep -c "+job+" all; env | grep -c _dr_; exit 7").WantField("exit_code", 7).WantBody("0\n0\n")
		s.Call("process_start", e2e.Args{"name": "web", "command": "pgrep -f " + job + " || echo alone; sleep 600", "ready_log": "alone"}).
			WantField("status", "ready")
	})
}

func TestStrictModeEndsTheCommandAndNotTheSession(t *testing.T) {
	eachShell(t, func(t *testing.T, s *session) {
		if s.shell == "fish" {
			return
		}
		s.open().want(map[bool]string{true: "set -eu", false: "set -euo pipefail"}[s.shell == "sh"], 0, "")
		s.want("grep absent /dev/null", 1, "")
		for _, broken := range []string{"echo $absent", "echo )", "cat <absent"} {
			s.want("set -e", 0, "")
			if got := s.exec(broken).WantField("status", "done"); got.Int("exit_code") == 0 {
				t.Errorf("%s gave %s", broken, got.Text)
			}
		}
		if s.shell == "sh" {
			return
		}
		s.want("false | true", 1, "")
		s.Write("strict", "set -e\necho in\nsh -c 'exit 4'\necho not\n")
		s.want("set -e; echo one; false; echo not", 1, "one\n")
		s.want("f() { sh -c 'exit 3'; echo not; }; set -e; for i in 1 2; do f; echo not; done; echo not", 3, "")
		s.want(". ./strict; echo not", 4, "in\n")
		s.want("echo $?", 0, "4\n")
		s.want("set -e; (false; echo not); echo not", 1, "")
		s.want("set -e; false || echo handled; ! true; echo on", 0, "handled\non\n")
		s.want("false; echo on", 0, "on\n")
		s.want("trap 'echo mine' ERR", 0, "")
		s.exec("set +u; false; true").WantField("exit_code", 0).WantBody("mine\n")
	})
}

func TestOutputRedirectedThroughAProgram(t *testing.T) {
	t.Parallel()
	for i, test := range []struct{ shell, redirect string }{
		{"bash", "exec > >(tee -a log) 2>&1"},
		{"bash", "exec > >(tee -a log | cat) 2> >(cat >&2)"},
		{"zsh", "exec > >(tee -a log) 2>&1"},
		{"sh", "mkfifo pipe; tee -a log <pipe & exec >pipe 2>&1"},
	} {
		t.Run(fmt.Sprint(test.shell, i), func(t *testing.T) {
			t.Parallel()
			s := prepare(t, test.shell).open()
			s.exec(test.redirect).WantField("exit_code", 0)
			for step := range 40 {
				s.want(fmt.Sprint("echo step ", step), 0, fmt.Sprintln("step", step))
			}
			s.want("echo error >&2; false", 1, "error\n")
			s.exec("seq 100000").WantField("status", "done").WantInBody("\n100000\n")
			s.want("grep -c '^100000' log", 0, "1\n")
		})
	}
}

func TestNestedProgressBars(t *testing.T) {
	t.Parallel()
	e2e.Need(t, "/usr/lib/python3/dist-packages/tqdm")
	s := prepare(t, "bash")
	s.Write("bars.py", `import sys
from tqdm import trange
width = int(sys.argv[1]) or None
for _ in trange(20, desc="outer", mininterval=0, ncols=width):
    for _ in trange(30, desc="inner", mininterval=0, miniters=1, leave=False, ncols=width):
        pass
`)
	s.open()
	for _, width := range []string{"0", "120"} {
		got := s.exec("/usr/bin/python3 bars.py "+width).WantField("exit_code", 0).WantInBody("outer: 100%", "20/20")
		if strings.Contains(strings.TrimSpace(got.Body), "\n") {
			t.Errorf("more than the last state:\n%s", got.Body)
		}
	}
}

func TestWorkBehindARelayIsNoPrompt(t *testing.T) {
	t.Parallel()
	e2e.Need(t, "script")
	relays := []string{"script -q /dev/null -c"}
	if sudo := e2e.Need(t, "sudo"); os.Getuid() == 0 {
		relays = append(relays, sudo+" sh -c")
	}
	for _, relay := range relays {
		s := open(t, "bash")
		s.exec(relay+` "printf 'linking ... '; sleep 1; printf 'step 2: '; sleep 1; echo ok"`).
			WantField("status", "done").WantInBody("linking ... step 2: ok\n")
		s.exec(relay+` 'printf "Continue "; read answer; echo got $answer'`).WantField("status", "waiting_input")
		s.send("yes\n").WantField("status", "done").WantInBody("got yes\n")
	}
}

func TestNameAndPasswordInOneInput(t *testing.T) {
	eachShell(t, func(t *testing.T, s *session) {
		s.Write("login", `#!/bin/sh
printf 'Name: '; read name; sleep 0.2
stty -echo; printf 'Password: '; read password; stty echo
echo; echo "$name ${#password}"
`)
		s.open()
		for _, args := range []e2e.Args{
			{"text": "ann\ndamson\n"},
			{"text": "ann\r\ndamson", "keys": []string{"enter"}},
			{"text": "ann\ndamson\n", "wait": 0},
		} {
			from := s.exec("./login").WantField("status", "waiting_input").Int("offset")
			s.call("session_send_input", args).WantOK()
			s.read(e2e.Args{"offset": from, "until": "never"}).WantField("status", "done").WantBody("ann\nPassword: \nann 6\n")
		}
		s.exec("sleep 0.2; ./login", e2e.Args{"async": true})
		s.send("ann\ndamson\n").WantField("status", "done").WantInBody("ann 6\n")
		s.send("./login\nann\ndamson\n").WantField("status", "done").WantInBody("ann 6\n")
		s.wantNowhere("damson")
		if e2e.Remote() == "" && !strings.Contains(s.MustCLI("audit", "--json"), `./login\nann\n***\n`) {
			t.Error("the audit log lacks the lines that were no password")
		}
	})
}
