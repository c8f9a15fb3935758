package companion

import (
	"context"
	"fmt"
	"strings"
	"time"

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
	task := tasks.Task{Text: in.Text, From: c.Name(), Person: c.Person, Voice: in.Voice, Call: in.SessionID, Aloud: in.Voice || in.Aloud}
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
		t.say(task, duplex.Ack, false)
		if intent.AboutScreen() {
			glance, cancel := context.WithTimeout(ctx, glanceLimit)
			defer cancel()
			_ = t.act(glance, c, &duplex, "get_screenshot", map[string]bool{"save": true}, nil) // duplex tells the agent
		}
		return t.Queue.Release(task.ID, duplex, t.Available(task))
	}
	detail, err := t.perform(ctx, c, intent, &duplex)
	t.Finished(c.ID)
	if duplex.Ack = edge.Stock(intent).For(in.Text); err != nil {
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
		t.Mouth.Say(tasks.Speech{Text: text, Utterance: task.ID, Final: final})
	}
}

// perform does a request that needs no agent, and returns what to add to the
// stock answer.
func (t *Toolset) perform(ctx context.Context, c *tool.Caller, intent edge.Intent, duplex *tasks.Duplex) (string, error) {
	var got struct {
		Path        string
		Permissions []struct {
			Name, Hint string
			OK         bool
		}
	}
	switch intent {
	case edge.Screenshot:
		err := t.act(ctx, c, duplex, "get_screenshot", map[string]bool{"save": true}, &got)
		return "`" + got.Path + "`", err
	case edge.ScrollDown:
		return "", t.scroll(ctx, c, duplex, "", -scrollStep)
	case edge.ScrollUp:
		return "", t.scroll(ctx, c, duplex, "", scrollStep)
	case edge.Permissions:
		err := t.act(ctx, c, duplex, "check_permissions", nil, &got)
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
		t.Mouth.Stop()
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
	var listed struct {
		Windows []struct {
			ID                           string
			Focused                      bool
			Monitor, X, Y, Width, Height int
		}
	}
	_, _ = tool.Invoke(ctx, t.Service, &c.Claim, "window_list", nil, &listed) // without it, the pointer's place must do
	args := map[string]int{"dy": dy}
	for _, w := range listed.Windows {
		if (w.ID == window || window == "" && w.Focused) && w.Width > 0 {
			args["monitor"], args["x"], args["y"] = w.Monitor, max(0, w.X+w.Width*32/100), max(0, w.Y+w.Height*42/100)
		}
	}
	return t.act(ctx, c, duplex, "mouse_scroll", args, nil)
}

// act calls a tool through the pipeline, and notes it for the agent.
func (t *Toolset) act(ctx context.Context, c *tool.Caller, duplex *tasks.Duplex, name string, args, fields any) error {
	reply, err := tool.Invoke(ctx, t.Service, &c.Claim, name, args, fields)
	duplex.Actions = append(duplex.Actions, tasks.Action{Tool: name, OK: !reply.Failed, Result: reply.Head})
	return err
}
