//go:build linux

package agents_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/creack/pty"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/deskrig/deskrig/e2e"
	"github.com/deskrig/deskrig/e2e/connect/scripted"
)

const trusted = "[policy]\nmode = \"trusted\"\n"

// withStandIn returns a rig whose claude is the stand-in, and an agent that may start it unasked.
func withStandIn(t *testing.T, config string) (*e2e.Rig, *e2e.Agent) {
	t.Parallel()
	r := e2e.NewRig(t)
	r.Config(trusted + config)
	scripted.InstallStandIn(r)
	return r, r.Agent("--client", "lead")
}

// person answers every dialog of an agent's client with one choice.
type person struct {
	mu     sync.Mutex
	choice string
	asked  []string
}

func (p *person) connect(r *e2e.Rig, flags ...string) *e2e.Agent {
	answer := func(_ context.Context, request *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.asked = append(p.asked, request.Params.Message)
		return &sdk.ElicitResult{Action: "accept", Content: map[string]any{"choice": p.choice}}, nil
	}
	return r.Connect(e2e.AgentOptions{Flags: flags, Client: &sdk.ClientOptions{ElicitationHandler: answer}})
}

// questions returns what was asked since the last look.
func (p *person) questions() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	all := strings.Join(p.asked, "\n")
	p.asked = nil
	return all
}

// keyboard is a person's terminal, attached to an agent's.
func keyboard(r *e2e.Rig, agent string) io.Writer {
	r.T.Helper()
	terminal, err := pty.StartWithSize(r.Command("attach", agent), &pty.Winsize{Cols: 120, Rows: 30})
	e2e.Must(r.T, err)
	r.T.Cleanup(func() { terminal.Close() })
	go func() { _, _ = io.Copy(io.Discard, terminal) }()
	e2e.Eventually(r.T, "the terminal is attached", func() bool {
		return strings.Contains(r.MustCLI("call", "session_list"), `"viewers":1`)
	})
	return terminal
}

func press(t testing.TB, terminal io.Writer, keys string) {
	t.Helper()
	_, err := io.WriteString(terminal, keys)
	e2e.Must(t, err)
}

func screenOf(r *e2e.Rig, session string) string {
	return r.MustCLI("call", "session_read_output", "--session_id", session, "--screen", "--wait", "0")
}

type listed struct{ Name, Kind, State, Folder, Task, Parent string }

func liveAgents(r *e2e.Rig) map[string]listed {
	r.T.Helper()
	var all struct{ Agents []listed }
	e2e.Must(r.T, json.Unmarshal([]byte(r.MustCLI("ls", "--json")), &all))
	byName := map[string]listed{}
	for _, agent := range all.Agents {
		byName[agent.Name] = agent
	}
	return byName
}

func wantState(r *e2e.Rig, name, state string) {
	r.T.Helper()
	e2e.Eventually(r.T, name+" is "+state, func() bool { return liveAgents(r)[name].State == state })
}

// settled waits on for a task that has not ended.
func settled(agent *e2e.Agent, result *e2e.Result) *e2e.Result {
	agent.T.Helper()
	e2e.Eventually(agent.T, "the task ends", func() bool {
		status := result.WantOK().Str("status")
		if status == "done" || status == "failed" {
			return true
		}
		result = agent.Call("agent_wait", e2e.Args{"task_id": result.Str("task_id"), "wait": 5000})
		return false
	})
	return result
}

func TestAPromptStaysTextAndItsWholeReplyComesBack(t *testing.T) {
	r, lead := withStandIn(t, "")
	lines := "!rm -rf x\n/quit\n" + strings.Repeat("一行 of the prompt\n", 100) + `last\`
	first := lead.Call("agent_run", e2e.Args{"kind": "claude", "prompt": lines}).WantField("status", "done").WantField("agent", "claude")
	first.WantInBody("from the agent lead:\n\n"+lines+"\n\n", "not the person")
	if got := liveAgents(r)["claude"]; got != (listed{Name: "claude", Kind: "claude", State: "finished", Folder: r.Dir, Parent: "lead"}) {
		t.Errorf("it is listed as %+v", got)
	}

	largest := strings.Repeat("0123456789abcde\n", 16<<10)
	for _, args := range []e2e.Args{{"agent": "claude", "prompt": lines}, {"agent": "claude", "prompt": largest}, {"kind": "claude", "prompt": largest}} {
		lead.Call("agent_run", args).WantField("status", "done").WantInBody("lead:\n\n" + args["prompt"].(string) + "\n\n")
	}
	lead.Call("agent_run", e2e.Args{"agent": "claude", "prompt": largest + "x"}).WantError("TOO_LARGE", "256 KiB")

	// Neither may end the paste or press a key, and the exact text is at hand.
	tricky := lead.Call("agent_run", e2e.Args{"agent": "claude", "prompt": "a\x1b[201~\x03b\nRUN cat " + r.State + "/agents/prompts/*"})
	tricky.WantInBody("a␛[201~␃b", "has the exact text", "a\x1b[201~\x03b")

	lead.Call("session_close", e2e.Args{"session_id": first.Str("session_id")}).WantOK()
	e2e.Eventually(t, "it has gone", func() bool { return liveAgents(r)["claude"].Name == "" })
	lead.Call("agent_run", e2e.Args{"agent": "claude", "prompt": "hello"}).WantError("NOT_FOUND", "claude-2")
}

func TestPromptsForOneAgentKeepTheirOrderAndTheirReplies(t *testing.T) {
	_, lead := withStandIn(t, "")
	lead.Call("agent_run", e2e.Args{"kind": "claude", "prompt": "AWAIT gate", "wait": 0}).WantField("status", "running")
	var ids []string
	for i := range 20 {
		ids = append(ids, lead.Call("agent_run", e2e.Args{"agent": "claude", "prompt": fmt.Sprintf("<%d>", i), "wait": 0}).Str("task_id"))
	}
	lead.Write("gate", "")
	lead.Call("agent_wait", nil).WantInBody("AWAIT gate")
	for i, id := range ids {
		lead.Call("agent_wait", nil).WantField("task_id", id).WantInBody(fmt.Sprintf("\n<%d>\n", i))
	}
	lead.Call("agent_wait", nil).WantError("NOT_FOUND", "no task")
}

func TestAResultWaitsForItsParentAndOutlivesARestart(t *testing.T) {
	r, lead := withStandIn(t, "")
	id := lead.Call("agent_run", e2e.Args{"kind": "claude", "prompt": "AWAIT gate", "wait": 0}).Str("task_id")
	cut := lead.Call("agent_run", e2e.Args{"kind": "claude", "prompt": "HANG", "wait": 0}).Str("task_id")
	r.Agent().Call("agent_wait", e2e.Args{"task_id": id}).WantError("NOT_OWNED", "lead")
	r.Write("gate", "")
	wantState(r, "claude-2", "working")
	e2e.Eventually(t, "the first is done", func() bool { return strings.Contains(r.MustCLI("tasks", "--json"), `"state":"done"`) })
	r.MustCLI("daemon", "stop")

	wantIn(t, lead.Call("system_info", nil).Str("notice"), "claude has ended your task "+id+" (done)")
	if again := lead.Call("system_info", nil).Text; strings.Contains(again, id) {
		t.Errorf("it was told twice: %s", again)
	}
	lead.Call("agent_wait", nil).WantField("task_id", id).WantInBody("AWAIT gate")
	lead.Call("agent_wait", nil).WantField("task_id", cut).WantField("status", "failed")
}

func TestAChildThatDiesOrNeedsAPersonIsReported(t *testing.T) {
	r, lead := withStandIn(t, "")
	lead.Call("agent_run", e2e.Args{"kind": "claude", "prompt": "CRASH"}).WantField("status", "failed").WantInBody("ended before", "out of memory")

	asking := lead.Call("agent_run", e2e.Args{"kind": "claude", "prompt": "ASK DIALOG RUN echo ran"}).WantField("status", "needs_person")
	session := asking.WantInBody("waits for approval").Str("session_id")
	keys := keyboard(r, asking.Str("agent"))
	press(t, keys, "1")
	settled(lead, asking).WantField("status", "done").WantInBody(")ran\n")

	// The dialog swallows the paste, and must not get Enter.
	blocked := lead.Call("agent_run", e2e.Args{"agent": asking.Str("agent"), "prompt": "next"})
	blocked.WantField("status", "needs_person").WantInBody("a dialog may be open")
	press(t, keys, "\x1b")
	if reply := settled(lead, blocked).WantField("status", "done").Body; strings.Count(reply, "Do task_") != 1 {
		t.Errorf("the prompt became %q", reply)
	}
	if screen := screenOf(r, session); strings.Contains(screen, "auto mode is on") {
		t.Errorf("the dialog was accepted:\n%s", screen)
	}

	press(t, keys, "mine")
	e2e.Eventually(t, "the draft shows", func() bool { return strings.Contains(screenOf(r, session), "> mine") })
	waiting := lead.Call("agent_run", e2e.Args{"agent": asking.Str("agent"), "prompt": "later"})
	waiting.WantField("status", "needs_person").WantInBody("unsent text")
	press(t, keys, "\r")
	if reply := settled(lead, waiting).WantInBody("later").Body; strings.Contains(reply, "mine") {
		t.Errorf("the person's words are in %q", reply)
	}
}

func TestAPromptThatArrivesInPartIsNotAnswered(t *testing.T) {
	_, lead := withStandIn(t, "")
	lead.Call("agent_run", e2e.Args{"kind": "claude", "prompt": "hello"}).WantField("status", "done")
	lead.Call("agent_run", e2e.Args{"agent": "claude", "prompt": "HANG CLIP the rest"}).WantField("status", "failed").WantInBody("only a part")
	lead.Call("agent_run", e2e.Args{"agent": "claude", "prompt": "again"}).WantField("status", "done").WantInBody("again")
}

func TestACancelInterruptsTheChildWhichThenGoesOn(t *testing.T) {
	r, lead := withStandIn(t, "")
	hanging := lead.Call("agent_run", e2e.Args{"kind": "claude", "prompt": "HANG", "wait": 0})
	wantState(r, "claude", "working")
	r.MustCLI("tasks", "--cancel", hanging.Str("task_id"))
	lead.Call("agent_wait", nil).WantField("status", "failed").WantInBody("cancelled")
	lead.Call("agent_run", e2e.Args{"agent": "claude", "prompt": "again"}).WantField("status", "done").WantInBody("again")
}

func TestStartingOrSteeringAnAgentNeedsConsent(t *testing.T) {
	t.Parallel()
	r := e2e.NewRig(t)
	scripted.InstallStandIn(r)
	r.Agent().Call("agent_run", e2e.Args{"kind": "claude", "prompt": "hello"}).WantError("CONSENT_UNAVAILABLE")

	willing, unwilling := &person{choice: "once"}, &person{choice: "no"}
	lead, other := willing.connect(r, "--client", "lead"), unwilling.connect(r, "--client", "other")
	session := lead.Call("agent_run", e2e.Args{"kind": "claude", "prompt": "review it"}).WantField("status", "done").Str("session_id")
	wantIn(t, willing.questions(), "starts another agent, claude", "review it")
	lead.Call("agent_run", e2e.Args{"agent": "claude", "prompt": "again"}).WantField("status", "done")
	if asked := willing.questions(); asked != "" {
		t.Errorf("a follow-up to its own child asked: %s", asked)
	}

	other.Call("agent_run", e2e.Args{"agent": "claude", "prompt": "for me"}).WantError("CONSENT_DENIED")
	wantIn(t, unwilling.questions(), "with its own rights")
	// Keys could answer the child's approvals in the person's place.
	lead.Call("session_send_input", e2e.Args{"session_id": session, "text": "1", "wait": 0}).WantOK()
	wantIn(t, willing.questions(), "goes to the agent claude")
	lead.Call("session_close", e2e.Args{"session_id": session}).WantOK()
	if asked := willing.questions(); asked != "" {
		t.Errorf("closing its own child asked: %s", asked)
	}
}

func TestDepthAndNumberAreCapped(t *testing.T) {
	_, lead := withStandIn(t, "[agent]\nmax_depth = 2\nmax_children = 3\n")
	lead.Write("deeper", `deskrig call agent_run --kind claude --prompt "RUN sh deeper"; deskrig call agent_run --agent claude --prompt hi`)
	lead.Call("agent_run", e2e.Args{"kind": "claude", "prompt": "RUN sh deeper"}).
		WantInBody(`"agent":"claude-2"`, "handed on 2 times", "claude is you, or waits for your work")
	lead.Call("agent_run", e2e.Args{"kind": "claude", "prompt": "third"}).WantField("agent", "claude-3")
	lead.Call("agent_run", e2e.Args{"kind": "claude", "prompt": "fourth"}).WantError("BUSY", "max_children")
}

func TestAChildHasNoMoreRightsThanItsParent(t *testing.T) {
	r, _ := withStandIn(t, "[clients.limited]\ndeny_tools = [\"file_delete\"]\n[clients.reader]\nmode = \"read_only\"\n")
	r.Agent("--client", "reader").Call("agent_run", e2e.Args{"kind": "claude", "prompt": "hi"}).WantError("POLICY_DENIED", "only read")
	r.Agent("--client", "limited").Call("agent_run", e2e.Args{"kind": "claude", "prompt": "RUN deskrig call file_delete --path a"}).
		WantInBody("There is no tool")
	if arguments := r.Read("arguments.json"); strings.Contains(arguments, "disallowedTools") {
		t.Errorf("it lacks tools for no reason: %s", arguments)
	}

	r.Agent("--sandbox").Call("agent_run", e2e.Args{"kind": "claude", "prompt": "hi"}).WantInBody("use Deskrig's in their place")
	wantIn(t, r.Read("arguments.json"), `"--disallowedTools", "Bash", "PowerShell", "Monitor", "--settings"`)

	r.Write(filepath.Join(r.Home, ".config", "opencode", "opencode.json"), `{"permission":{"read":{"secrets/*":"deny"}}}`)
	r.Agent("--client", "opencode").Call("agent_run", e2e.Args{"kind": "claude", "prompt": "hi"}).WantField("status", "done")
	wantIn(t, r.Read("arguments.json"), `"Monitor", "Read", "Grep", "--settings"`)
}

func TestProfiles(t *testing.T) {
	r, lead := withStandIn(t, `
[profiles.cheap]
kind = "claude"
args = ["--model", "haiku"]
env_file = "~/provider.env"
[profiles.piped]
command = ["sh", "-c", "tr a-z A-Z"]
[profiles.worded]
command = ["printf", "<%s>", "{prompt}"]
[profiles.broken]
command = ["sh", "-c", "echo no key; exit 4"]
[profiles.absent]
command = ["no-such-agent"]
`)
	r.Write(filepath.Join(r.Home, "provider.env"), "PROVIDER=thrifty\nPROVIDER_API_KEY=hidden-plum\n")
	lead.Call("agent_run", e2e.Args{"kind": "cheap", "prompt": "RUN echo $PROVIDER $PROVIDER_API_KEY"}).
		WantField("agent", "cheap").WantInBody(")thrifty ***")
	wantIn(t, r.Read("arguments.json"), `"--model", "haiku", "--"`)
	lead.Call("agent_run", e2e.Args{"kind": "piped", "prompt": "$(touch ran)"}).WantField("status", "done").WantInBody("$(TOUCH RAN)")
	lead.Call("agent_run", e2e.Args{"kind": "worded", "prompt": "two words"}).WantInBody("<Do task_", "two words")
	lead.Call("agent_run", e2e.Args{"kind": "broken", "prompt": "hi"}).WantField("status", "failed").WantInBody("exited with 4", "no key")
	lead.Call("agent_run", e2e.Args{"kind": "absent", "prompt": "hi"}).WantError("NOT_FOUND", "no-such-agent")
	lead.Call("agent_run", e2e.Args{"kind": "chep", "prompt": "hi"}).WantError("INVALID_ARGUMENT", "cheap")
	if kinds := lead.Call("agent_list", nil).Text; !strings.Contains(kinds, `"broken","cheap","piped","worded"]`) {
		t.Errorf("the kinds are %s", kinds)
	}

	wantIn(t, r.MustCLI("agent", "piped", "--prompt", "--loud; true"), "--LOUD; TRUE")
	wantIn(t, r.MustCLI("agent", "worded", "--prompt", "one", "--", "two"), "<one><two>")
	if _, err := os.Stat(r.Path("ran")); err == nil {
		t.Error("a prompt was run")
	}
}
