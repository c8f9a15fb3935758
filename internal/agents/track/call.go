package track

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/deskrig/deskrig/internal/agents/hooks"
	"github.com/deskrig/deskrig/internal/agents/roster"
	"github.com/deskrig/deskrig/internal/terminal/tree"
)

const (
	// maxOpenCalls bounds the calls whose after-hook is awaited. For a refused one it never comes.
	maxOpenCalls = 64

	// sideBySide is how soon after a command another call may start, and both be running.
	// After a longer time, the first was more likely refused.
	sideBySide = 5 * time.Second
)

// call is a use of an agent's own tool, from its before-hook on.
type call struct {
	agent       *roster.Agent
	id, command string
	began       time.Time
	finish      Finish

	// saved is for the agent's record.
	saved roster.Call

	// doubted is set while the tool may not be at work: it waits for approval, may have
	// been refused, or has gone to the background. The person's edits in that time
	// must not become the agent's.
	doubted atomic.Bool
}

func (c *call) underWay() bool { return !c.doubted.Load() || runs(c.agent, c.command) }

// end takes a nil report if no hook told of the end.
func (c *call) end(report *hooks.Report) {
	ending := Ending{Report: report}
	if report != nil {
		c.doubted.Store(false)
		ending.RunsOn = report.Background
	} else {
		ending.RunsOn = runs(c.agent, c.command)
	}
	c.finish(ending)
	c.doubted.Store(true)
}

func (t *Tracker) beginCall(ctx context.Context, e *entry, act Act) {
	report := act.Report
	if !report.Changes() || e.findCall(report.Call) >= 0 {
		return
	}
	if len(e.calls) == maxOpenCalls {
		e.endCall(0, nil)
	}
	for _, open := range e.calls {
		if open.command != "" && time.Since(open.began) > sideBySide {
			open.doubted.Store(true)
		}
	}
	c := &call{agent: e.agent, id: report.Call, command: report.Command, began: time.Now()}
	c.saved = roster.Call{ID: c.id, Tool: report.Tool, Dir: report.Dir, Command: Excerpt(c.command, act.Env), Paths: report.Paths}
	t.addCall(ctx, e, c, act)
}

func (t *Tracker) addCall(ctx context.Context, e *entry, c *call, act Act) {
	act.Turn = e.turn
	act.UnderWay = c.underWay
	c.finish = t.ledger(ctx, act)
	e.calls = append(e.calls, c)
}

// resumeCall keeps what a tool changes under this daemon from being taken for somebody else's.
func (t *Tracker) resumeCall(e *entry, saved roster.Call) {
	c := &call{agent: e.agent, id: saved.ID, command: saved.Command, began: time.Now(), saved: saved}
	c.doubted.Store(saved.Doubted)
	report := &hooks.Report{
		Kind: e.agent.Kind, Event: hooks.ToolStarted, Tool: saved.Tool, Dir: saved.Dir, Command: saved.Command, Paths: saved.Paths,
	}
	t.addCall(t.life, e, c, Act{Agent: e.agent, Report: report, Resumed: true})
}

func (e *entry) findCall(id string) int {
	return slices.IndexFunc(e.calls, func(c *call) bool { return c.id == id })
}

func (e *entry) endCall(i int, report *hooks.Report) {
	e.calls[i].end(report)
	e.calls = slices.Delete(e.calls, i, i+1)
}

// doubtLatest is for an approval, which names no call. No hook tells a yes from a no,
// so the doubt lasts until the after-hook.
func (e *entry) doubtLatest() {
	if last := len(e.calls) - 1; last >= 0 {
		e.calls[last].doubted.Store(true)
	}
}

// runs reports whether a child of the agent has a command among its words. Clients
// quote it in their own ways, so its longest plain stretch is looked for.
func runs(agent *roster.Agent, command string) bool {
	stretches := regexp.MustCompile(`[\w ./=-]+`).FindAllString(command, -1)
	if stretches == nil {
		return false
	}
	plain := strings.TrimSpace(slices.MaxFunc(stretches, func(a, b string) int { return len(a) - len(b) }))
	return len(plain) > 2 && slices.ContainsFunc(tree.Children(agent.Program().PID), func(pid int) bool {
		return strings.Contains(strings.Join(tree.Words(pid), " "), plain)
	})
}
