// Package voice declares the tools that listen and speak. The work is
// internal/companion/voice's.
package voice

import (
	"cmp"
	"context"
	"time"

	"github.com/deskrig/deskrig/internal/companion/voice"
	"github.com/deskrig/deskrig/internal/tool"
)

// Tools returns the voice's part of the companion toolset.
func Tools(service *voice.Service) []tool.Tool {
	return []tool.Tool{listen(service), stopSpeaking(service), startCall(service), stopCall(service)}
}

type listenInput struct {
	TimeoutMS int    `json:"timeout_ms" desc:"How long the microphone may stay open. Default 15000, at most 300000" min:"1" max:"300000"`
	Language  string `json:"language" desc:"Such as zh or en. Default: detected"`
}

type heard struct {
	Text string `json:"text"`
}

func listen(service *voice.Service) tool.Tool {
	return tool.Define(tool.Spec[listenInput, heard]{
		Name:        "stt_listen",
		Description: "Open the microphone for one turn and return what the person said, once they pause. text is empty if they said nothing in time. Needs the person's consent.",
		Effects:     tool.Always[listenInput](tool.Effects{Microphone: true}),
		Run: func(ctx context.Context, caller *tool.Caller, in *listenInput) (*heard, error) {
			timeout := time.Duration(cmp.Or(in.TimeoutMS, 15_000)) * time.Millisecond
			if deadline, ok := ctx.Deadline(); ok {
				// The last words must be transcribed before the caller gives up.
				left := time.Until(deadline)
				timeout = min(timeout, left-min(3*time.Second, left/2))
			}
			ctx, cancel := context.WithTimeout(ctx, timeout)
			defer cancel()
			text, err := service.Listen(ctx, caller.Environ(), in.Language)
			return &heard{text}, err
		},
	})
}

type silenced struct {
	Stopped bool `json:"stopped"`
}

func stopSpeaking(service *voice.Service) tool.Tool {
	return tool.Define(tool.Spec[tool.None, silenced]{
		Name:        "tts_stop",
		Description: "Stop speaking at once, and drop all speech that is queued. stopped tells whether there was any.",
		Effects:     tool.Always[tool.None](tool.Effects{Change: true}),
		Run: func(context.Context, *tool.Caller, *tool.None) (*silenced, error) {
			return &silenced{service.StopSpeaking()}, nil
		},
	})
}

type CallState struct {
	Active    bool   `json:"active"`
	SessionID string `json:"session_id,omitempty"`
}

func startCall(service *voice.Service) tool.Tool {
	return tool.Define(tool.Spec[tool.None, CallState]{
		Name:        StartCall,
		Description: "Keep the microphone open until voice_call_stop. Each thing that the person says arrives as voice_pending from companion_socket_wait. Needs the person's consent.",
		Effects:     tool.Always[tool.None](tool.Effects{Microphone: true}),
		Run: func(_ context.Context, caller *tool.Caller, _ *tool.None) (*CallState, error) {
			service.SpeakIn(caller.Dir)
			id, err := service.StartCall(caller.Environ())
			return &CallState{Active: service.State().CallID == id, SessionID: id}, err
		},
	})
}

func stopCall(service *voice.Service) tool.Tool {
	return tool.Define(tool.Spec[tool.None, CallState]{
		Name:        StopCall,
		Description: "End the call, if there is one, and close the microphone.",
		// Closing the microphone is allowed in every mode, so it declares nothing.
		Run: func(context.Context, *tool.Caller, *tool.None) (*CallState, error) {
			service.StopCall()
			return &CallState{}, nil
		},
	})
}
