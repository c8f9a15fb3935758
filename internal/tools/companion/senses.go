package companion

import (
	"context"
	"encoding/json"
	"io"

	desktoptools "github.com/deskrig/deskrig/internal/tools/desktop"

	"github.com/deskrig/deskrig/internal/agents/tasks"
	"github.com/deskrig/deskrig/internal/companion/voice"
	"github.com/deskrig/deskrig/internal/desktop"
	"github.com/deskrig/deskrig/internal/tool"
)

type FollowFramesInput struct {
	FPS int `json:"fps" required:"true" min:"1" max:"10"`
}

type TalkState struct {
	Active bool `json:"active"`
}

// Senses returns the unlisted tools with which the bridge and the routes reach
// the screen, the microphone and the speaker.
func Senses(desks *desktop.Desks, microphone *voice.Service, speech *tasks.SpeechRouter) []tool.Tool {
	return []tool.Tool{
		tool.Define(tool.Spec[FollowFramesInput, tool.Content]{
			Name:        FollowFrames,
			Description: "Stream the paths of saved pictures of the main monitor, one JSON object a write.",
			Effects:     tool.Always[FollowFramesInput](tool.Effects{Screen: true}),
			Run: func(ctx context.Context, c *tool.Caller, in *FollowFramesInput) (*tool.Content, error) {
				// Frames are for those who may see the screen.
				if _, err := desktoptools.GetScreenInfo.Call(ctx, c.Conn, desktoptools.OnMonitor{}); err != nil {
					return nil, err
				}
				desk, err := desks.Open(ctx, c.Environ())
				if err != nil {
					return nil, err
				}
				screen, err := desk.Screen(ctx, 0)
				return &tool.Content{Stream: func(ctx context.Context, peer io.ReadWriter) error {
					return desk.Follow(ctx, screen, in.FPS, func(frame desktop.SavedFrame) error {
						return json.NewEncoder(peer).Encode(map[string]any{"path": frame.Path, "timestamp_ms": frame.Time.UnixMilli()})
					})
				}}, err
			},
		}),
		tool.Define(tool.Spec[tool.None, TalkState]{
			Name:        StartTalk,
			Description: "Open the microphone, as holding the talk key does.",
			Effects:     tool.Always[tool.None](tool.Effects{Microphone: true}),
			Run: func(_ context.Context, c *tool.Caller, _ *tool.None) (*TalkState, error) {
				return &TalkState{Active: true}, microphone.PressToTalk(c.Environ())
			},
		}),
		tool.Define(tool.Spec[tool.None, TalkState]{
			Name:        StopTalk,
			Description: "Close the microphone. What was said becomes a task.",
			Run: func(context.Context, *tool.Caller, *tool.None) (*TalkState, error) {
				microphone.ReleaseToTalk()
				return &TalkState{}, nil
			},
		}),
		tool.Define(tool.Spec[tool.None, tool.None]{
			Name:        StopSpeech,
			Description: "Stop speaking, here and in every companion.",
			Run: func(context.Context, *tool.Caller, *tool.None) (*tool.None, error) {
				speech.Stop()
				return nil, nil
			},
		}),
	}
}
