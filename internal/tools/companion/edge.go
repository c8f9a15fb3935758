package companion

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/deskrig/deskrig/internal/tools/desktop"

	"github.com/deskrig/deskrig/internal/agents/tasks"
	"github.com/deskrig/deskrig/internal/companion/edge"
	"github.com/deskrig/deskrig/internal/tool"
)

const (
	// glanceLimit is the longest that a screenshot, or a look at the window, may keep a task from the agent.
	glanceLimit = 2 * time.Second

	scrollStep = 18
)

// accept stores a task, acknowledges it, and does the edge tier's part with the
// sender's own rights.
func (t *Toolset) accept(ctx context.Context, c *tool.Caller, in SendInput) (tasks.Task, error) {
	intent, deferred := t.steer(in)
	task := tasks.Task{Text: in.Text, From: c.Who(), Person: c.Person, Voice: in.Voice, Call: in.SessionID, Aloud: in.Voice || in.Aloud}
	if c.Dir != c.Env.Home() {
		task.Project = c.Project
	}
	task.Duplex = tasks.Duplex{Intent: string(intent), Deferred: deferred, Tier: "rules", Actions: []tasks.Action{}}
	if deferred && intent != edge.Pause {
		t.acknowledge(intent, &task)
	}
	task, err := t.Queue.Add(task)
	if err != nil {
		return task, err
	}
	if deferred {
		return t.handOver(ctx, c, intent, task)
	}
	duplex := task.Duplex
	detail, err := t.perform(ctx, c, intent, &duplex)
	t.Finished(c.ID)
	duplex.Ack = edge.Stock(intent).For(in.Text)
	if err != nil {
		duplex.Ack, detail = edge.Sorry().For(in.Text), err.Error()
	}
	if intent != edge.Stop && intent != edge.Pause && intent != edge.Resume {
		t.say(task, duplex.Ack, true)
	}
	return t.Queue.Answer(task.ID, duplex, strings.TrimSpace(duplex.Ack+"\n\n"+detail), err == nil)
}

// handOver queues a task for an agent, with what the person saw if it is about that.
func (t *Toolset) handOver(ctx context.Context, c *tool.Caller, intent edge.Intent, task tasks.Task) (tasks.Task, error) {
	if task.Over != "" {
		t.Speech.Stop()
	}
	duplex := task.Duplex
	if intent != edge.Pause {
		t.pauses.end(t.pauses.current(), false)
		t.say(task, duplex.Ack, false)
	}
	if intent.AboutScreen() {
		glance, cancel := context.WithTimeout(ctx, glanceLimit)
		defer cancel()
		_, _ = act(glance, c, &duplex, desktop.TakeScreenshot, desktop.ScreenshotInput{Save: true}) // duplex tells the agent
	}
	// Whoever types a command is looking at its terminal.
	if intent.AboutScreen() || (c.Via != tool.ViaCLI && edge.Points(task.Text)) {
		duplex.LookingAt = lookingAt(ctx, c)
	}
	return t.Queue.Release(task.ID, duplex, t.Available(task))
}

// lookingAt returns nil if there is no window, or the sender may not see it.
func lookingAt(ctx context.Context, c *tool.Caller) json.RawMessage {
	ctx, cancel := context.WithTimeout(ctx, glanceLimit)
	defer cancel()
	listed, err := desktop.ListWindows.Call(ctx, c.Conn, desktop.WindowListInput{LookingAt: true})
	if err != nil || listed.LookingAt == nil {
		return nil
	}
	seen, _ := json.Marshal(listed.LookingAt) // it holds only strings
	return seen
}

// Instant reports whether sending this task waits for no more than a look at the window.
func Instant(text string) bool {
	intent := edge.Classify(text)
	return intent == edge.Task || intent == edge.Pause || intent == edge.Resume
}

func (t *Toolset) acknowledge(intent edge.Intent, task *tasks.Task) {
	if !t.Queue.Presence().Online && !t.Available(*task) {
		task.Duplex.Ack = edge.NoAgent().For(task.Text)
		return
	}
	var reworded bool
	if task.Duplex.Ack, reworded = t.Model.Reword(edge.Stock(intent).For(task.Text)); reworded {
		task.Duplex.Tier = "gguf"
	}
}

func (t *Toolset) say(task tasks.Task, text string, final bool) {
	if task.Aloud {
		t.Speech.Say(tasks.Speech{Text: text, Utterance: task.ID, Final: final})
	}
}

// perform does a request that needs no agent, and returns what to add to the
// stock answer.
func (t *Toolset) perform(ctx context.Context, c *tool.Caller, intent edge.Intent, duplex *tasks.Duplex) (string, error) {
	switch intent {
	case edge.Screenshot:
		got, err := act(ctx, c, duplex, desktop.TakeScreenshot, desktop.ScreenshotInput{Save: true})
		return "`" + got.Path + "`", err
	case edge.ScrollDown:
		return "", t.scroll(ctx, c, duplex, "", -scrollStep)
	case edge.ScrollUp:
		return "", t.scroll(ctx, c, duplex, "", scrollStep)
	case edge.Permissions:
		got, err := act(ctx, c, duplex, desktop.CheckPermissions, tool.None{})
		var list strings.Builder
		for _, permission := range got.Permissions {
			mark := "✓"
			if !permission.OK {
				mark = "✗ " + permission.Hint
			}
			fmt.Fprintf(&list, "- %s: %s\n", permission.Name, mark)
		}
		return list.String(), err
	case edge.Stop:
		t.pauses.end(t.pauses.current(), false)
		t.Speech.Stop()
		if id := t.latestOpen(); id != "" {
			_, err := t.Queue.Cancel(id)
			return "", err
		}
	}
	return "", nil
}

// scroll moves a window's document: the one with this id, or else the focused
// one. The pointer may be on the overlay, so it aims at a point that is left of
// the middle, where text usually is and sidebars are not.
func (t *Toolset) scroll(ctx context.Context, c *tool.Caller, duplex *tasks.Duplex, window string, dy int) error {
	listed, _ := desktop.ListWindows.Call(ctx, c.Conn, desktop.WindowListInput{}) // without it, the pointer's place must do
	in := desktop.ScrollInput{DY: dy}
	for _, w := range listed.Windows {
		wanted := w.ID == window || (window == "" && w.Focused)
		if wanted && w.Width > 0 {
			in.Monitor = *w.Monitor
			in.X = new(max(0, *w.X+w.Width*32/100))
			in.Y = new(max(0, *w.Y+w.Height*42/100))
		}
	}
	_, err := act(ctx, c, duplex, desktop.Scroll, in)
	return err
}

// act calls a tool through the pipeline, and notes it for the agent.
func act[In, Out any](ctx context.Context, c *tool.Caller, duplex *tasks.Duplex, name tool.Name[In, Out], in In) (*Out, error) {
	reply := c.Conn.Call(ctx, name.Request(in))
	duplex.Actions = append(duplex.Actions, tasks.Action{Tool: string(name), OK: reply.Error == nil, Result: reply.Head()})
	return name.Output(reply)
}
