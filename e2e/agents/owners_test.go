//go:build linux

package agents_test

import (
	"strings"
	"testing"

	"github.com/deskrig/deskrig/e2e"
)

func TestEndingWhatAnotherAgentUsesAsksAndTells(t *testing.T) {
	t.Parallel()
	r := e2e.NewRig(t)
	human := &person{choice: "once"}
	owner, other := r.Agent("--client", "claude"), human.connect(r, "--client", "claude")
	work := e2e.Args{"session_id": "work"}
	owner.Call("session_create", e2e.Args{"name": "work"}).WantOK()
	wantIn(t, other.Call("session_list", nil).Text, `"client":"claude"`, `"agent":"claude"`)
	told := func(question, notice string) {
		t.Helper()
		wantIn(t, human.questions(), "claude-2 asks", question)
		wantIn(t, owner.Call("system_info", nil).Str("notice"), notice)
	}
	sleep := e2e.Args{"session_id": "work", "command": "sleep 600", "async": true}

	other.Call("session_execute", sleep).WantOK()
	other.Call("session_interrupt", work).WantOK()
	if asked := human.questions(); asked != "" {
		t.Errorf("interrupting its own command asked: %s", asked)
	}

	owner.Call("session_execute", sleep).WantOK()
	other.Call("session_interrupt", work).WantOK()
	told("interrupt the session work, which the agent claude is using", "The agent claude-2 has interrupted the session work")

	owner.Call("session_execute", sleep).WantOK()
	other.Call("session_send_input", e2e.Args{"session_id": "work", "keys": []string{"ctrl+c"}}).WantOK()
	told("interrupt the session work", "has interrupted the session work")

	other.Call("session_close", work).WantOK()
	told("close the session work, which the agent claude is using", "The agent claude-2 has closed the session work")
	if again := owner.Call("system_info", nil).Text; strings.Contains(again, "notice") {
		t.Errorf("it was told twice: %s", again)
	}

	owner.Call("session_create", e2e.Args{"name": "work"}).WantOK()
	r.MustCLI("call", "session_close", "--session_id", "work")
	wantIn(t, owner.Call("system_info", nil).Str("notice"), "The person has closed")

	owner.Call("session_create", e2e.Args{"name": "work"}).WantOK()
	owner.Kill()
	e2e.Eventually(t, "the owner has gone", func() bool { return liveAgents(r)["claude"].Name == "" })
	other.Call("session_close", work).WantOK()
	if asked := human.questions(); asked != "" {
		t.Errorf("what a dead agent left asked: %s", asked)
	}
}

func TestANameInUseIsNotAnotherShell(t *testing.T) {
	t.Parallel()
	r := e2e.NewRig(t)
	r.Write("api/a", "")
	owner, other := r.Agent("--client", "claude"), r.Agent("--client", "codex")
	create := func(agent *e2e.Agent, name string, args e2e.Args) *e2e.Result {
		args["name"], args["command"] = name, "true"
		return agent.Call("session_create", args)
	}
	staging := map[string]string{"DATABASE": "staging"}
	create(owner, "folder", e2e.Args{"cwd": "api"}).WantOK()
	create(owner, "variables", e2e.Args{"env": staging}).WantOK()

	create(other, "folder", e2e.Args{}).WantError("CONFLICT", "claude's session", r.Path("api"))
	create(other, "variables", e2e.Args{}).WantError("CONFLICT", "other variables")
	create(owner, "folder", e2e.Args{"cwd": "."}).WantError("CONFLICT")
	create(owner, "variables", e2e.Args{"env": map[string]string{"DATABASE": "live"}}).WantError("CONFLICT")

	create(other, "folder", e2e.Args{"cwd": "api"}).WantField("existing", true).WantField("agent", "claude")
	create(other, "variables", e2e.Args{"env": staging}).WantField("existing", true)
	owner.Call("session_execute", e2e.Args{"session_id": "folder", "command": "cd /"}).WantOK()
	create(owner, "folder", e2e.Args{}).WantField("existing", true)
	create(owner, "folder", e2e.Args{"cwd": "api"}).WantField("existing", true)
}

func TestEndingAnotherAgentsServiceAsksAndTells(t *testing.T) {
	t.Parallel()
	r := e2e.NewRig(t)
	human := &person{choice: "once"}
	owner, other := r.Agent("--client", "claude"), human.connect(r, "--client", "codex")
	start := e2e.Args{"name": "api", "command": "echo up; sleep 600", "ready_log": "up"}
	for _, each := range []struct {
		tool, verb, done string
		args             e2e.Args
	}{
		{"process_stop", "stop", "stopped", e2e.Args{"name": "api"}},
		{"process_stop", "stop", "stopped", e2e.Args{"workflow": "*"}},
		{"process_start", "restart", "restarted", e2e.Args{"name": "api", "replace": true}},
	} {
		owner.Call("process_start", start).WantOK()
		wantIn(t, other.Call("process_list", nil).Text, `"agent":"claude"`)
		other.Call(each.tool, each.args).WantOK()
		wantIn(t, human.questions(), each.verb+" the service api, which the agent claude is using")
		wantIn(t, owner.Call("system_info", nil).Str("notice"), "The agent codex has "+each.done+" the service api")
	}
	other.Call("process_stop", e2e.Args{"name": "api"}).WantOK()
	if asked := human.questions(); asked != "" {
		t.Errorf("stopping what it started asked: %s", asked)
	}
}

func TestLsShowsWhatIsAlive(t *testing.T) {
	t.Parallel()
	r := e2e.NewRig(t)
	agent := r.Agent("--client", "claude")
	agent.Call("session_create", e2e.Args{"name": "alive"}).WantOK()
	agent.Call("session_create", e2e.Args{"name": "over", "command": "exit"})
	e2e.Eventually(t, "only one is listed", func() bool { return !strings.Contains(r.MustCLI("ls"), "over") })
	wantIn(t, r.MustCLI("ls"), "alive", "--all adds 1 session")
	wantIn(t, r.MustCLI("ls", "--all"), "alive", "over")
}
