package daemon

import (
	"github.com/deskrig/deskrig/internal/companion/voice"
	"github.com/deskrig/deskrig/internal/tool"
	voicetools "github.com/deskrig/deskrig/internal/tools/voice"
)

type voiceParts struct{ *voice.Service }

func (d *Daemon) wireVoice() error {
	service := voice.New(voice.Options{Home: d.home, Config: d.config, Log: d.log, Env: d.env})
	d.voice = voiceParts{service}
	d.pipeline.Add("companion", voicetools.Tools(service)...)
	d.pipeline.Add(tool.Internal, voicetools.InternalTools(service)...)
	d.busyWhile(service.Busy)
	d.onStop(service.Close)
	return nil
}
