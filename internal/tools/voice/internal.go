package voice

import (
	"context"
	"encoding/json"
	"errors"
	"io"

	"github.com/deskrig/deskrig/internal/base/doctor"
	"github.com/deskrig/deskrig/internal/companion/voice"
	"github.com/deskrig/deskrig/internal/tool"
)

// InternalTools returns those behind the commands, the page and the overlay.
func InternalTools(service *voice.Service) []tool.Tool {
	return []tool.Tool{say(service), talk(service), mute(service), devices(service), status(service), watch(service), setup(service), check(service)}
}

type sayInput struct {
	Text      string `json:"text" required:"true"`
	Interrupt bool   `json:"interrupt"`
	Wait      bool   `json:"wait"`
}

// Said is the result of voice_say. Outcome is empty until the speech has ended.
type Said struct {
	SpeakID string        `json:"speak_id"`
	Outcome voice.Outcome `json:"outcome,omitempty"`
	Problem string        `json:"problem,omitempty"`
}

func say(service *voice.Service) tool.Tool {
	return tool.Define(tool.Spec[sayInput]{
		Name:        "voice_say",
		Description: "Speak a text. With wait, return when it has been said; cancelling then stops it.",
		Effects:     tool.Always[sayInput](tool.Effects{Change: true}),
		Run: func(ctx context.Context, caller *tool.Caller, in *sayInput) (tool.Result, error) {
			speech, err := service.Speak(caller.Environ(), in.Text, in.Interrupt)
			if err != nil {
				return tool.Result{}, err
			}
			said := Said{SpeakID: speech.ID}
			if !in.Wait {
				return tool.Fields(said), nil
			}
			select {
			case <-ctx.Done():
				if errors.Is(ctx.Err(), context.Canceled) {
					speech.Stop()
				}
			case <-speech.Done():
				if said.Outcome, err = speech.Outcome(); err != nil && said.Outcome != voice.Failed {
					said.Problem, err = err.Error(), nil
				}
			}
			return tool.Fields(said), err
		},
	})
}

type talkInput struct {
	Action string `json:"action" required:"true" enum:"press,release,cancel"`
}

func talk(service *voice.Service) tool.Tool {
	return tool.Define(tool.Spec[talkInput]{
		Name:        "voice_talk",
		Description: "Press or release the push-to-talk key, or drop what was said.",
		Effects:     tool.Always[talkInput](tool.Effects{PersonOnly: true}),
		Run: func(_ context.Context, caller *tool.Caller, in *talkInput) (result tool.Result, err error) {
			switch in.Action {
			case "press":
				err = service.PressToTalk(caller.Environ())
			case "release":
				service.ReleaseToTalk()
			default:
				service.CancelTalk()
			}
			return tool.Fields(service.State()), err
		},
	})
}

type muteInput struct {
	Muted bool `json:"muted" required:"true"`
}

func mute(service *voice.Service) tool.Tool {
	return tool.Define(tool.Spec[muteInput]{
		Name:        "voice_mute",
		Description: "Silence the speaker, or let it speak again.",
		Effects:     tool.Always[muteInput](tool.Effects{PersonOnly: true}),
		Run: func(_ context.Context, _ *tool.Caller, in *muteInput) (tool.Result, error) {
			service.SetMuted(in.Muted)
			return tool.Fields(service.State()), nil
		},
	})
}

func devices(service *voice.Service) tool.Tool {
	return tool.Define(tool.Spec[struct{}]{
		Name:        "voice_devices",
		Description: "List the microphones and speakers.",
		ReadOnly:    true,
		Run: func(ctx context.Context, caller *tool.Caller, _ *struct{}) (tool.Result, error) {
			devices, err := service.Devices(ctx, caller.Environ())
			return tool.Fields(map[string]any{"devices": devices}), err
		},
	})
}

// These are the person's alone, since the state holds what they are saying.
func status(service *voice.Service) tool.Tool {
	return tool.Define(tool.Spec[struct{}]{
		Name:        "voice_status",
		Description: "Tell whether the microphone is open, what is being said, and any problem.",
		ReadOnly:    true,
		Effects:     tool.Always[struct{}](tool.Effects{PersonOnly: true}),
		Run: func(context.Context, *tool.Caller, *struct{}) (tool.Result, error) {
			return tool.Fields(service.State()), nil
		},
	})
}

type watchInput struct {
	Shown bool `json:"shown"`
}

// Update is a line of voice_watch's stream.
type Update struct {
	State voice.State `json:"state"`
	Level voice.Level `json:"level"`
}

func watch(service *voice.Service) tool.Tool {
	return tool.Define(tool.Spec[watchInput]{
		Name:        "voice_watch",
		Description: "Stream the state and loudness as lines of JSON. With shown, the caller shows the person when the microphone is open.",
		ReadOnly:    true,
		Effects:     tool.Always[watchInput](tool.Effects{PersonOnly: true}),
		Run: func(_ context.Context, _ *tool.Caller, in *watchInput) (tool.Result, error) {
			return tool.Result{Stream: func(ctx context.Context, peer io.ReadWriter) error {
				ctx, cancel := context.WithCancel(ctx)
				defer cancel()
				go func() {
					_, _ = io.Copy(io.Discard, peer) // until the peer is gone
					cancel()
				}()
				if in.Shown {
					context.AfterFunc(ctx, service.Shown())
				}
				for encoder := json.NewEncoder(peer); ctx.Err() == nil; {
					changed, moved := service.Changed(), service.LevelChanged()
					if err := encoder.Encode(Update{service.State(), service.Level()}); err != nil {
						return err
					}
					select {
					case <-changed:
					case <-moved:
					case <-ctx.Done():
					}
				}
				return nil
			}}, nil
		},
	})
}

type setupInput struct {
	STT  string   `json:"stt"`
	TTS  []string `json:"tts"`
	From string   `json:"from"`
}

// Installed is the result of voice_setup.
type Installed struct {
	Done  bool     `json:"done"`
	Parts []string `json:"installed,omitempty"`
}

func setup(service *voice.Service) tool.Tool {
	return tool.Define(tool.Spec[setupInput]{
		Name:        "voice_setup",
		Description: "Fetch or repair the speech runtime and models. It goes on after the caller's longest wait, but not if cancelled.",
		Effects:     tool.Always[setupInput](tool.Effects{PersonOnly: true}),
		Run: func(ctx context.Context, caller *tool.Caller, in *setupInput) (tool.Result, error) {
			choice := voice.Choice{Recognizer: in.STT, Voices: in.TTS}
			if in.From != "" {
				choice.From = caller.Abs(in.From)
			}
			parts, err := service.Setup(ctx, caller.Environ(), choice, func(line string) { tool.Progress(ctx, line) })
			return tool.Fields(Installed{Done: parts != nil, Parts: parts}), err
		},
	})
}

func check(service *voice.Service) tool.Tool {
	return tool.Define(tool.Spec[struct{}]{
		Name:        doctor.ToolPrefix + "voice",
		Description: "Check the speech program, models and devices.",
		ReadOnly:    true,
		Run: func(ctx context.Context, caller *tool.Caller, _ *struct{}) (tool.Result, error) {
			return tool.Fields(doctor.Report{Findings: service.Check(ctx, caller.Environ())}), nil
		},
	})
}
