package companion

import (
	"context"
	"encoding/json"
	"io"

	"github.com/deskrig/deskrig/internal/agents/tasks"
	"github.com/deskrig/deskrig/internal/tool"
)

// maxUnsent is how many updates may wait for a companion before it is dropped.
const maxUnsent = 8192

// Update is a line of companion_follow's stream. It has a Speech, or a Task whose
// state has changed, or else only tells whether an agent is Waiting.
type Update struct {
	Speech  *tasks.Speech `json:"speech,omitempty"`
	Task    *tasks.Task   `json:"task,omitempty"`
	Waiting bool          `json:"waiting,omitempty"`
}

func (t *Toolset) accompany() tool.Tool {
	return tool.Define(tool.Spec[tool.None, tool.Content]{
		Name:        Accompany,
		Description: "Stream what a companion shows and says, one JSON object a write. Speech goes there until the caller disconnects.",
		Run: func(_ context.Context, c *tool.Caller, _ *tool.None) (*tool.Content, error) {
			// Following starts now, so that nothing after the reply is missed.
			life, drop := context.WithCancel(t.Life)
			updates := t.followUpdates(life, drop)
			t.background.Go(func() {
				defer drop()
				select {
				case <-c.Disconnected:
				case <-life.Done():
				}
			})
			return &tool.Content{Stream: func(ctx context.Context, peer io.ReadWriter) error {
				defer context.AfterFunc(ctx, drop)()
				defer drop()
				return sendUpdates(life, updates, peer)
			}}, nil
		},
	})
}

// followUpdates collects updates until life ends, and calls drop if too many wait.
func (t *Toolset) followUpdates(life context.Context, drop func()) <-chan Update {
	updates := make(chan Update, maxUnsent)
	push := func(update Update) {
		select {
		case updates <- update:
		default:
			drop()
		}
	}
	leave := t.Speech.Join(func(speech tasks.Speech) { push(Update{Speech: &speech}) })
	stop := t.Queue.Observe(func(e tasks.Event) {
		if e.Task == nil {
			push(Update{Waiting: e.Waiting})
		} else if e.Task.State != e.Was && e.Task.Sender == "" {
			push(Update{Task: new(*e.Task)})
		}
	})
	if t.Queue.Presence().Waiting {
		push(Update{Waiting: true})
	}
	context.AfterFunc(life, func() {
		leave()
		stop()
	})
	return updates
}

func sendUpdates(life context.Context, updates <-chan Update, peer io.Writer) error {
	encoder := json.NewEncoder(peer)
	for {
		select {
		case update := <-updates:
			if err := encoder.Encode(update); err != nil {
				return err
			}
		case <-life.Done():
			return life.Err()
		}
	}
}

// SpeechID is the arguments of speech_done.
type SpeechID struct {
	ID string `json:"speak_id"`
}

func (t *Toolset) confirmSpeech() tool.Tool {
	return tool.Define(tool.Spec[SpeechID, tool.None]{
		Name:        ConfirmSpeech,
		Description: "Say that a companion has played a speech to its end.",
		Run: func(_ context.Context, _ *tool.Caller, in *SpeechID) (*tool.None, error) {
			t.Speech.Confirm(in.ID)
			return nil, nil
		},
	})
}
