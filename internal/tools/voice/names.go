package voice

import (
	"github.com/deskrig/deskrig/internal/companion/voice"
	"github.com/deskrig/deskrig/internal/tool"
)

// The tools that Go code calls.
const (
	StopCall    tool.Name[tool.None, CallState]   = "voice_call_stop"
	StartCall   tool.Name[tool.None, CallState]   = "voice_call_start"
	Say         tool.Name[SayInput, Said]         = "voice_say"
	Talk        tool.Name[TalkInput, voice.State] = "voice_talk"
	ListDevices tool.Name[tool.None, Devices]     = "voice_devices"
	Setup       tool.Name[SetupInput, Installed]  = "voice_setup"
)
