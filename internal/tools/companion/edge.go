package companion

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/deskrig/deskrig/internal/tools/desktop"

	"github.com/deskrig/deskrig/internal/agents/tasks"
	"github.com/deskrig/deskrig/internal/companion/edge"
	"github.com/deskrig/deskrig/internal/tool"
)

const (
	// glanceLimit is the longest that a screenshot may keep a task from the agent.
	glanceLimit = 2 * time.Second

	scrollStep = 18
)

// accept stores a task, acknowledges it, and does the edge tier's part with the
// sender's own rights.
func (t *Toolset) accept(ctx context.Context, c *tool.Caller, in SendInput) (tasks.Task, error) {
	intent := edge.Classify(in.Text)
	task := tasks.Task{Text: in.Text, From: c.Who(), Person: c.Person, Voice: in.Voice, Call: in.SessionID, Aloud: in.Voice || in.Aloud}
	if c.Dir != c.Env.Home() {
		task.Project = c.Project
	}
	task.Duplex = tasks.Duplex{Intent: string(intent), Deferred: intent.Deferred(), Tier: "rules", Actions: []tasks.Action{}}
	if intent.Deferred() {
		t.acknowledge(intent, &task)
	}
	task, err := t.Queue.Add(task)
	if err != nil {
		return task, err
	}
	duplex := task.Duplex
	if intent.Deferred() {
		if task.Over != "" {
			t.Speech.Stop()
		}
		t.say(task, duplex.Ack, false)
		if intent.AboutScreen() {
			glance, cancel := context.WithTimeout(ctx, glanceLimit)
			defer cancel()
			_, _ = act(glance, c, &duplex, desktop.TakeScreenshot, desktop.ScreenshotInput{Save: true}) // duplex tells the agent
		}
		return t.Queue.Release(task.ID, duplex, t.Available(task))
	}
	detail, err := t.perform(ctx, c, intent, &duplex)
	t.Finished(c.ID)
	duplex.Ack = edge.Stock(intent).For(in.Text)
	if err != nil {
		duplex.Ack, detail = edge.Sorry().For(in.Text), err.Error()
	}
	if intent != edge.Stop {
		t.say(task, duplex.Ack, true)
	}
	return t.Queue.Answer(task.ID, duplex, strings.TrimSpace(duplex.Ack+"\n\n"+detail), err == nil)
}

// Instant reports whether sending this task calls no tool, and so cannot wait.
func Instant(text string) bool { return edge.Classify(text) == edge.Task }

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
