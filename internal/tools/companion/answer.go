package companion

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/deskrig/deskrig/internal/agents/tasks"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/tool"
)

// TaskRef names a task by either of its names.
type TaskRef struct {
	TaskID      string `json:"task_id" desc:"Default: the one that you work on"`
	UtteranceID string `json:"utterance_id"`
}

func (t *Toolset) resolve(c *tool.Caller, ref TaskRef) (string, error) {
	if id := cmp.Or(ref.TaskID, ref.UtteranceID); id != "" {
		return id, nil
	}
	switch held := heldBy(t.Queue, c); len(held) {
	case 0:
		return "", fault.New(fault.NotFound, "You have no open task; it may have been cancelled. Wait for one with companion_socket_wait.")
	case 1:
		return held[0].ID, nil
	default:
		return "", fault.New(fault.Ambiguous, "You have %d open tasks, the oldest being %s. Name one with task_id.", len(held), held[0].ID)
	}
}

type CompleteInput struct {
	Reply string `json:"reply" required:"true" desc:"For the person, in their language; Markdown"`
	TaskRef
	OK       *bool `json:"ok" desc:"false if it failed"`
	AutoWait *bool `json:"auto_wait" desc:"Default true: then wait for the next task"`
	WaitInput
}

// Completed is a task that has ended, and the wait after it if there was one.
type Completed struct {
	ID    string      `json:"completed"`
	State tasks.State `json:"state"`
	*Waited
}

func (t *Toolset) complete() tool.Tool {
	return tool.Define(tool.Spec[CompleteInput, Completed]{
		Name:        Complete,
		Description: "Give the person your reply to a task, then wait for the next as companion_socket_wait does. The reply to an utterance is spoken, unless you have used companion_speak.",
		Run: func(ctx context.Context, c *tool.Caller, in *CompleteInput) (*Completed, error) {
			id, err := t.resolve(c, in.TaskRef)
			if err != nil {
				return nil, err
			}
			task, err := t.Queue.Complete(id, agentOf(c), in.Reply, in.OK == nil || *in.OK)
			if err != nil {
				return nil, err
			}
			t.Finished(c.ID)
			done := &Completed{ID: id, State: task.State}
			if in.AutoWait != nil && !*in.AutoWait {
				return done, nil
			}
			waited, err := t.next(ctx, c, in.WaitInput)
			if err != nil { // the completion stands, and the next wait says what is wrong
				waited = pollTimeout()
			}
			done.Waited = &waited
			return done, nil
		},
	})
}

type ProgressInput struct {
	Message string `json:"message" required:"true"`
	Step    string `json:"step" desc:"A short name for this stage"`
	TaskRef
}

func (t *Toolset) progress() tool.Tool {
	return tool.Define(tool.Spec[ProgressInput, tool.None]{
		Name:        ReportProgress,
		Description: "Show the person one line about how a task is going, without speaking.",
		Run: func(_ context.Context, c *tool.Caller, in *ProgressInput) (*tool.None, error) {
			id, err := t.resolve(c, in.TaskRef)
			if err == nil {
				_, err = t.Queue.Report(id, agentOf(c), cmp.Or(in.Step, tasks.StepProgress), in.Message)
			}
			return nil, err
		},
	})
}

type SpeakInput struct {
	Text string `json:"text" required:"true" desc:"A few sentences, up to 16 KiB"`
	TaskRef
	Final     bool `json:"final" desc:"This is the last part of the answer"`
	Interrupt bool `json:"interrupt" desc:"Drop what is being said"`
	Wait      *int `json:"wait" desc:"ms to wait for playback; default until it ends, 0 to go on at once" min:"0" max:"2147483647"`
}

// Spoken is the result of companion_speak.
type Spoken struct {
	PlaybackDone bool   `json:"playback_done"`
	SpeakID      string `json:"speak_id"`

	// Paused says what to do next, if the person asked to wait and has not yet said to go on.
	Paused string `json:"paused,omitempty"`
}

func (t *Toolset) speak() tool.Tool {
	return tool.Define(tool.Spec[SpeakInput, Spoken]{
		Name:        Speak,
		Description: "Say something to the person, after what is already queued. Speak a long answer in segments, and never repeat duplex.ack_text. playback_done is false if it was not heard to its end.",
		Run: func(ctx context.Context, c *tool.Caller, in *SpeakInput) (*Spoken, error) {
			defer t.pauses.enter(in)()
			if in.Wait == nil || *in.Wait > 0 || t.pauses.current() != nil {
				if _, paused := t.outwaitPause(ctx, c); paused {
					return &Spoken{Paused: "The person asked you to wait, so this was not said. Call again with the same text."}, nil
				}
			}
			if spoken, _ := t.Queue.Interjected(holders(c)); spoken { // the result has their words
				return &Spoken{}, nil
			}
			id, err := t.noteSpeech(c, in)
			if err != nil {
				return nil, err
			}
			speakID, played := t.Speech.Say(tasks.Speech{Text: in.Text, Utterance: id, Final: in.Final, Interrupt: in.Interrupt})
			if in.Wait != nil {
				var cancel context.CancelFunc
				ctx, cancel = context.WithTimeout(ctx, time.Duration(*in.Wait)*time.Millisecond)
				defer cancel()
			}
			done := false
			select {
			case done = <-played:
			case <-ctx.Done():
			}
			result := &Spoken{PlaybackDone: done, SpeakID: speakID}
			paused := false
			if !done {
				result.PlaybackDone, paused = t.outwaitPause(ctx, c)
			}
			if paused {
				result.Paused = "The person asked you to wait. The rest is said when they say to go on, so do not repeat it."
			}
			return result, nil
		},
	})
}

// holders returns the ids under which a caller that reads notices holds tasks.
func holders(c *tool.Caller) []string {
	if c.Agent == nil || c.Via == tool.ViaCLI || c.Via == tool.ViaBridge {
		return nil
	}
	return c.Agent.Aliases()
}

// letPersonFinish waits while the person speaks, so that their words are in the very
// result that tells the agent that it was cut short.
func (t *Toolset) letPersonFinish(ctx context.Context, c *tool.Caller) {
	const look, longest = 20 * time.Millisecond, 20 * time.Second
	for began := time.Now(); ctx.Err() == nil && time.Since(began) < longest; {
		changed := t.Queue.Changed()
		hearing := t.Hearing() // first, since it lasts until their words are a task
		spoken, ready := t.Queue.Interjected(holders(c))
		if ready || (!spoken && !hearing) {
			return
		}
		select {
		case <-changed:
		case <-time.After(look):
		}
	}
}

// noteSpeech shows a speech as its task's progress, and returns that task's id,
// if it has one.
func (t *Toolset) noteSpeech(c *tool.Caller, in *SpeakInput) (string, error) {
	switch {
	case strings.TrimSpace(in.Text) == "":
		return "", fault.New(fault.InvalidArgument, "The text is empty. Give what to say.")
	case len(in.Text) > tasks.MaxMessage:
		return "", fault.New(fault.TooLarge, "One speech may have %d KiB. Speak in segments.", tasks.MaxMessage>>10)
	}
	id := cmp.Or(in.TaskID, in.UtteranceID, TaskOf(t.Queue, c))
	if id == "" {
		return "", nil
	}
	task, err := t.Queue.Report(id, agentOf(c), tasks.StepSpeech, in.Text)
	if err == nil && task.State == tasks.Cancelled {
		err = fault.New(fault.Cancelled, "The person cancelled that task, so nothing was said. Call companion_socket_wait.")
	}
	return id, err
}

// SpeakReplies has the end of a task said, if the person wanted it aloud and
// the agent has not spoken, until Life ends. Cancelling a task ends its speech.
func (t *Toolset) SpeakReplies() {
	ended := make(chan tasks.Task, 64)
	defer t.Queue.Observe(func(e tasks.Event) {
		if e.Task == nil || e.Task.State == e.Was || (!e.Task.Aloud && !e.Task.Spoken) {
			return
		}
		select {
		case ended <- *e.Task:
		default: // nobody could listen to so many
		}
	})()
	for {
		select {
		case task := <-ended:
			if task.State == tasks.Cancelled {
				t.pauses.end(t.pauses.current(), false)
				t.Speech.Stop()
			} else if task.Aloud && task.Reply != "" && task.Duplex.Deferred && (!task.Spoken || task.State == tasks.Interrupted) {
				t.Speech.Say(tasks.Speech{Text: task.Reply, Utterance: task.ID, Final: true})
			}
		case <-t.Life.Done():
			return
		}
	}
}
