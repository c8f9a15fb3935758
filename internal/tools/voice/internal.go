package voice

import (
	"context"
	"encoding/json"
	"errors"
	"io"

	"github.com/deskrig/deskrig/internal/companion/voice/wire"

	"github.com/deskrig/deskrig/internal/base/doctor"
	"github.com/deskrig/deskrig/internal/companion/voice"
	"github.com/deskrig/deskrig/internal/tool"
)

// InternalTools returns those behind the commands, the page and the overlay.
func InternalTools(service *voice.Service) []tool.Tool {
	return []tool.Tool{say(service), talk(service), mute(service), devices(service), status(service), watch(service), setup(service),
		check(service)}
}

// SayInput is the arguments of voice_say.
type SayInput struct {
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
	return tool.Define(tool.Spec[SayInput, Said]{
		Name:        Say,
		Description: "Speak a text. With wait, return when it has been said; cancelling then stops it.",
		Effects:     tool.Always[SayInput](tool.Effects{Change: true}),
		Run: func(ctx context.Context, caller *tool.Caller, in *SayInput) (*Said, error) {
			speech, err := service.Speak(caller.Environ(), in.Text, in.Interrupt)
			if err != nil {
				return nil, err
			}
			said := Said{SpeakID: speech.ID}
			if !in.Wait {
				return &said, nil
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
			return &said, err
		},
	})
}

// TalkInput is the arguments of voice_talk.
type TalkInput struct {
	Action string `json:"action" required:"true" enum:"press,release,toggle,cancel"`
}

func talk(service *voice.Service) tool.Tool {
	return tool.Define(tool.Spec[TalkInput, voice.State]{
		Name:        Talk,
		Description: "Press or release the push-to-talk key, or drop what was said.",
		Effects:     tool.Always[TalkInput](tool.Effects{PersonOnly: true}),
		Run: func(_ context.Context, caller *tool.Caller, in *TalkInput) (*voice.State, error) {
			var err error
			talking := service.State().Microphone == voice.ModeTalk
			switch {
			case in.Action == "press", in.Action == "toggle" && !talking:
				service.SpeakIn(caller.Dir)
				err = service.PressToTalk(caller.Environ())
			case in.Action == "release", in.Action == "toggle":
				service.ReleaseToTalk()
			default:
				service.CancelTalk()
			}
			return new(service.State()), err
		},
	})
}

type muteInput struct {
	Muted bool `json:"muted" required:"true"`
}

func mute(service *voice.Service) tool.Tool {
	return tool.Define(tool.Spec[muteInput, voice.State]{
		Name:        "voice_mute",
		Description: "Silence the speaker, or let it speak again.",
		Effects:     tool.Always[muteInput](tool.Effects{PersonOnly: true}),
		Run: func(_ context.Context, _ *tool.Caller, in *muteInput) (*voice.State, error) {
			service.SetMuted(in.Muted)
			return new(service.State()), nil
		},
	})
}

// Devices is the result of voice_devices.
type Devices struct {
	Devices wire.Devices `json:"devices"`
}

func devices(service *voice.Service) tool.Tool {
	return tool.Define(tool.Spec[tool.None, Devices]{
		Name:        ListDevices,
		Description: "List the microphones and speakers.",
		ReadOnly:    true,
		Run: func(ctx context.Context, caller *tool.Caller, _ *tool.None) (*Devices, error) {
			devices, err := service.Devices(ctx, caller.Environ())
			return &Devices{devices}, err
		},
	})
}

// These are the person's alone, since the state holds what they are saying.
func status(service *voice.Service) tool.Tool {
	return tool.Define(tool.Spec[tool.None, voice.State]{
		Name:        "voice_status",
		Description: "Tell whether the microphone is open, what is being said, and any problem.",
		ReadOnly:    true,
		Effects:     tool.Always[tool.None](tool.Effects{PersonOnly: true}),
		Run: func(context.Context, *tool.Caller, *tool.None) (*voice.State, error) {
			return new(service.State()), nil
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
	return tool.Define(tool.Spec[watchInput, tool.Content]{
		Name:        "voice_watch",
		Description: "Stream the state and loudness as lines of JSON. With shown, the caller shows the person when the microphone is open.",
		ReadOnly:    true,
		Effects:     tool.Always[watchInput](tool.Effects{PersonOnly: true}),
		Run: func(_ context.Context, _ *tool.Caller, in *watchInput) (*tool.Content, error) {
			return &tool.Content{Stream: func(ctx context.Context, peer io.ReadWriter) error {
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

// SetupInput is the arguments of voice_setup.
type SetupInput struct {
	STT  string   `json:"stt"`
	TTS  []string `json:"tts"`
	From string   `json:"from"`
}

// Installed is the result of voice_setup.
type Installed struct {
	Done  bool     `json:"done"`
	Parts []string `json:"installed,omitempty"`
	Notes []string `json:"notes,omitempty"`
}

func setup(service *voice.Service) tool.Tool {
	return tool.Define(tool.Spec[SetupInput, Installed]{
		Name:        Setup,
		Description: "Fetch or repair the speech runtime and models. It goes on after the caller's longest wait, but not if cancelled.",
		Effects:     tool.Always[SetupInput](tool.Effects{PersonOnly: true}),
		Run: func(ctx context.Context, caller *tool.Caller, in *SetupInput) (*Installed, error) {
			choice := voice.Choice{Recognizer: in.STT, Voices: in.TTS}
			if in.From != "" {
				choice.From = caller.Abs(in.From)
			}
			report, err := service.Setup(ctx, caller.Environ(), choice, func(line string) { tool.Progress(ctx, line) })
			return &Installed{Done: report.Installed != nil, Parts: report.Installed, Notes: report.Notes}, err
		},
	})
}

func check(service *voice.Service) tool.Tool {
	return tool.Define(tool.Spec[tool.None, doctor.Report]{
		Name:        doctor.ToolPrefix + "voice",
		Description: "Check the speech program, models and devices.",
		ReadOnly:    true,
		Run: func(ctx context.Context, caller *tool.Caller, _ *tool.None) (*doctor.Report, error) {
			return &doctor.Report{Findings: service.Check(ctx, caller.Environ())}, nil
		},
	})
}
