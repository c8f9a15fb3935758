package bridge

import (
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/deskrig/deskrig/internal/tools/voice"

	"github.com/deskrig/deskrig/internal/agents/tasks"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/serve/loopback"
	"github.com/deskrig/deskrig/internal/tool"
	"github.com/deskrig/deskrig/internal/tools/companion"
)

// chatLimit is how long /agent/chat waits for the reply unless it is told.
const chatLimit = 10 * time.Minute

// route answers a request with a JSON object.
type route func(ctx context.Context, conn tool.Conn, m *message) (any, error)

// Mount adds the /agent and /voice routes to the HTTP port.
func (s *Server) Mount(port *loopback.Server) {
	var callers sync.Map // a token's id to its tool.Conn for the relay
	for pattern, answer := range routes() {
		port.HandleToken(pattern, func(w http.ResponseWriter, r *http.Request, token *tool.Claim) {
			conn, known := callers.Load(token.ID)
			if !known {
				conn, _ = callers.LoadOrStore(token.ID, s.Service.Open(forRelay(*token)))
			}
			m, err := readBody(r)
			var out any
			if err == nil {
				out, err = answer(r.Context(), conn.(tool.Conn), m)
			}
			if err != nil {
				loopback.Fail(w, statusOf(err), err)
				return
			}
			loopback.JSON(w, http.StatusOK, out)
		})
	}
}

func routes() map[string]route {
	complete := calling(companion.Complete, (*message).completion)
	wait := calling(companion.ConnectAndWait, func(m *message) companion.ConnectInput {
		return companion.ConnectInput{WaitInput: companion.WaitInput{TimeoutSec: m.TimeoutSec}}
	})
	cancel := calling(companion.Cancel, func(m *message) companion.CancelInput { return companion.CancelInput{TaskID: m.task()} })
	return map[string]route{
		"POST /agent/chat":          chat,
		"GET /agent/pending":        calling(companion.Peek, none),
		"POST /agent/wait":          wait,
		"POST /agent/complete":      complete,
		"POST /agent/cancel":        cancel,
		"POST /voice/start":         calling(voice.StartCall, none),
		"POST /voice/stop":          calling(voice.StopCall, none),
		"POST /voice/utterance":     utterance,
		"POST /voice/speak":         calling(companion.Speak, (*message).speech),
		"POST /voice/turn/complete": complete,
		"POST /voice/stt/start":     calling(companion.StartTalk, none),
		"POST /voice/stt/stop":      calling(companion.StopTalk, none),
		"POST /voice/tts/stop":      calling(companion.StopSpeech, none),
	}
}

// calling is the route that makes one call, and answers with its reply.
func calling[In, Out any](name tool.Name[In, Out], input func(*message) In) route {
	return func(ctx context.Context, conn tool.Conn, m *message) (any, error) {
		reply := conn.Call(ctx, name.Request(input(m)))
		return encode(whole(reply)), reply.Err()
	}
}

func none(*message) tool.None { return tool.None{} }

// chat waits for the reply. If the time runs out first, the task goes on, and
// the same request with its task_id in place of text waits again.
func chat(ctx context.Context, conn tool.Conn, m *message) (any, error) {
	request := companion.Send.Request(companion.SendInput{Text: m.Text})
	if m.Text == "" && m.TaskID != "" {
		request = companion.AwaitStep.Request(companion.FollowInput{TaskID: companion.TaskID{ID: m.TaskID}, After: -1})
	}
	sent, err := companion.Send.Output(conn.Call(ctx, request))
	if err != nil {
		return nil, err
	}
	limit := chatLimit
	if m.TimeoutSec != nil {
		limit = time.Duration(min(*m.TimeoutSec, 86400) * float64(time.Second))
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	task, err := companion.Follow(ctx, conn, *sent, func(tasks.Step) {})
	return event{"ok": task.State == tasks.Done, "task_id": task.ID, "state": task.State, "reply": task.Reply, "duplex": task.Duplex}, err
}

func utterance(ctx context.Context, conn tool.Conn, m *message) (any, error) {
	task, err := companion.Send.Call(ctx, conn, companion.SendInput{Text: m.Text, Voice: true, SessionID: m.SessionID})
	return accepted(*task), err
}

func readBody(r *http.Request) (*message, error) {
	m := new(message)
	body, err := loopback.ReadBody(r)
	if err != nil {
		return nil, err
	}
	if body = clean(body); len(body) > 0 {
		if err := m.parse(body); err != nil {
			return nil, fault.New(fault.InvalidArgument, "The body must be one JSON object (%w).", err)
		}
	}
	return m, nil
}

func statusOf(err error) int {
	switch fault.From(err).Code {
	case fault.InvalidArgument, fault.Ambiguous:
		return http.StatusBadRequest
	case fault.PolicyDenied, fault.ConsentDenied, fault.ConsentUnavailable:
		return http.StatusForbidden
	case fault.NotFound:
		return http.StatusNotFound
	case fault.Busy, fault.NotOwned, fault.Cancelled, fault.ConsentPending:
		return http.StatusConflict
	case fault.TooLarge:
		return http.StatusRequestEntityTooLarge
	case fault.Unavailable:
		return http.StatusServiceUnavailable
	}
	return http.StatusInternalServerError
}
