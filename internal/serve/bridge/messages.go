package bridge

import (
	"cmp"
	"context"
	"io"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/deskrig/deskrig/internal/agents/tasks"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/tool"
	"github.com/deskrig/deskrig/internal/tools/companion"
)

// message is a line from the program, or the body of a request to a route.
type message struct {
	Type string         `json:"type"`
	ID   jsontext.Value `json:"id"`
	Role string         `json:"role"`

	Name      string         `json:"name"`
	Arguments jsontext.Value `json:"arguments"`
	FPS       float64        `json:"fps"`

	Text        string         `json:"text"`
	TaskID      string         `json:"task_id"`
	UtteranceID string         `json:"utterance_id"`
	SessionID   string         `json:"session_id"`
	SpeakID     string         `json:"speak_id"`
	Step        jsontext.Value `json:"step"`
	Message     string         `json:"message"`
	Reply       string         `json:"reply"`
	OK          *bool          `json:"ok"`
	Final       bool           `json:"final"`
	Interrupt   bool           `json:"interrupt"`
	TimeoutSec  *float64       `json:"timeout_sec"`
}

func (m *message) parse(line []byte) error { return json.Unmarshal(line, m, tool.Lenient()) }

func (m *message) task() string { return cmp.Or(m.TaskID, m.UtteranceID) }

func (m *message) completion() companion.CompleteInput {
	return companion.CompleteInput{TaskRef: companion.TaskRef{TaskID: m.task()}, Reply: m.Reply, OK: m.OK, AutoWait: new(false)}
}

func (m *message) speech() companion.SpeakInput {
	return companion.SpeakInput{TaskRef: companion.TaskRef{TaskID: m.task()}, Text: m.Text, Final: m.Final, Interrupt: m.Interrupt, Wait: new(0)}
}

func (m *message) progress() companion.ProgressInput {
	return companion.ProgressInput{TaskRef: companion.TaskRef{TaskID: m.task()}, Step: strings.Trim(string(m.Step), `"`), Message: m.Message}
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
		tools, err = c.tools.List(c.ctx)
		if err == nil {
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
		_, err = companion.ConfirmSpeech.Call(c.ctx, c.relay, companion.SpeechID{ID: m.SpeakID})
	case "task.cancel":
		_, err = companion.Cancel.Call(c.ctx, c.relay, companion.CancelInput{TaskID: m.task()})
	case "task.progress":
		_, err = companion.ReportProgress.Call(c.ctx, c.relay, m.progress())
	case "task.result", "voice.turn.complete":
		_, err = companion.Complete.Call(c.ctx, c.relay, m.completion())
	case "voice.speak":
		_, err = companion.Speak.Call(c.ctx, c.relay, m.speech())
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

// toolResult is the answer to tool.invoke.
type toolResult struct {
	Type   string         `json:"type"`
	ID     jsontext.Value `json:"id,omitzero"`
	OK     bool           `json:"ok"`
	Error  *fault.Error   `json:"error,omitzero"`
	Result *wholeReply    `json:"result,omitzero"`
}

// wholeReply is a reply as one JSON object.
type wholeReply struct {
	Fields jsontext.Value `json:",embed"`
	Text   string         `json:"text,omitzero"`
	Images []image        `json:"images,omitzero"`
}

type image struct {
	MIME string `json:"mime_type"`
	Data []byte `json:"data"`
}

func whole(reply tool.Reply) *wholeReply {
	joined := &wholeReply{Fields: reply.Head(), Text: reply.Body}
	for _, each := range reply.Images {
		joined.Images = append(joined.Images, image(each))
	}
	return joined
}

func (c *connection) invoke(m *message) {
	reply := c.tools.Call(c.ctx, tool.Request{Tool: cmp.Or(m.Name, "(none)"), Args: m.Arguments})
	result := toolResult{Type: "tool.result", ID: m.ID, OK: reply.Error == nil, Error: reply.Error}
	if result.OK || reply.Body != "" {
		result.Result = whole(reply)
	}
	c.queue(append(encode(result), '\n'))
}

// encode cannot fail: it gets Go values, or JSON that has been parsed.
func encode(value any) jsontext.Value {
	text, _ := json.Marshal(value, tool.Lenient())
	return text
}

// submit returns the function that gives a task once it is sent. The edge tier
// may wait for consent, so only a plain task is queued in the order of its line.
func (c *connection) submit(in companion.SendInput) (sent func() (tasks.Task, error), err error) {
	sent = sync.OnceValues(func() (tasks.Task, error) {
		task, err := companion.Send.Call(c.ctx, c.relay, in)
		return *task, err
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
			task, err = companion.Follow(c.ctx, c.relay, task, func(step tasks.Step) {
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
		if task, err := companion.Follow(c.ctx, c.relay, task, func(tasks.Step) {}); err == nil {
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
		frames, err := companion.FollowFrames.Open(ctx, c.relay, companion.FollowFramesInput{FPS: int(min(max(cmp.Or(m.FPS, 10), 1), 10))})
		if err == nil {
			err = frames.Stream(ctx, sink[event](func(frame event) {
				frame["type"] = "frame.push"
				c.send(frame)
			}))
		}
		if err != nil && ctx.Err() == nil {
			c.send(failure(m.ID, err))
		}
	}
}

// sink is the peer of a stream that writes one JSON object at a time, and reads nothing.
type sink[T any] func(T)

func (sink[T]) Read([]byte) (int, error) { return 0, io.EOF }

func (each sink[T]) Write(object []byte) (int, error) {
	var value T
	if err := json.Unmarshal(object, &value, tool.Lenient()); err != nil {
		return 0, err
	}
	each(value)
	return len(object), nil
}
