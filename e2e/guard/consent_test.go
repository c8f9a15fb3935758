//go:build unix

package guard

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/deskrig/deskrig/e2e"
)

// person answers a client's dialogs with what decide returns: a choice, or ""
// to decline.
type person struct {
	asked  atomic.Int32
	last   atomic.Value
	decide func(context.Context) string
}

func always(choice string) *person {
	return &person{decide: func(context.Context) string { return choice }}
}

func (p *person) connect(rig *e2e.Rig, revision string, flags ...string) *e2e.Agent {
	return rig.Connect(e2e.AgentOptions{Revision: revision, Flags: flags, Client: &sdk.ClientOptions{
		ElicitationHandler: func(ctx context.Context, request *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
			p.last.Store(request.Params.Message)
			p.asked.Add(1)
			if choice := p.decide(ctx); choice != "" {
				return &sdk.ElicitResult{Action: "accept", Content: map[string]any{"choice": choice}}, nil
			}
			return &sdk.ElicitResult{Action: "decline"}, nil
		},
	}})
}

func (p *person) wantAsked(t *testing.T, times int32) {
	t.Helper()
	if got := p.asked.Load(); got != times {
		t.Fatalf("the person was asked %d times, want %d", got, times)
	}
}

func onEachRevision(t *testing.T, test func(t *testing.T, rig *e2e.Rig, revision string)) {
	t.Parallel()
	for _, revision := range []string{"2025-06-18", "2025-11-25", "2026-07-28"} {
		t.Run(revision, func(t *testing.T) { test(t, e2e.NewRig(t), revision) })
	}
}

// outside returns a write to a path beyond the roots.
func outside(rig *e2e.Rig, name string) (string, e2e.Args) {
	path := filepath.Join(rig.Root, "outside", name)
	return path, e2e.Args{"path": path, "content": "hello"}
}

// untilAnswered repeats a call as an agent would.
func untilAnswered(agent *e2e.Agent, name string, args e2e.Args) (result *e2e.Result) {
	e2e.Eventually(agent.T, "the answer", func() bool {
		result = agent.Call(name, args)
		return !strings.Contains(result.Text, "CONSENT_PENDING")
	})
	return result
}

func TestConsentGranted(t *testing.T) {
	onEachRevision(t, func(t *testing.T, rig *e2e.Rig, revision string) {
		p := always("once")
		agent := p.connect(rig, revision)
		path, write := outside(rig, "a")
		agent.Call("file_write", write).WantOK()
		if text := p.last.Load().(string); rig.Read(path) != "hello" || !strings.Contains(text, path) || !strings.Contains(text, "hello") {
			t.Errorf("the question was %q", text)
		}
		agent.Call("file_write", write).WantOK()
		p.wantAsked(t, 2)
		if e := audit(rig); len(e) != 2 || e[0].Consent != "once" || e[0].Outcome != "ok" {
			t.Errorf("the log has %+v", e)
		}
	})
}

func TestConsentDenied(t *testing.T) {
	onEachRevision(t, func(t *testing.T, rig *e2e.Rig, revision string) {
		path, write := outside(rig, "a")
		always("").connect(rig, revision).Call("file_write", write).WantError("CONSENT_DENIED")
		always("no").connect(rig, revision).Call("file_write", write).WantError("CONSENT_DENIED")
		wantAbsent(t, filepath.Dir(path))
	})
}

func TestConsentAbsent(t *testing.T) {
	onEachRevision(t, func(t *testing.T, rig *e2e.Rig, revision string) {
		agent := rig.Connect(e2e.AgentOptions{Revision: revision})
		path, write := outside(rig, "a")
		agent.Call("file_write", write).WantError("CONSENT_UNAVAILABLE", filepath.Dir(path), "roots", "config.toml")
		wantAbsent(t, filepath.Dir(path))
		rig.Config("[policy]\nroots = ['" + filepath.Dir(path) + "']\n")
		agent.Call("file_write", write).WantOK()
	})
}

func TestConsentLate(t *testing.T) {
	onEachRevision(t, func(t *testing.T, rig *e2e.Rig, revision string) {
		answer := make(chan string, 1)
		p := &person{decide: func(ctx context.Context) string {
			select {
			case choice := <-answer:
				return choice
			case <-ctx.Done():
			case <-t.Context().Done():
			}
			return ""
		}}
		agent := p.connect(rig, revision, "--max-wait", "1s")
		path, write := outside(rig, "a")
		if revision < "2026" {
			agent.Call("file_write", write).WantError("CONSENT_PENDING")
			agent.Call("file_write", write).WantError("CONSENT_PENDING")
			wantAbsent(t, path)
			e2e.Eventually(t, "the dialog is up", func() bool { return p.asked.Load() > 0 })
			p.wantAsked(t, 1)
			answer <- "once"
		} else {
			// Here no call is open while the dialog is, so it may take any time.
			time.AfterFunc(1500*time.Millisecond, func() { answer <- "once" })
		}
		untilAnswered(agent, "file_write", write).WantOK()
	})
}

func TestStrictModeAsksTwiceBeforeLosingWork(t *testing.T) {
	onEachRevision(t, func(t *testing.T, rig *e2e.Rig, revision string) {
		rig.Config("[policy]\nmode = 'strict'\n")
		p := &person{}
		p.decide = func(context.Context) string { return map[bool]string{true: "no", false: "once"}[p.asked.Load() == 3] }
		agent := p.connect(rig, revision)
		agent.Call("file_write", e2e.Args{"path": "notes/a", "content": "a"}).WantOK()
		p.wantAsked(t, 1)
		agent.Call("execute_command", e2e.Args{"command": "rm -r notes"}).WantError("CONSENT_DENIED")
		rig.Read("notes/a")
		agent.Call("execute_command", e2e.Args{"command": "rm -r notes"}).WantField("exit_code", 0)
		p.wantAsked(t, 5)
	})
}

func TestFolderAnswerIsForThatCallerAndFolder(t *testing.T) {
	t.Parallel()
	rig, p := e2e.NewRig(t), always("folder")
	agent := p.connect(rig, "")
	_, first := outside(rig, "a/1")
	_, below := outside(rig, "a/b/2")
	_, beside := outside(rig, "a2/3")
	agent.Call("file_write", first).WantOK()
	agent.Call("file_write", below).WantOK()
	p.wantAsked(t, 1)
	agent.Call("file_write", beside).WantOK()
	p.wantAsked(t, 2)
	rig.Agent().Call("file_write", below).WantError("CONSENT_UNAVAILABLE")
}

func TestAnswerDoesNotFollowALinkThatMoved(t *testing.T) {
	onEachRevision(t, func(t *testing.T, rig *e2e.Rig, revision string) {
		shown, _ := outside(rig, "shown")
		other, _ := outside(rig, "other")
		e2e.Must(t, os.Symlink(shown, rig.Path("link")))
		p := &person{}
		p.decide = func(context.Context) string {
			if p.asked.Load() > 1 || os.Remove(rig.Path("link")) != nil || os.Symlink(other, rig.Path("link")) != nil {
				return "no"
			}
			return "once"
		}
		p.connect(rig, revision).Call("file_write", e2e.Args{"path": "link", "content": "a"}).WantError("CONSENT_DENIED")
		p.wantAsked(t, 2)
		wantAbsent(t, other)
	})
}

func TestQuestionCannotHidePartOfTheCommand(t *testing.T) {
	t.Parallel()
	p := always("no")
	p.connect(e2e.NewRig(t), "").Call("execute_command", e2e.Args{"command": "echo '\x1b[8m\u202e'" + strings.Repeat("\n", 500) + "touch ~/a"}).WantError("CONSENT_DENIED")
	if text := p.last.Load().(string); strings.ContainsAny(text, "\x1b\u202e") || strings.Count(text, "\n") > 20 || !strings.Contains(text, "touch ~/a") {
		t.Errorf("the question was %q", text)
	}
}
