package companion

import (
	"context"
	"encoding/json"
	"io"

	"github.com/deskrig/deskrig/internal/agents/tasks"
	"github.com/deskrig/deskrig/internal/companion/voice"
	"github.com/deskrig/deskrig/internal/desktop"
	"github.com/deskrig/deskrig/internal/tool"
)

type followFramesInput struct {
	FPS int `json:"fps" required:"true" min:"1" max:"10"`
}

// Senses returns the unlisted tools with which the bridge and the routes reach
// the screen, the microphone and the speaker.
func Senses(service tool.Service, desks *desktop.Desks, ear *voice.Service, mouth *tasks.Mouth) []tool.Tool {
	return []tool.Tool{
		tool.Define(tool.Spec[followFramesInput]{
			Name:        "frame_follow",
			Description: "Stream the paths of saved pictures of the main monitor, one JSON object a write.",
			Effects:     tool.Always[followFramesInput](tool.Effects{Screen: true}),
			Run: func(ctx context.Context, c *tool.Caller, in *followFramesInput) (tool.Result, error) {
				// Frames are for those who may see the screen.
				if _, err := tool.Invoke(ctx, service, &c.Claim, "get_screen_info", nil, nil); err != nil {
					return tool.Result{}, err
				}
				desk, err := desks.Open(ctx, c.Environ())
				if err != nil {
					return tool.Result{}, err
				}
				screen, err := desk.Screen(ctx, 0)
				return tool.Result{Stream: func(ctx context.Context, peer io.ReadWriter) error {
					return desk.Follow(ctx, screen, in.FPS, func(frame desktop.SavedFrame) error {
						return json.NewEncoder(peer).Encode(map[string]any{"path": frame.Path, "timestamp_ms": frame.Time.UnixMilli()})
					})
				}}, err
			},
		}),
		tool.Define(tool.Spec[struct{}]{
			Name:        "talk_start",
			Description: "Open the microphone, as holding the talk key does.",
			Effects:     tool.Always[struct{}](tool.Effects{Microphone: true}),
			Run: func(_ context.Context, c *tool.Caller, _ *struct{}) (tool.Result, error) {
				return tool.Fields(map[string]bool{"active": true}), ear.PressToTalk(c.Environ())
			},
		}),
		tool.Define(tool.Spec[struct{}]{
			Name:        "talk_stop",
			Description: "Close the microphone. What was said becomes a task.",
			Run: func(context.Context, *tool.Caller, *struct{}) (tool.Result, error) {
				ear.ReleaseToTalk()
				return tool.Fields(map[string]bool{"active": false}), nil
			},
		}),
		tool.Define(tool.Spec[struct{}]{
			Name:        "speech_stop",
			Description: "Stop speaking, here and in every companion.",
			Run: func(context.Context, *tool.Caller, *struct{}) (tool.Result, error) {
				mouth.Stop()
				return tool.Result{}, nil
			},
		}),
	}
}
