//go:build unix

package process_test

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/deskrig/deskrig/e2e"
)

// replacements are the ways in which a daemon goes and leaves its services running.
var replacements = map[string]func(*e2e.Rig){
	"crash":   (*e2e.Rig).KillDaemon,
	"restart": func(rig *e2e.Rig) { rig.MustCLI("daemon", "restart") },
}

func TestAStackOutlivesItsDaemon(t *testing.T) {
	t.Parallel()
	for name, replace := range replacements {
		t.Run(name, func(t *testing.T) {
			agent := newAgent(t)
			agent.Write("deskrig.toml", step("migrate")+service("db", `needs = ["migrate"]`)+service("api", `needs = ["db"]`))
			wantSteps(t, agent.Call("workflow_run", nil), "ready migrate=done db=ready api=ready")
			describe := func() (text string) {
				for _, each := range list(agent, nil) {
					text += fmt.Sprintln(each.Name, each.PID, each.Status, each.Command)
				}
				return text
			}
			want := describe()
			replace(agent.Rig)
			if got := describe(); got != want {
				t.Fatalf("they were:\n%sand are:\n%s", want, got)
			}
			agent.Call("log_query", e2e.Args{"name": "db", "since": "1h"}).WantBody("set\n")
			agent.MustCLI("down")
			wantTrace(agent, "+migrate +db +api -api -db")
		})
	}
}

func TestAServiceIsStillWatchedAndRestartedWithItsSecrets(t *testing.T) {
	t.Parallel()
	for name, replace := range replacements {
		t.Run(name, func(t *testing.T) {
			agent := newAgent(t)
			port := freePort()
			agent.Call("process_start", e2e.Args{
				"name": "web", "command": "echo key $API_KEY; " + gate("go") + "; exec " + serve(port),
				"env": e2e.Args{"API_KEY": "only-in-memory"}, "port": port, "restart": true, "wait": 0,
			}).WantField("status", "starting")
			replace(agent.Rig)
			agent.Write("go", "")
			isReady := func(restarts int) func() bool {
				return func() bool {
					all := list(agent, nil)
					return len(all) == 1 && all[0].Status == "ready" && all[0].Restarts == restarts
				}
			}
			e2e.Eventually(t, "it is ready", isReady(0))

			// Only the note of a coming restart is left to keep the keeper.
			e2e.Must(t, syscall.Kill(serverPID(t, port), syscall.SIGKILL))
			replace(agent.Rig)
			e2e.Eventually(t, "it is back", isReady(1))
			if logs := agent.Call("log_query", e2e.Args{"name": "web"}).Body; strings.Count(logs, "key ***\n") != 2 {
				t.Errorf("it printed %q", logs)
			}
			if found := e2e.Run(t, agent.Program("grep", "-rl", "only-in-memory", agent.State)); found.Stdout != "" {
				t.Errorf("the key is in %s", found.Stdout)
			}
		})
	}
}

func TestLostServicesAreListedAndUpStartsThemAgain(t *testing.T) {
	agent := newAgent(t)
	agent.Write("deskrig.toml", service("db"))
	agent.MustCLI("up")
	byHand := agent.Call("process_start", e2e.Args{"name": "other", "command": "echo up; sleep 600", "ready_log": "up"}).Int("pid")
	agent.PowerCut()
	if all := list(agent, nil); len(all) != 2 || all[0].Status != "lost" || all[1].Status != "lost" {
		t.Fatalf("listed: %+v", all)
	}
	e2e.WantGone(t, byHand)
	agent.Call("log_query", e2e.Args{"name": "other"}).WantBody("up\n")
	agent.MustCLI("up")
	agent.Call("process_stop", e2e.Args{"name": "other"}).WantOK()
	agent.MustCLI("daemon", "restart")
	if all := list(agent, nil); len(all) != 1 || all[0].Status != "ready" {
		t.Fatalf("listed: %+v", all)
	}
	agent.Call("process_stop", e2e.Args{"pid": agent.Status().KeeperPID, "force": true}).WantError("INVALID_ARGUMENT", "Deskrig itself")
}

func TestLogsFollowThroughACrash(t *testing.T) {
	agent := newAgent(t)
	agent.Call("process_start", e2e.Args{"name": "web", "command": "echo one; " + gate("go") + "; echo two; sleep 600", "ready_log": "one"}).WantOK()
	follow := agent.Program("sh", "-c", "exec deskrig logs -f web > followed")
	e2e.Must(t, follow.Start())
	waitForFile(agent.Rig, "followed")
	agent.KillDaemon()
	agent.Write("go", "")
	e2e.Eventually(t, "the next line comes", func() bool { return strings.HasSuffix(agent.Read("followed"), "one\ntwo\n") })
	agent.MustCLI("daemon", "stop")
	if err := follow.Wait(); err != nil || agent.Status().Running {
		t.Errorf("it ended with %v, and the daemon is %+v", err, agent.Status())
	}
}
