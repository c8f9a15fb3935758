package bridge

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"

	fast "github.com/segmentio/encoding/json"

	"github.com/deskrig/deskrig/internal/agents/tasks"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/rawjson"
	"github.com/deskrig/deskrig/internal/tool"
	"github.com/deskrig/deskrig/internal/tools/companion"
)

// message is a line from the program, or the body of a request to a route.
type message struct {
	Type string          `json:"type"`
	ID   json.RawMessage `json:"id"`
	Role string          `json:"role"`

	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"arguments"`
	FPS       float64         `json:"fps"`

	Text        string          `json:"text"`
	TaskID      string          `json:"task_id"`
	UtteranceID string          `json:"utterance_id"`
	SessionID   string          `json:"session_id"`
	SpeakID     string          `json:"speak_id"`
	Step        json.RawMessage `json:"step"`
	Message     string          `json:"message"`
	Reply       string          `json:"reply"`
	OK          *bool           `json:"ok"`
	Final       bool            `json:"final"`
	Interrupt   bool            `json:"interrupt"`
	TimeoutSec  *float64        `json:"timeout_sec"`
}

func (m *message) parse(line []byte) error {
	if rawjson.TooDeep(line) {
		return errors.New("it is nested too deeply")
	}
	return fast.Unmarshal(line, m)
}

func (m *message) task() string { return cmp.Or(m.TaskID, m.UtteranceID) }

func (m *message) completion() event {
	return event{"task_id": m.task(), "reply": m.Reply, "ok": m.OK, "auto_wait": false}
}

func (m *message) speech(wait *int) event {
	return event{"text": m.Text, "task_id": m.task(), "final": m.Final, "interrupt": m.Interrupt, "wait": wait}
}

// handle does at once what must stay in order, such as a task's progress and
// its result, and returns the rest, which may take long.
func (c *connection) handle(m *message) (rest func(), err error) {
	switch m.Type {
	case "ping":
		c.send(withID(event{"type": "pong"}, m))
	case "auth":
		c.send(event{"type": "auth.ok", "session_id": c.id})
	case "agent.register":
		err = c.register(m.Role)
	case "tools.list":
		var tools []tool.Info
		if tools, err = c.Service.List(c.ctx, c.tools); err == nil {
			c.send(withID(event{"type": "tools.list", "tools": tools}, m))
		}
	case "tool.invoke":
		rest = func() { c.invoke(m) }
	case "frame.subscribe", "frame.unsubscribe":
		rest = c.subscribe(m)
	case "chat.send":
		return c.chat(m)
	case "voice.stt.final":
		return c.utter(m)
	case "voice.stt.partial":
		// Only the companion that hears it shows it; an agent gets whole utterances.
	case "voice.speak.done":
		c.Mouth.Confirm(m.SpeakID)
	case "task.cancel":
		err = c.call("task_cancel", event{"task_id": m.task()}, nil)
	case "task.progress":
		err = c.call("companion_task_progress", event{"task_id": m.task(), "step": strings.Trim(string(m.Step), `"`), "message": m.Message}, nil)
	case "task.result", "voice.turn.complete":
		err = c.call("companion_task_complete", m.completion(), nil)
	case "voice.speak":
		err = c.call("companion_speak", m.speech(new(0)), nil)
	default:
		err = fault.New(fault.InvalidArgument, "There is no message type %.60q. %s", m.Type, fault.Suggest(m.Type, strings.Fields(
			`ping agent.register tools.list tool.invoke frame.subscribe frame.unsubscribe chat.send task.cancel task.progress
			task.result voice.speak voice.turn.complete voice.stt.partial voice.stt.final voice.speak.done`)))
	}
	return rest, err
}

func withID(e event, m *message) event {
	if m.ID != nil {
		e["id"] = m.ID
	}
	return e
}

func (c *connection) call(name string, args, fields any) error {
	_, err := tool.Invoke(c.ctx, c.Service, c.relay, name, args, fields)
	return err
}

func (c *connection) invoke(m *message) {
	reply := c.Service.Call(c.ctx, c.tools, tool.Request{Tool: cmp.Or(m.Name, "(none)"), Args: m.Arguments})
	out := withID(event{"type": "tool.result", "ok": !reply.Failed}, m)
	if reply.Failed {
		out["error"] = fault.From(reply.Err())
	}
	line := out.line()
	if !reply.Failed || reply.Body != "" {
		line = append(appendWhole(append(line[:len(line)-len("}\n")], `,"result":`...), reply), "}\n"...)
	}
	c.queue(line)
}

// appendWhole adds a reply as one JSON object, with its body as "text". The body
// is scanned once.
func appendWhole(to []byte, reply tool.Reply) []byte {
	to = append(slices.Grow(to, len(reply.Head)+len(reply.Body)*5/4+64), reply.Head[:len(reply.Head)-1]...)
	if reply.Body != "" {
		to = fast.AppendEscape(append(to, `,"text":`...), reply.Body, 0)
	}
	var images []event
	for _, image := range reply.Images {
		images = append(images, event{"mime_type": image.MIME, "data": image.Data})
	}
	if images != nil {
		to, _ = fast.Append(append(to, `,"images":`...), images, 0)
	}
	return append(to, '}')
}

// submit returns the function that gives a task once it is sent. The edge tier
// may wait for consent, so only a plain task is queued in the order of its line.
func (c *connection) submit(in companion.SendInput) (sent func() (tasks.Task, error), err error) {
	sent = sync.OnceValues(func() (task tasks.Task, err error) {
		err = c.call("task_send", in, &task)
		return task, err
	})
	if companion.Instant(in.Text) {
		_, err = sent()
	}
	return sent, err
}

// chat sends a task, and then its progress and its reply back.
func (c *connection) chat(m *message) (rest func(), err error) {
	sent, err := c.submit(companion.SendInput{Text: m.Text})
	if err != nil {
		return nil, err
	}
	return func() {
		task, err := sent()
		if err == nil {
			task, err = companion.Follow(c.ctx, c.Service, c.relay, task, func(step tasks.Step) {
				e := event{"type": "task.progress", "task_id": task.ID, "step": step.Kind, "message": step.Message}
				if number, err := strconv.Atoi(step.Kind); err == nil {
					e["step"] = number
				}
				c.send(withID(e, m))
			})
		}
		if err != nil {
			c.send(failure(m.ID, err))
		} else if task.Reply != "" {
			c.send(withID(event{"type": "chat.delta", "task_id": task.ID, "text": task.Reply}, m))
		}
		c.send(withID(event{"type": "chat.done", "task_id": task.ID, "ok": task.State == tasks.Done, "state": task.State}, m))
	}, nil
}

func (c *connection) utter(m *message) (rest func(), err error) {
	sent, err := c.submit(companion.SendInput{Text: m.Text, Voice: true, SessionID: c.id})
	if err != nil {
		return nil, err
	}
	return func() {
		task, err := sent()
		if err != nil {
			c.send(failure(m.ID, err))
			return
		}
		e := accepted(task)
		e["type"] = "voice.utterance.accepted"
		c.send(withID(e, m))
		// Said here, so that it never overtakes the acceptance.
		if task, err := companion.Follow(c.ctx, c.Service, c.relay, task, func(tasks.Step) {}); err == nil {
			c.send(turnDone(&task))
		}
	}, nil
}

func accepted(task tasks.Task) event {
	return event{"ok": true, "utterance_id": task.ID, "edge_only": !task.Duplex.Deferred, "duplex": task.Duplex}
}

func turnDone(task *tasks.Task) event {
	return event{"type": "voice.turn.done", "utterance_id": task.ID, "reply": task.Reply, "ok": task.State == tasks.Done, "state": task.State}
}

// subscribe ends any stream of frames, and returns the work of a new one.
func (c *connection) subscribe(m *message) (rest func()) {
	if c.stopFrames != nil {
		c.stopFrames()
	}
	if m.Type != "frame.subscribe" {
		return nil
	}
	ctx, stop := context.WithCancel(c.ctx)
	c.stopFrames = stop
	return func() {
		args, _ := json.Marshal(event{"fps": int(min(max(cmp.Or(m.FPS, 10), 1), 10))})
		reply := c.Service.Call(ctx, c.relay, tool.Request{Tool: "frame_follow", Args: args, Stream: true})
		err := reply.Err()
		if err == nil {
			err = reply.Stream(ctx, frameSink{c: c})
		}
		if err != nil && ctx.Err() == nil {
			c.send(failure(m.ID, err))
		}
	}
}

// frameSink takes the frames of a stream, one JSON object a write.
type frameSink struct {
	io.Reader
	c *connection
}

func (s frameSink) Write(frame []byte) (int, error) {
	e := event{"type": "frame.push"}
	err := json.Unmarshal(frame, &e)
	s.c.send(e)
	return len(frame), err
}
