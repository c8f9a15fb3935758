package bridge

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"sync"
	"time"

	"github.com/deskrig/deskrig/internal/agents/tasks"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/serve/loopback"
	"github.com/deskrig/deskrig/internal/tool"
	"github.com/deskrig/deskrig/internal/tools/companion"
)

// chatLimit is how long /agent/chat waits for the reply unless it is told.
const chatLimit = 10 * time.Minute

// route answers a request with a JSON object.
type route func(ctx context.Context, claim *tool.Claim, m *message) (any, error)

// Mount adds the /agent and /voice routes to the HTTP port.
func (s *Server) Mount(port *loopback.Server) {
	var claims sync.Map // a token's id to its claim for the relay
	for pattern, answer := range s.routes() {
		port.HandleToken(pattern, func(w http.ResponseWriter, r *http.Request, token *tool.Claim) {
			claim, known := claims.Load(token.ID)
			if !known {
				claim, _ = claims.LoadOrStore(token.ID, forRelay(token))
			}
			m, err := readBody(r)
			var out any
			if err == nil {
				out, err = answer(r.Context(), claim.(*tool.Claim), m)
			}
			if err != nil {
				loopback.Fail(w, statusOf(err), err)
				return
			}
			loopback.JSON(w, http.StatusOK, out)
		})
	}
}

func (s *Server) routes() map[string]route {
	calling := func(name string, args func(*message) event) route {
		return func(ctx context.Context, claim *tool.Claim, m *message) (any, error) {
			reply, err := tool.Invoke(ctx, s.Service, claim, name, args(m), nil)
			return json.RawMessage(appendWhole(nil, reply)), err
		}
	}
	none := func(*message) event { return nil }
	return map[string]route{
		"POST /agent/chat":          s.chat,
		"GET /agent/pending":        calling("companion_task_pending", none),
		"POST /agent/wait":          calling("companion_socket_connect_and_wait", func(m *message) event { return event{"timeout_sec": m.TimeoutSec} }),
		"POST /agent/complete":      calling("companion_task_complete", (*message).completion),
		"POST /agent/cancel":        calling("task_cancel", func(m *message) event { return event{"task_id": m.task()} }),
		"POST /voice/start":         calling("voice_call_start", none),
		"POST /voice/stop":          calling("voice_call_stop", none),
		"POST /voice/utterance":     s.utterance,
		"POST /voice/speak":         calling("companion_speak", func(m *message) event { return m.speech(new(0)) }),
		"POST /voice/turn/complete": calling("companion_task_complete", (*message).completion),
		"POST /voice/stt/start":     calling("talk_start", none),
		"POST /voice/stt/stop":      calling("talk_stop", none),
		"POST /voice/tts/stop":      calling("speech_stop", none),
	}
}

// chat waits for the reply. If the time runs out first, the task goes on, and
// the same request with its task_id in place of text waits again.
func (s *Server) chat(ctx context.Context, claim *tool.Claim, m *message) (any, error) {
	name, args := "task_send", any(companion.SendInput{Text: m.Text})
	if m.Text == "" && m.TaskID != "" {
		name, args = "task_follow", event{"task_id": m.TaskID, "after": -1}
	}
	var task tasks.Task
	if _, err := tool.Invoke(ctx, s.Service, claim, name, args, &task); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, time.Duration(min(*cmp.Or(m.TimeoutSec, new(chatLimit.Seconds())), 86400)*float64(time.Second)))
	defer cancel()
	task, err := companion.Follow(ctx, s.Service, claim, task, func(tasks.Step) {})
	return event{"ok": task.State == tasks.Done, "task_id": task.ID, "state": task.State, "reply": task.Reply, "duplex": task.Duplex}, err
}

func (s *Server) utterance(ctx context.Context, claim *tool.Claim, m *message) (any, error) {
	var task tasks.Task
	_, err := tool.Invoke(ctx, s.Service, claim, "task_send", companion.SendInput{Text: m.Text, Voice: true, SessionID: m.SessionID}, &task)
	return accepted(task), err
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
