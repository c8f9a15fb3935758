//go:build unix

package process_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/deskrig/deskrig/e2e"
)

func TestTheRecordTellsOfFailures(t *testing.T) {
	agent := newAgent(t)
	session := agent.Call("session_create", e2e.Args{"shell": "sh"}).Str("session_id")
	late := gate("go") + "; sh -c 'exit 4'"
	agent.Call("execute_command", e2e.Args{"command": "true"}).WantOK()
	agent.Call("execute_command", e2e.Args{"command": "exit 3"}).WantOK()
	agent.Call("execute_command", e2e.Args{"command": "sleep 600", "timeout": 50}).WantOK()
	agent.Call("execute_command", e2e.Args{"command": "sleep 600", "timeout": 300, "wait": 0}).WantOK()
	agent.Call("execute_command", e2e.Args{"command": late, "wait": 0}).WantOK()
	agent.Call("session_execute", e2e.Args{"session_id": session, "command": "sleep 600", "wait": 200}).WantOK()
	agent.Call("session_interrupt", e2e.Args{"session_id": session}).WantOK()
	agent.Call("session_execute", e2e.Args{"session_id": session, "command": late, "wait": 0}).WantOK()
	agent.Call("process_start", e2e.Args{"name": "fine", "command": "echo set; sleep 600", "ready_log": "set"}).WantOK()
	agent.Call("process_stop", e2e.Args{"name": "fine"}).WantOK()
	agent.Call("process_start", e2e.Args{"name": "crash", "command": "echo set; " + late, "ready_log": "set"}).WantOK()
	agent.Write("deskrig.toml", fmt.Sprintf("steps.now.command = 'exit 2'\nsteps.late.command = %q", "echo x > made; "+late))
	agent.Call("workflow_run", e2e.Args{"name": "now"}).WantField("status", "failed")
	agent.Call("workflow_run", e2e.Args{"name": "late", "wait": 0}).WantField("status", "starting")
	agent.Write("go", "")
	agent.Call("workflow_run", e2e.Args{"name": "late"}).WantField("status", "failed")
	agent.Call("session_read_output", e2e.Args{"session_id": session, "wait": 60000}).WantOK()

	const want = "session_create:ok execute_command:ok execute_command:failed execute_command:timed_out execute_command:timed_out " +
		"execute_command:failed session_execute:stopped session_interrupt:ok session_execute:failed " +
		"process_start:ok process_stop:ok process_start:failed workflow_run:failed workflow_run:failed"
	type line struct {
		ID, Tool, Outcome string
		Paths             []string
	}
	var log struct{ Entries []line }
	got := ""
	defer func() { t.Log(got) }()
	e2e.Eventually(t, "every end is on record", func() bool {
		e2e.Must(t, json.Unmarshal([]byte(agent.MustCLI("audit", "--json")), &log))
		var ends []string
		for _, e := range log.Entries {
			ends = append(ends, e.Tool+":"+e.Outcome)
		}
		got = strings.Join(ends, " ")
		return slices.Equal(slices.Sorted(slices.Values(ends)), slices.Sorted(strings.FieldsSeq(want)))
	})
	if failed := strings.Count(agent.MustCLI("audit", "--outcome", "failed", "--json"), `"outcome"`); failed != 8 {
		t.Errorf("%d lines are found as failed", failed)
	}
	var stats struct {
		Tools []struct {
			Tool     string
			Failures int
		}
	}
	e2e.Must(t, json.Unmarshal([]byte(agent.MustCLI("stats", "--json")), &stats))
	failures := map[string]int{"execute_command": 4, "session_execute": 1, "process_start": 1, "workflow_run": 2}
	for _, s := range stats.Tools {
		if s.Failures != failures[s.Tool] {
			t.Errorf("%s has %d failures", s.Tool, s.Failures)
		}
		delete(failures, s.Tool)
	}
	if len(failures) > 0 {
		t.Errorf("not counted: %v", failures)
	}
}

func TestAStepsChangesCanBeUndoneAndLaterOnesAreNotAServices(t *testing.T) {
	agent := newAgent(t)
	agent.Write("deskrig.toml", fmt.Sprintf("steps.make.command = %q", gate("../go")+"; echo x > made"))
	agent.Call("workflow_run", e2e.Args{"wait": 0}).WantField("status", "starting")
	agent.Write("../go", "")
	agent.Call("workflow_run", nil).WantField("status", "ready")
	e2e.Eventually(t, "its line names the file", func() bool { return strings.Contains(agent.MustCLI("audit", "--json"), `"made"`) })
	agent.Call("process_start", e2e.Args{"name": "web", "command": "touch started; echo set; sleep 600", "ready_log": "set"}).WantOK()
	agent.Write("mine", "by a person")
	agent.MustCLI("undo")
	agent.MustCLI("undo")
	wantAbsent(agent.Rig, "made")
	wantIn(t, agent.Read("mine"), "by a person")
}
