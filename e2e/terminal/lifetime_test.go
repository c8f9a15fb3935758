//go:build linux

package terminal

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/deskrig/deskrig/e2e"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/terminal/tree"
)

// escapers starts children that leave in every usual way, and notes their pids.
const escapers = `#!/bin/sh
stay='trap "" HUP; echo $$ >> pids; exec sleep 600'
sh -c "$stay" &
setsid sh -c "$stay" &
(setsid env -i sh -c "$stay" >/dev/null 2>&1 &)
setsid sh -c "trap '' TERM; $stay" &
until [ "$(cat pids | wc -l)" = 4 ]; do sleep 0.02; done 2>/dev/null
echo started
[ -z "$1" ] || wait
`

func wantEscapersGone(t *testing.T, rig *e2e.Rig) {
	t.Helper()
	pids := strings.Fields(rig.Read("pids"))
	for _, text := range pids {
		if pid, _ := strconv.Atoi(text); isAlive(pid) || len(pids) != 4 {
			t.Errorf("process %d of %v still runs", pid, pids)
		}
	}
	e2e.Must(t, os.Remove(rig.Path("pids")))
}

func isAlive(pid int) bool {
	_, alive := tree.Find(pid)
	return alive
}

func TestCloseEndsTheWholeTree(t *testing.T) {
	eachShell(t, func(t *testing.T, s *session) {
		s.Write("escape", escapers)
		s.open().want("./escape", 0, "started\n")
		s.call("session_close", nil).WantField("forced", true)
		wantEscapersGone(t, s.Rig)
		s.exec("true").WantError("NOT_FOUND")
		s.open().call("session_close", nil).WantField("forced", false)
		if left, _ := os.ReadDir(filepath.Join(s.State, "sessions")); len(left) > 0 {
			t.Fatalf("left on disk: %v", left)
		}
	})
}

func TestTimeoutEndsOnlyItsOwnCommand(t *testing.T) {
	eachShell(t, func(t *testing.T, s *session) {
		s.Write("escape", escapers)
		s.open().exec("sh -c 'echo $$ > earlier; exec sleep 600' &")
		s.exec("./escape wait; touch after", e2e.Args{"timeout": 10_000}).WantField("status", "timed_out").WantInBody("started\n")
		wantEscapersGone(t, s.Rig)
		s.want("sh -c 'kill -0 $(cat earlier)' && test ! -e after && echo skipped", 0, "skipped\n")
	})
}

func TestInterruptEscalates(t *testing.T) {
	e2e.Need(t, "vim")
	eachShell(t, func(t *testing.T, s *session) {
		s.open().call("session_interrupt", nil).WantField("status", "idle")
		s.Write("stubborn", "#!/bin/sh\ntrap '' INT TERM HUP; echo on; while :; do sleep 1; done")
		for _, command := range []string{
			"echo on; sleep 600", "./stubborn", "echo on; yes > /dev/null", "vim -u NONE -n -c 'normal ion'",
			s.either("echo on; while :; do :; done", "echo on; while true; end"),
			s.either("while :; do ./stubborn; done", "while true; ./stubborn; end"),
		} {
			s.exec(command+"; touch after", e2e.Args{"async": true})
			s.read(e2e.Args{"until": "^on"}).WantField("matched", true)
			if got := s.call("session_interrupt", nil); got.Str("status") != "done" || got.Int("exit_code") == 0 {
				t.Errorf("%s: %s", command, got.Text)
			}
			if os.Remove(s.Path("after")) == nil {
				t.Errorf("%s: the rest of the line still ran", command)
			}
			s.want("echo back", 0, "back\n")
		}
	})
}

func TestInterruptEndsAJobThatLacksTheTerminal(t *testing.T) {
	t.Parallel()
	e2e.Need(t, "python3")
	s := open(t, "bash")
	s.Write("give.py", "import os, time\nos.tcsetpgrp(0, os.getppid())\nprint('on')\ntime.sleep(600)")
	s.exec("python3 give.py", e2e.Args{"async": true})
	s.read(e2e.Args{"until": "^on"}).WantField("matched", true)
	s.call("session_interrupt", nil).WantField("status", "done")
	s.want("echo back", 0, "back\n")
}

func TestShellThatHasJustStartedClosesWithoutForce(t *testing.T) {
	t.Parallel()
	s := prepare(t, "bash")
	for range 50 {
		s.open().call("session_close", nil).WantField("forced", false)
	}
}

func TestOneShot(t *testing.T) {
	t.Parallel()
	a := newAgent(t)
	run := func(command string, more ...e2e.Args) *e2e.Result {
		return a.Call("execute_command", merge(e2e.Args{"command": command}, more))
	}
	if got := run("echo out; echo err >&2; echo more; exit 3"); got.Text != `{"ok":true,"status":"done","exit_code":3}`+"\nout\nerr\nmore\n" {
		t.Fatalf("got %s", got.Text)
	}
	run("cat; test -t 1").WantField("exit_code", 1).WantBody("")
	run("wc -c", e2e.Args{"stdin": strings.Repeat("x", 1_000_000)}).WantBody("1000000\n")
	run("true", e2e.Args{"stdin": strings.Repeat("x", 1_000_000)}).WantField("exit_code", 0)
	run("kill -9 $$").WantField("exit_code", 137)
	run("pwd; echo $A", e2e.Args{"cwd": "~", "env": e2e.Args{"A": "b"}}).WantBody(a.Home + "\nb\n")
	a.Call("session_list", nil).WantField("sessions", []any{})

	a.Write("escape", escapers)
	run("./escape wait", e2e.Args{"timeout": 10_000}).WantField("status", "timed_out").WantBody("started\n")
	wantEscapersGone(t, a.Rig)

	id := e2e.Args{"session_id": run("./escape").WantField("status", "done").WantField("background", true).Str("session_id")}
	a.Call("session_close", id).WantOK()
	wantEscapersGone(t, a.Rig)

	id = e2e.Args{"session_id": run("until [ -e go ]; do sleep 0.05; done; echo late; exit 5", e2e.Args{"wait": 0}).WantField("status", "running").Str("session_id")}
	a.Call("session_send_input", merge(e2e.Args{"text": "x"}, []e2e.Args{id})).WantError("INVALID_ARGUMENT", "no terminal")
	a.Write("go", "")
	a.Call("session_read_output", merge(e2e.Args{"wait": 30_000}, []e2e.Args{id})).WantField("status", "done").WantField("exit_code", 5).WantBody("late\n")
}

func TestSessionsOutliveTheirAgentAndAreShared(t *testing.T) {
	eachShell(t, func(t *testing.T, s *session) {
		s.open(e2e.Args{"name": "work"}).want(s.either("cd ..; x=1; echo before", "cd ..; set x 1; echo before"), 0, "before\n")
		s.Kill()
		first := &session{Agent: s.Rig.Agent(), t: t, id: "work"}
		second := &session{Agent: s.Rig.Agent(), t: t, id: s.id}
		first.read(nil).WantBody("before\n")
		first.want("echo $x", 0, "1\n").WantField("cwd", s.Root)
		second.read(nil).WantBody("before\n1\n")
		first.read(nil).WantBody("")
	})
}

func TestNextDaemonReapsAfterACrash(t *testing.T) {
	t.Parallel()
	s := prepare(t, "bash")
	s.Write("escape", escapers)
	s.open(e2e.Args{"name": "work"}).want("./escape", 0, "started\n")
	oneShot := s.Call("execute_command", e2e.Args{"command": "echo $$; exec sleep 600", "wait": 0}).Str("session_id")
	pid := s.Call("session_read_output", e2e.Args{"session_id": oneShot, "offset": 0, "until": `\n`}).BodyAsPID()

	// A Deskrig inside a front shares the folder, and must leave a live daemon's sessions alone.
	s.Rig.Agent("--no-daemon").Call("session_list", nil).WantField("sessions", []any{})
	s.want("kill -0 $(cat pids)", 0, "")

	s.PowerCut()
	again := &session{Agent: s.Rig.Agent(), t: t, id: "work", shell: "bash"}
	again.read(nil).WantField("status", "lost").WantBody("started\n")
	wantEscapersGone(t, s.Rig)
	e2e.WantGone(t, pid)
	again.exec("true").WantError("UNAVAILABLE", "lost")
	again.open(e2e.Args{"name": "work"}).want("echo new", 0, "new\n")
}

func TestNextDaemonReapsWhatHasNoRecord(t *testing.T) {
	t.Parallel()
	s, other := prepare(t, "bash"), prepare(t, "bash")
	s.Write("escape", escapers)
	s.open().want("./escape", 0, "started\n")
	spared := other.Call("execute_command", e2e.Args{"command": "nohup sleep 600 >/dev/null 2>&1 & echo $!"}).BodyAsPID()
	other.PowerCut()
	s.PowerCut()
	e2e.Must(t, os.RemoveAll(filepath.Join(s.State, "sessions")))
	s.MustCLI("ls")
	wantEscapersGone(t, s.Rig)
	if !spawn.Alive(spared) {
		t.Error("the process of another home folder was ended")
	}
	other.MustCLI("ls")
	e2e.WantGone(t, spared)
}

func TestDaemonStopEndsEverything(t *testing.T) {
	t.Parallel()
	s := prepare(t, "bash")
	s.Write("escape", escapers)
	s.open().want("./escape", 0, "started\n")
	s.MustCLI("daemon", "stop")
	wantEscapersGone(t, s.Rig)
}

func TestConcurrentCreatesOfOneNameMakeOneSession(t *testing.T) {
	t.Parallel()
	a := newAgent(t)
	ids := make([]string, 10)
	var calls sync.WaitGroup
	for i := range ids {
		calls.Go(func() {
			if got, err := a.Try(context.Background(), "session_create", e2e.Args{"name": "one"}); err == nil {
				ids[i], _ = got.Fields["session_id"].(string)
			}
		})
	}
	calls.Wait()
	if strings.Join(ids, "") != strings.Repeat(ids[0], len(ids)) || ids[0] == "" {
		t.Fatalf("the sessions are %v", ids)
	}
}

func TestFiveHundredSessionsLeaveNothing(t *testing.T) {
	s := open(t, "sh")
	s.call("session_close", nil)
	daemon := s.Status()
	descriptors := func() int {
		entries, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", daemon.PID))
		e2e.Must(t, err)
		return len(entries)
	}
	before := descriptors()
	pids := make([]int, 500)
	each := func(step func(i int, call func(string, e2e.Args) *e2e.Result)) {
		var workers sync.WaitGroup
		for worker := range 10 {
			workers.Go(func() {
				for i := worker; i < len(pids); i += 10 {
					step(i, func(tool string, args e2e.Args) *e2e.Result {
						got, err := s.Try(context.Background(), tool, args)
						if err != nil || got.IsError {
							t.Errorf("%s: %v %+v", tool, err, got)
							return &e2e.Result{}
						}
						return got
					})
				}
			})
		}
		workers.Wait()
	}
	each(func(i int, call func(string, e2e.Args) *e2e.Result) {
		pid, _ := call("session_create", e2e.Args{"name": fmt.Sprint(i), "shell": "sh"}).Fields["pid"].(float64)
		pids[i] = int(pid)
	})
	each(func(i int, call func(string, e2e.Args) *e2e.Result) {
		if got := call("session_execute", e2e.Args{"session_id": fmt.Sprint(i), "command": "echo $$"}); got.Body != fmt.Sprintln(pids[i]) {
			t.Errorf("session %d, process %d: %s", i, pids[i], got.Text)
		}
	})
	each(func(i int, call func(string, e2e.Args) *e2e.Result) {
		call("session_close", e2e.Args{"session_id": fmt.Sprint(i)})
		if _, err := os.Stat(fmt.Sprint("/proc/", pids[i])); err == nil && tree.Name(pids[i]) == "sh" && !isAlive(pids[i]) {
			t.Errorf("process %d was not waited for", pids[i])
		}
	})
	for _, pid := range pids {
		e2e.WantGone(t, pid)
	}
	// The daemon's pool of call workers may have grown.
	e2e.Eventually(t, "descriptors and goroutines are freed", func() bool {
		return descriptors() <= before+2 && s.Status().Goroutines <= daemon.Goroutines+12
	})
}
