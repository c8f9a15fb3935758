//go:build unix

package core

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/deskrig/deskrig/e2e"
)

func TestTwentyFrontsAtOnceStartOneDaemon(t *testing.T) {
	t.Parallel()
	rig := e2e.NewRig(t)
	var fronts sync.WaitGroup
	for range 20 {
		fronts.Go(func() { rig.Agent().Call("execute_command", e2e.Args{"command": "echo hi"}).WantInBody("hi") })
	}
	fronts.Wait()
	if starts := strings.Count(rig.Read(filepath.Join(rig.State, "daemon.log")), "daemon started"); starts != 1 || rig.Status().Clients != 20 {
		t.Errorf("%d daemons started, and the last has %d clients", starts, rig.Status().Clients)
	}
}

func TestCrashLeavesAChangeUnknownAndNeverRepeatsIt(t *testing.T) {
	t.Parallel()
	agent := e2e.NewAgent(t)
	agent.Tools()
	reply := make(chan *e2e.Result)
	go func() { reply <- agent.Call("execute_command", e2e.Args{"command": "echo ran >> count; sleep 60"}) }()
	e2e.Eventually(t, "the command runs", func() bool { data, _ := os.ReadFile(agent.Path("count")); return len(data) > 0 })
	agent.KillDaemon()
	(<-reply).WantError("OUTCOME_UNKNOWN")
	agent.Call("execute_command", e2e.Args{"command": "wc -l < count | tr -d ' '"}).WantInBody("1")
}

func TestStopEndsEverythingUntilTheNextCall(t *testing.T) {
	t.Parallel()
	agent := e2e.NewAgent(t)
	shell := agent.Call("session_create", nil).Int("pid")
	first := agent.Status().PID
	agent.MustCLI("daemon", "stop")
	if out := agent.CLI("daemon", "status"); out.Code != 3 {
		t.Errorf("status after stop: %+v", out)
	}
	e2e.WantGone(t, shell)
	agent.Call("execute_command", e2e.Args{"command": "true"}).WantField("exit_code", 0)
	if second := agent.Status().PID; second == 0 || second == first {
		t.Errorf("the daemons were %d and %d", first, second)
	}
}

func TestOneCallersKeysNeverReachAnother(t *testing.T) {
	t.Parallel()
	rig := e2e.NewRig(t)
	rig.Write(filepath.Join(rig.Home, ".profile"), "echo welcome; PATH=$PATH:$HOME/from-profile\n")
	plain := rig.Env
	rig.Env = plain.With("FIRST_ONLY", "mine")
	rig.Agent().Call("execute_command", e2e.Args{"command": "echo $FIRST_ONLY"}).WantInBody("mine")
	rig.Env = plain.With("PATH", "/own:/usr/bin:/bin")
	got := rig.Agent().Call("execute_command", e2e.Args{"command": `echo "[$FIRST_ONLY]$PATH"`})
	got.WantInBody("[]/own:", ":/usr/bin:", "/from-profile")
}

func TestNewerProgramTakesOverAtItsFirstCall(t *testing.T) {
	t.Parallel()
	agent := e2e.NewAgent(t)
	newer := agent.Write("newer", "#!")
	e2e.Run(t, agent.Program("cp", e2e.Binary(t), newer))
	e2e.Must(t, os.Chtimes(newer, time.Time{}, time.Now().Add(time.Hour)))
	shell := agent.Call("session_create", e2e.Args{"name": "kept", "command": "x=1"}).Int("pid")
	old := agent.Status().PID
	if out := e2e.Run(t, agent.Program(newer, "daemon", "status")); !strings.Contains(out.Stdout, "older than this program") {
		t.Errorf("status said %+v", out)
	}

	// Other calls go on meanwhile, and none fails or runs twice.
	agent.Call("file_write", e2e.Args{"path": "count", "content": "x"}).WantOK()
	written := "x"
	upgraded := make(chan e2e.Output, 1)
	go func() { upgraded <- e2e.Run(t, agent.Program(newer, "ls")) }()
	for len(upgraded) == 0 {
		agent.Call("file_write", e2e.Args{"path": "count", "content": "x", "append": true}).WantOK()
		written += "x"
	}
	if out := <-upgraded; !strings.Contains(out.Stdout, "kept") || agent.Status().PID == old || agent.Read("count") != written {
		t.Fatalf("the daemons were %d and %d: %+v", old, agent.Status().PID, out)
	}
	agent.Call("session_create", e2e.Args{"name": "kept", "command": "echo $x"}).WantField("pid", shell).WantBody("1\n")
}

func TestLongHomePathStillGetsASocket(t *testing.T) {
	t.Parallel()
	rig := e2e.NewRig(t)
	rig.State = filepath.Join(rig.Root, strings.Repeat("long", 40))
	rig.Env = rig.Env.With("DESKRIG_HOME", rig.State)
	shell := rig.Agent().Call("session_create", e2e.Args{"name": "kept"}).Int("pid")
	rig.MustCLI("daemon", "restart")
	rig.Agent().Call("session_create", e2e.Args{"name": "kept"}).WantField("pid", shell)
	if info, err := os.Stat(rig.State); err != nil || info.Mode().Perm() != 0o700 {
		t.Errorf("the home folder is %v, %v", info, err)
	}
}

func TestUnusableHomeSaysWhatToDo(t *testing.T) {
	t.Parallel()
	rig := e2e.NewRig(t)
	cmd := rig.Command("tools")
	cmd.Env = rig.Env.With("DESKRIG_HOME", filepath.Join(rig.Write("file", ""), "state"))
	if out := e2e.Run(t, cmd); out.Code != 1 || !strings.Contains(out.Stderr, "DESKRIG_HOME") {
		t.Errorf("got %+v", out)
	}
}

func TestWithoutDaemonSessionsEndWithTheFront(t *testing.T) {
	t.Parallel()
	agent := e2e.NewAgent(t, "--no-daemon")
	shell := agent.Call("session_create", nil).Int("pid")
	if agent.Status().Running {
		t.Error("a daemon was started")
	}
	e2e.Must(t, agent.Session.Close())
	e2e.WantGone(t, shell)
}
