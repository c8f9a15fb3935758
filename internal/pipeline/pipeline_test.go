package pipeline

import (
	"context"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/deskrig/deskrig/internal/history"

	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/notify"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/guard/audit"
	"github.com/deskrig/deskrig/internal/guard/consent"
	"github.com/deskrig/deskrig/internal/guard/policy"
	"github.com/deskrig/deskrig/internal/tool"
)

type actInput struct {
	Command string `json:"command" needs:"other"`
	Text    string `json:"text" is:"secret"`
	Wait    int    `json:"wait" is:"wait"`
	Panic   string `json:"panic"`
}

type actOutput struct {
	tool.Content
	ExitCode int `json:"exit_code"`
}

func (o *actOutput) Ending() tool.Ending { return tool.Ending{ExitCode: &o.ExitCode} }

// act declares a command, and only counts that it would have run it.
const act tool.Name[actInput, actOutput] = "act"

type rig struct {
	*testing.T
	*Pipeline
	home config.Home
	dir  string
	runs int
}

func newRig(t *testing.T, settings string) *rig {
	r := &rig{T: t, home: config.Home(t.TempDir()), dir: t.TempDir()}
	r.configure(settings)
	noDesktop := func(context.Context, spawn.Env, notify.Message, []string) (notify.Wait, error) { return nil, io.EOF }
	changes := history.New(history.Options{Home: r.home, Settings: func() config.History { return config.History{MaxStoreMB: 4} }})
	t.Cleanup(changes.Close)
	r.Pipeline = New(Options{
		Life: t.Context(), History: changes,
		Config: config.Open(r.home), Log: slog.New(slog.DiscardHandler), Login: func() spawn.Login { return spawn.Login{} },
		Policy: &policy.Policy{State: r.home}, Consent: &consent.Broker{Notify: noDesktop}, Audit: audit.New(r.home.Path("audit")),
		TaskOf: func(*tool.Caller) string { return "" }, Annotate: func(*tool.Caller, *tool.Reply) {},
		Trace: func(*tool.Caller) {},
	})
	t.Cleanup(r.options.Audit.Close)
	t.Cleanup(r.options.Consent.Close)
	r.Add(tool.Workbench("acting"), tool.Define(tool.Spec[actInput, actOutput]{Name: act, Effects: r.effects, Run: r.run}))
	r.Add(tool.Workbench("others"), idle("other"))
	r.Add(tool.Toolset{Name: "extra"}, idle("optional"))
	r.Add(tool.Internal(), idle("unlisted"))
	return r
}

func idle(name tool.Name[tool.None, tool.None]) tool.Tool {
	nothing := func(context.Context, *tool.Caller, *tool.None) (*tool.None, error) { return nil, nil }
	return tool.Define(tool.Spec[tool.None, tool.None]{Name: name, Run: nothing})
}

func (r *rig) effects(_ context.Context, c *tool.Caller, in *actInput) (tool.Effects, error) {
	return tool.Effects{Commands: []tool.Command{{Text: in.Command, Shell: "bash", Dir: c.Project}}, Secret: true}, nil
}

func (r *rig) run(ctx context.Context, _ *tool.Caller, in *actInput) (*actOutput, error) {
	r.runs++
	if in.Wait > 0 {
		<-ctx.Done()
	}
	if in.Panic == "now" {
		panic("at once")
	}
	stream := func(context.Context, io.ReadWriter) error { panic("in the stream") }
	return &actOutput{Content: tool.Content{UndoID: "undo_1", Stream: stream}, ExitCode: 3}, nil
}

func (r *rig) configure(settings string) {
	if err := os.WriteFile(r.home.Path("config.toml"), []byte(settings), 0o600); err != nil {
		r.Fatal(err)
	}
}

func (r *rig) agent(tools ...string) *Conn {
	return r.Open(tool.Claim{ID: "agent", Via: tool.ViaStdio, Dir: r.dir, Tools: tools})
}

func (r *rig) lastEntry() audit.Entry {
	entries, err := r.options.Audit.Query(r.Context(), audit.Filter{}, 1)
	if err != nil || len(entries) == 0 {
		r.Fatalf("the log has %v, %v", entries, err)
	}
	return entries[0]
}

func (r *rig) wantCode(reply tool.Reply, code fault.Code) {
	r.Helper()
	if !fault.Is(reply.Err(), code) {
		r.Fatalf("got %s, want %s", reply.Text(), code)
	}
}

func TestACallIsRecordedWithItsEndAndWithoutItsSecret(t *testing.T) {
	r := newRig(t, "")
	if _, err := act.Call(t.Context(), r.agent(), actInput{Command: "echo hi", Text: "plum"}); err != nil {
		t.Fatal(err)
	}
	entry := r.lastEntry()
	if string(entry.Arguments) != `{"command":"echo hi","text":"***"}` || entry.UndoID != "undo_1" || *entry.ExitCode != 3 {
		t.Errorf("the entry is %+v, with %s", entry, entry.Arguments)
	}
}

func TestARefusedCallIsRecordedAndDoesNotRun(t *testing.T) {
	r := newRig(t, "[policy]\ndeny_commands = [\"echo\"]\n")
	r.wantCode(r.agent().Call(t.Context(), act.Request(actInput{Command: "echo hi"})), fault.PolicyDenied)
	if entry := r.lastEntry(); r.runs != 0 || entry.Outcome != string(fault.PolicyDenied) || entry.Message == "" {
		t.Errorf("it ran %d times, and the entry is %+v", r.runs, entry)
	}
}

func TestNoChangeRunsWithoutItsIntentOnRecord(t *testing.T) {
	r := newRig(t, "")
	if err := os.WriteFile(filepath.Join(string(r.home), "audit"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	r.wantCode(r.agent().Call(t.Context(), act.Request(actInput{Command: "echo hi"})), fault.Unavailable)
	if r.runs != 0 {
		t.Error("it ran")
	}
}

func TestOneYesRunsOneCallAndOnlyThatOne(t *testing.T) {
	r := newRig(t, "[policy]\nask_commands = [\"echo\"]\n")
	agent := r.agent()
	call := func(command string, answer *tool.Answer) tool.Reply {
		request := act.Request(actInput{Command: command})
		request.CanAsk, request.Answer = true, answer
		return agent.Call(t.Context(), request)
	}
	asked := call("echo a", nil)
	r.wantCode(asked, fault.ConsentPending)
	r.wantCode(call("echo b", &tool.Answer{ID: asked.Question.ID, Choice: tool.Once}), fault.ConsentPending)
	if reply := call("echo a", nil); reply.Error != nil || r.lastEntry().Consent != tool.Once {
		t.Fatalf("after a yes: %s", reply.Text())
	}
	r.wantCode(call("echo a", nil), fault.ConsentPending)
	if r.runs != 1 {
		t.Errorf("it ran %d times", r.runs)
	}
}

func TestACallerHasOnlyTheToolsThatItWasGiven(t *testing.T) {
	r := newRig(t, "")
	listed, err := r.agent().List(t.Context())
	if err != nil || !slices.EqualFunc(listed, []string{"act", "other"}, func(info tool.Info, name string) bool { return info.Name == name }) {
		t.Errorf("the default tools are %v, %v", listed, err)
	}
	r.wantCode(r.agent().Call(t.Context(), tool.Request{Tool: "optional"}), fault.PolicyDenied)
	r.wantCode(r.agent("all").Call(t.Context(), tool.Request{Tool: "unlisted"}), fault.NotFound)
	r.wantCode(r.agent("actign").Call(t.Context(), tool.Request{Tool: "act"}), fault.InvalidArgument)
	r.wantCode(r.agent("acting").Call(t.Context(), act.Request(actInput{Command: "echo hi"})), fault.PolicyDenied)
}

func TestABrokenConfigStopsAllButDeskrigsOwnCommands(t *testing.T) {
	r := newRig(t, "[policy")
	r.wantCode(r.agent().Call(t.Context(), tool.Request{Tool: "other"}), fault.InvalidArgument)
	if reply := r.Open(tool.Claim{Via: tool.ViaCLI, Dir: r.dir}).Call(t.Context(), tool.Request{Tool: "unlisted"}); reply.Error != nil {
		t.Error(reply.Text())
	}
}

func TestAWaitPastTheLongestSaysThatItWasCapped(t *testing.T) {
	r := newRig(t, "")
	hasty := r.Open(tool.Claim{Via: tool.ViaStdio, Dir: r.dir, MaxWait: 5 * time.Millisecond})
	if reply := hasty.Call(t.Context(), act.Request(actInput{Wait: 60_000})); !strings.Contains(reply.Text(), `"wait_capped":5`) {
		t.Error(reply.Text())
	}
}

func TestAPanicFailsOnlyItsOwnCall(t *testing.T) {
	r := newRig(t, "")
	r.wantCode(r.agent().Call(t.Context(), act.Request(actInput{Panic: "now"})), fault.Internal)
	out, err := act.Call(t.Context(), r.agent(), actInput{})
	if err != nil || !fault.Is(out.Stream(t.Context(), nil), fault.Internal) {
		t.Errorf("the next call gave %v, or its stream no error", err)
	}
}

func TestAHostsVerdictIsRecordedAndNotShown(t *testing.T) {
	r := newRig(t, "")
	send := func(context.Context, *tool.Caller, tool.Forwarded, tool.Request, tool.Call) tool.Reply {
		return tool.Reply{Notes: tool.Notes{Destructive: true}}
	}
	reply := r.agent().Forward(t.Context(), tool.Request{Tool: "act"}, tool.Args{"text": "plum"}, "box", send)
	if entry := r.lastEntry(); reply.Text() != `{"ok":true}` || !entry.Destructive || string(entry.Arguments) != `{"text":"***"}` {
		t.Errorf("the reply is %s, and the entry %+v", reply.Text(), entry)
	}
}
