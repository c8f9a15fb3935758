//go:build unix

package guard

import (
	"context"
	"encoding/json"
	"io"
	"strings"
	"testing"

	"github.com/creack/pty"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/deskrig/deskrig/e2e"
)

// approve types these lines to deskrig approve at a terminal, and returns what it shows.
func approve(rig *e2e.Rig, lines ...string) string {
	rig.T.Helper()
	cmd := rig.Command("approve")
	terminal, err := pty.Start(cmd)
	e2e.Must(rig.T, err)
	defer terminal.Close()
	_, err = terminal.WriteString(strings.Join(lines, "\n") + "\n\x04")
	e2e.Must(rig.T, err)
	shown, _ := io.ReadAll(terminal) // on Linux its end is an error
	if err := cmd.Wait(); err != nil {
		rig.T.Fatalf("%v\n%s", err, shown)
	}
	return string(shown)
}

func awaitQuestions(rig *e2e.Rig, count int) {
	rig.T.Helper()
	e2e.Eventually(rig.T, "the number of open questions is right", func() bool {
		var open struct{ Questions []any }
		e2e.Must(rig.T, json.Unmarshal([]byte(rig.MustCLI("approve", "--json")), &open))
		return len(open.Questions) == count
	})
}

func TestAKeptQuestionIsAnsweredAtATerminal(t *testing.T) {
	t.Parallel()
	agent := e2e.NewAgent(t, "--client", "ann")
	allowedPath, allowed := outside(agent.Rig, "allowed")
	_, refused := outside(agent.Rig, "refused")
	_, left := outside(agent.Rig, "left")
	for _, write := range []e2e.Args{allowed, refused, left, allowed} {
		agent.Call("file_write", write).WantError("CONSENT_UNAVAILABLE", "deskrig approve")
	}
	if shown := agent.MustCLI("approve"); strings.Count(shown, "asks to use file_write") != 3 || !strings.Contains(shown, "at a terminal") {
		t.Errorf("without a terminal it prints:\n%s", shown)
	}
	agent.Call("execute_command", e2e.Args{"command": "deskrig approve"}).WantField("exit_code", 1).WantInBody("Only a person")

	shown := approve(agent.Rig, "maybe", "y", "no", "")
	if !strings.Contains(shown, allowedPath) || !strings.Contains(shown, "have ann repeat it") {
		t.Errorf("it shows:\n%s", shown)
	}
	wantAbsent(t, allowedPath)
	awaitQuestions(agent.Rig, 1)
	agent.Call("file_write", allowed).WantOK()
	agent.Call("file_write", allowed).WantError("CONSENT_UNAVAILABLE")
	agent.Call("file_write", refused).WantError("CONSENT_DENIED")

	var answers []string
	for _, e := range audit(agent.Rig) {
		if e.Consent != "" {
			answers = append(answers, e.Tool+" "+e.Consent)
		}
	}
	if got := strings.Join(answers, ", "); got != "consent_answer once, consent_answer no, file_write once, file_write no" {
		t.Errorf("the answers on record are %s", got)
	}
}

func TestACommandLinesQuestionOutlivesIt(t *testing.T) {
	t.Parallel()
	rig := e2e.NewRig(t)
	rig.Config("[policy]\nmode = 'strict'\n")
	rig.Write("notes/a", "a")
	for range 2 { // strict asks twice
		if out := rig.CLI("run", "--", "rm", "-r", "notes"); out.Code == 0 {
			t.Fatal("it ran unasked")
		}
		approve(rig, "once")
	}
	rig.MustCLI("run", "--", "rm", "-r", "notes")
	wantAbsent(t, rig.Path("notes"))
}

func TestAQuestionGoesWithItsCall(t *testing.T) {
	t.Parallel()
	rig := e2e.NewRig(t)
	closed := make(chan struct{}, 1)
	p := &person{decide: func(ctx context.Context) string {
		<-ctx.Done()
		if len(closed) == 0 {
			closed <- struct{}{}
		}
		return "once"
	}}
	agent := p.connect(rig, "2025-11-25")
	path, write := outside(rig, "a")
	ctx, cancel := context.WithCancel(t.Context())
	go func() { _, _ = agent.Try(ctx, "file_write", write) }()
	e2e.Eventually(t, "the dialog is up", func() bool { return p.asked.Load() == 1 })
	cancel()
	awaitQuestions(rig, 0)
	e2e.Eventually(t, "the dialog is closed", func() bool { return len(closed) == 1 })

	ctx, cancel = context.WithCancel(t.Context())
	defer cancel()
	go func() { _, _ = agent.Try(ctx, "file_write", write) }()
	e2e.Eventually(t, "the repeat asks again", func() bool { return p.asked.Load() == 2 })
	wantAbsent(t, path)
}

func TestAQuestionGoesWithItsAgentTokenOrTask(t *testing.T) {
	t.Parallel()
	rig := e2e.NewRig(t)
	_, write := outside(rig, "a")
	ask := func(agent *e2e.Agent) {
		t.Helper()
		agent.Call("file_write", write).WantError("CONSENT_UNAVAILABLE")
		awaitQuestions(rig, 1)
	}
	agent := rig.Agent()
	ask(agent)
	agent.Kill()
	awaitQuestions(rig, 0)

	address := "http://" + rig.Listen().HTTP + "/mcp"
	transport := &sdk.StreamableClientTransport{Endpoint: address, HTTPClient: e2e.Bearer(rig.Token("far"))}
	ask(rig.Connect(e2e.AgentOptions{Transport: transport}))
	rig.MustCLI("token", "revoke", "far")
	awaitQuestions(rig, 0)

	agent = rig.Agent("--tools", "default,companion")
	task := strings.TrimSpace(rig.MustCLI("ask", "--no-wait", "Tidy up."))
	agent.Call("companion_socket_wait", e2e.Args{}).WantField("task_received", true)
	ask(agent)
	rig.MustCLI("tasks", "--cancel", task)
	awaitQuestions(rig, 0)
}
