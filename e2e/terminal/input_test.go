//go:build linux

package terminal

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/deskrig/deskrig/e2e"
)

func TestPasswordPrompt(t *testing.T) {
	e2e.Need(t, "python3")
	eachShell(t, func(t *testing.T, s *session) {
		s.open().exec(`python3 -c 'import getpass; print(len(getpass.getpass("Code: ")))'`).
			WantField("status", "waiting_input").WantField("secret", true).WantBody("Code: ")
		s.send("plum").WantField("status", "waiting_input").WantBody("")
		s.send("", "enter").WantField("status", "done").WantField("exit_code", 0).WantBody("\n4\n")
		s.wantNowhere("plum")
	})
}

func TestQuestionsAreAnswered(t *testing.T) {
	eachShell(t, func(t *testing.T, s *session) {
		s.open().exec(`sh -c 'printf "Name: "; read name; echo "hi $name"; exit 2'`).
			WantField("status", "waiting_input").WantField("secret", nil).WantBody("Name: ")
		s.send("Bo\n").WantField("status", "done").WantField("exit_code", 2).WantBody("hi Bo\n")

		s.exec("true | sh -c 'cat /dev/tty' | cat").WantField("status", "waiting_input")
		s.send("", "ctrl+d").WantField("status", "done")

		s.exec("wc -c").WantField("status", "waiting_input")
		s.send(strings.Repeat("x", 100_000)+"\n", "ctrl+d").WantField("status", "done").WantInBody("100001\n")

		s.exec("wc -c").WantField("status", "waiting_input")
		s.send(strings.Repeat("x", 3000))
		s.send(strings.Repeat("x", 3000)+"\n", "ctrl+d").WantField("status", "done").WantInBody("6001\n")

		s.exec(s.either("read line", "read -P '' line")).WantField("status", "waiting_input")
		s.send("to the shell", "enter").WantField("status", "done")
		s.want("echo $line", 0, "to the shell\n")
	})
}

func TestREPLs(t *testing.T) {
	e2e.Need(t, "python3")
	e2e.Need(t, "node")
	eachShell(t, func(t *testing.T, s *session) {
		s.open().exec("python3 -q").WantField("status", "waiting_input").WantBody(">>> ")
		s.send("6*7", "enter").WantField("status", "waiting_input").WantBody("42\n>>> ")
		s.send("import time; time.sleep(0.6); print('slept')\n").WantBody("slept\n>>> ")
		long := "len('" + strings.Repeat("abc ", 100) + "')"
		s.send(long, "enter").WantBody("400\n>>> ")
		s.send("", "ctrl+d").WantField("status", "done").WantField("exit_code", 0)

		s.exec("node").WantField("status", "waiting_input")
		s.read(e2e.Args{"offset": 0, "until": "^> $"}).WantField("matched", true)
		from := s.send("6*7", "enter").WantField("status", "waiting_input")
		s.read(e2e.Args{"offset": 0, "until": `^> 6\*7\n42\n> $`}).WantField("matched", true)
		s.send("process.exit(3)", "enter")
		s.read(e2e.Args{"offset": from.Int("offset"), "until": "never"}).WantField("exit_code", 3)
	})
}

func TestSeveralLinesGetAllTheirAnswers(t *testing.T) {
	t.Parallel()
	e2e.Need(t, "python3")
	// Like linenoise, this one discards unread input each time that it prompts.
	const flushing = `import os, termios, tty
before = termios.tcgetattr(0)
while True:
    tty.setraw(0)
    os.write(1, b"> ")
    line = b""
    while not line.endswith(b"\r"):
        line += os.read(0, 1)
    termios.tcsetattr(0, termios.TCSAFLUSH, before)
    print(eval(line), flush=True)
`
	for _, command := range []string{"python3 -q", "python3 flushing.py", "bash --norc"} {
		s := prepare(t, "bash")
		s.Write("flushing.py", flushing)
		lines := "6*7\n__import__('time').sleep(0.5) or 6*8\n6*9\n"
		if command == "bash --norc" {
			lines = "echo $((6*7))\nsleep 0.5; echo $((6*8))\necho $((6*9))\n"
		}
		s.open(e2e.Args{"command": command}).send(lines).WantField("status", "waiting_input").WantInBody("42\n", "48\n", "54\n")
	}
}

func TestNestedShell(t *testing.T) {
	eachShell(t, func(t *testing.T, s *session) {
		s.open().exec("env PS1='inner> ' bash --norc").WantField("status", "waiting_input").WantBody("inner> ")
		s.exec("true").WantError("BUSY", "session_send_input")
		s.send("sleep 0.6; echo nested", "enter").WantField("status", "waiting_input").WantBody("nested\ninner> ")
		s.send("exit 4", "enter").WantField("status", "done").WantField("exit_code", 4)
		s.want("echo outer", 0, "outer\n")
	})
}

func TestCommandsTypedAtThePrompt(t *testing.T) {
	eachShell(t, func(t *testing.T, s *session) {
		s.open().want("true", 0, "")
		s.send("echo ty").WantField("status", "idle").WantBody("")
		s.send("ped; false", "enter").WantField("status", "done").WantField("exit_code", 1).WantBody("typed\n")
		s.send("", "enter").WantBody("")
		s.send("echo one\nsleep 0.3; echo two\n").WantInBody("one\n", "two\n")
		s.send("echo abandoned")
		s.want("echo clean", 0, "clean\n")
		if listed := s.call("session_list", nil).Text; !strings.Contains(listed, `"command":"echo typed; false"`) {
			t.Fatalf("the history lacks the typed command: %s", listed)
		}
	})
}

func TestInputThatNobodyReadDoesNotJoinTheNextCommand(t *testing.T) {
	eachShell(t, func(t *testing.T, s *session) {
		s.open()
		for _, next := range []func(){
			func() { s.want("echo clean", 0, "clean\n") },
			func() { s.send("echo clean", "enter").WantBody("clean\n") },
		} {
			s.exec("sh -c 'echo ready; until [ -e go ]; do sleep 0.05; done; rm go'", e2e.Args{"async": true})
			s.read(e2e.Args{"until": "ready"})
			s.call("session_send_input", e2e.Args{"text": "stray", "wait": 0})
			s.Write("go", "")
			s.read(e2e.Args{"wait": 30_000}).WantField("status", "done")
			next()
		}
	})
}

func TestTerminalQueriesAreAnswered(t *testing.T) {
	e2e.Need(t, "python3")
	eachShell(t, func(t *testing.T, s *session) {
		s.Write("ask.py", `import os, termios, tty
before = termios.tcgetattr(0)
tty.setraw(0)
os.write(1, b"abc\x1b]11;?\x07\x1b[c\x1b[6n")
answer = b""
while not answer.endswith(b"R"):
    answer += os.read(0, 1)
termios.tcsetattr(0, termios.TCSANOW, before)
print(" got", answer.replace(b"\x1b", b"^").decode())
`)
		s.open(e2e.Args{"env": e2e.Args{"COLORFGBG": "0;15"}}).want("printf '\\033[2J\\033[H\\n'; python3 ask.py", 0, "\nabc got ^]11;rgb:ffff/ffff/ffff^[?62;22c^[2;4R\n")
	})
}

func TestGitHasNoPagerAndItsEditorCanBeDriven(t *testing.T) {
	e2e.Need(t, "vim")
	eachShell(t, func(t *testing.T, s *session) {
		s.Write(filepath.Join(s.Home, ".gitconfig"), "[user]\nname = T\nemail = t@example.com\n[core]\npager = less\neditor = vim -u NONE\n")
		s.rc("export GIT_PAGER=less").open(e2e.Args{"rows": 10}).exec("git init -q .; git commit --allow-empty").
			WantField("status", "waiting_input").WantField("screen", true)
		s.read(e2e.Args{"until": "Please enter the commit message"}).WantField("matched", true)
		s.send("i"+strings.Repeat("a line\n", 30), "escape").WantField("screen", true)
		s.send(":wq", "enter")
		s.read(e2e.Args{"until": "never"}).WantField("status", "done").WantField("exit_code", 0)
		s.want("git log --format=%B", 0, strings.Repeat("a line\n", 30)+"\n")
	})
}

func TestTopIsShownAsAScreen(t *testing.T) {
	e2e.Need(t, "top")
	eachShell(t, func(t *testing.T, s *session) {
		s.open().exec("top -d 0.2").WantField("status", "waiting_input")
		if shown := s.read(e2e.Args{"until": "PID +USER"}).WantField("screen", true).Body; strings.Count(shown, "load average") != 1 {
			t.Fatalf("not one frame:\n%s", shown)
		}
		s.send("q")
		s.read(e2e.Args{"until": "never"}).WantField("status", "done")
		s.want("clear; echo text", 0, "text\n")
	})
}

func TestScreenEqualsTmux(t *testing.T) {
	t.Parallel()
	for _, program := range []string{"tmux", "vim", "less", "python3", "node"} {
		e2e.Need(t, program)
	}
	tmuxKeys := map[string]string{"enter": "Enter", "escape": "Escape", "ctrl+d": "C-d", "ctrl+a": "C-a", "up": "Up", "down": "Down", "left": "Left", "space": "Space", "ctrl+e": "C-e", "ctrl+y": "C-y"}
	for command, steps := range map[string][]string{
		"vim -u NONE -N -n -i NONE text": {":set nu", "enter", "ctrl+d", "5jdd", "Onew 汉字 e\u0301", "escape", ":vsplit", "enter", "ctrl+e", "ctrl+y", "/line 7", "enter", "G"},
		"less text":                      {"space", "down", "up", "/line 9", "enter", "G", "b"},
		"python3 -q":                     {"x = '" + strings.Repeat("宽 wide ", 14) + "'", "ctrl+a", "y = ", "enter", "print(y * 9)", "enter", "up", "left", "0"},
		"node":                           {"[1, 2, 3].map(n => ({n, text: 'abc'.repeat(20)}))", "enter", "up", "left", "left"},
	} {
		t.Run(strings.Fields(command)[0], func(t *testing.T) {
			t.Parallel()
			s := prepare(t, "sh")
			s.Write("text", e2e.Run(t, s.Program("seq", "-f", "line %g\t中文 "+strings.Repeat("long ", 15), "120")).Stdout)
			tmux := func(args ...string) string {
				return e2e.Run(t, s.Program("tmux", append([]string{"-u", "-f", "/dev/null", "-S", s.Path("tmux.sock")}, args...)...)).Stdout
			}
			command = "clear; NODE_REPL_HISTORY= " + command
			tmux("new-session", "-d", "-x", "80", "-y", "24", command)
			defer tmux("kill-server")
			s.open(e2e.Args{"cols": 80, "rows": 24}).exec(command)
			var ours, theirs string
			defer func() {
				if t.Failed() {
					t.Logf("ours:\n%s\ntmux:\n%s", ours, theirs)
				}
			}()
			for _, step := range append(steps, "") {
				e2e.Eventually(t, "the screens agree before "+step, func() bool {
					ours, theirs = strings.TrimRight(s.screen(), "\n"), strings.TrimRight(tmux("capture-pane", "-p"), "\n")
					return ours == theirs && ours != "" && !strings.HasSuffix(ours, "information.")
				})
				if key, named := tmuxKeys[step]; named {
					tmux("send-keys", key)
					s.send("", step)
				} else if step != "" {
					tmux("send-keys", "-l", step)
					s.send(step)
				}
			}
		})
	}
}

func TestRelayWaitsForItsFarEnd(t *testing.T) {
	t.Parallel()
	e2e.Need(t, "script")
	s := open(t, "bash")
	s.want("script -qc 'sleep 1; echo far' /dev/null", 0, "far\n")
	s.exec("PS1='far> ' script -qc 'exec sh' /dev/null").WantField("status", "waiting_input").WantInBody(" ")
	s.send("sleep 1; echo $((6*7))\n").WantField("status", "waiting_input").WantInBody("42\n")
}

func TestInputRightAfterAnAsyncCommand(t *testing.T) {
	eachShell(t, func(t *testing.T, s *session) {
		s.open().exec("head -n 1 > got", e2e.Args{"async": true})
		s.send("line\n").WantField("status", "done")
		s.want("cat got", 0, "line\n")
	})
}

func TestDeniedCommandCannotBeTypedInPieces(t *testing.T) {
	eachShell(t, func(t *testing.T, s *session) {
		s.Write("zap", "#!/bin/sh\ntouch zapped\n")
		s.Config("[policy]\ndeny_commands = [\"zap\"]\n")
		s.rc("alias z=./zap").open()
		refused := func(got *e2e.Result) {
			t.Helper()
			if !got.IsError {
				t.Errorf("not refused: %s", got.Text)
			}
			s.call("session_interrupt", nil)
		}
		refused(s.exec("z"))
		s.send("./za")
		refused(s.send("p", "enter"))
		s.send("./za\\\n")
		s.send("p\n")
		s.exec("sleep 600", e2e.Args{"async": true})
		refused(s.send("./zap\n"))
		s.exec("stty -echo; env ENV= PS1=Password: sh").WantField("status", "waiting_input")
		refused(s.send("./zap\n"))
		s.want("test -e zapped", 1, "")
	})
}

func TestSandboxedSession(t *testing.T) {
	eachShell(t, func(t *testing.T, s *session) {
		s.open().want("true", 0, "") // fish writes its settings at its first prompt ever
		s.call("session_close", nil)
		s.Agent = s.Rig.Agent("--sandbox")
		if got := s.Call("execute_command", e2e.Args{"command": "true"}); strings.Contains(got.Text, "UNAVAILABLE") {
			t.Skip("this kernel has no sandbox")
		}
		s.open().want("echo inside", 0, "inside\n")
		s.exec("head -n 1").WantField("status", "waiting_input")
		s.send("line\n").WantField("status", "done").WantBody("line\n")
		staged, _ := filepath.Glob(filepath.Join(s.State, "sessions", "*", "shell", "command"))
		if len(staged) != 1 {
			t.Fatalf("the staged commands are %v", staged)
		}
		// In a script, the policy does not see the path, so only the sandbox refuses.
		s.Write("other", "#!/bin/sh\ncat '"+staged[0]+"' || echo unread\ntouch '"+staged[0]+".new' || echo unwritten\n(echo >>'"+staged[0]+"') || echo unchanged\n")
		s.Call("execute_command", e2e.Args{"command": "sh other 2>/dev/null"}).WantBody("unread\nunwritten\nunchanged\n")
		s.Write("escape", escapers)
		s.want("./escape", 0, "started\n")
		s.call("session_close", nil).WantOK()
		wantEscapersGone(t, s.Rig)
		if left, _ := filepath.Glob(filepath.Dir(staged[0])); len(left) > 0 {
			t.Fatalf("left behind: %v", left)
		}
	})
}

func TestTypingAheadOfABusyProgram(t *testing.T) {
	t.Parallel()
	e2e.Need(t, "python3")
	s := open(t, "bash")
	s.exec("python3 -q").WantField("status", "waiting_input")
	now := e2e.Args{"wait": 0}
	s.call("session_send_input", e2e.Args{"text": "import os, time\nwhile not os.path.exists('go'): time.sleep(0.05)\n\n"}, now).WantOK()
	for _, text := range []string{"print(6*7)\n", "x = {'a': \"it's\"}\n", "\x1b[A\n"} {
		s.call("session_send_input", e2e.Args{"text": text}, now).WantField("status", "running")
	}
	s.Write("go", "")
	s.read(e2e.Args{"offset": 0, "until": "^42$"}).WantField("matched", true)
	s.send("", "ctrl+c").WantField("status", "waiting_input")
}
