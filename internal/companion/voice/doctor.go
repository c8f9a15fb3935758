package voice

import (
	"context"
	"strings"

	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/base/doctor"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/companion/voice/child"
	"github.com/deskrig/deskrig/internal/companion/voice/system"
)

// Check examines the programs, models and devices, without making a sound or
// opening the microphone. Voice is optional, so only damage is a failure.
func (s *Service) Check(ctx context.Context, env spawn.Env) (findings []doctor.Finding) {
	add := func(name, detail string, err error, status doctor.Status) {
		finding := doctor.Finding{Name: name, Status: doctor.OK, Detail: detail}
		if err != nil {
			// A fault's last sentence is its remedy.
			message := fault.From(err).Message
			cut := strings.LastIndex(message, ". ") + 1
			finding.Status, finding.Detail, finding.Fix = status, message[:cut], strings.TrimSpace(message[cut:])
		}
		findings = append(findings, finding)
	}
	c := s.settingsFor(env)
	installed := c.store.Installed()
	if len(installed) == 0 && c.STT.Engine == config.EngineLocal {
		detail := "not set up; `deskrig voice setup` adds listening and natural voices"
		if system.Available(c.env) {
			detail = "the system's own; `deskrig voice setup` adds listening and natural voices"
		}
		add("voice", detail, nil, doctor.OK)
		return findings
	}
	add("voice models", strings.Join(installed, ", "), c.store.Verify(), doctor.Fail)
	if _, err := child.Find(c.env); err != nil {
		add("voice program", "", err, doctor.Fail)
		return findings
	}
	_, err := s.newMicrophone(c, ModeListen, "")
	add("speech to text", c.STT.Engine, err, doctor.Warn)
	devices, err := s.Devices(ctx, env)
	if err != nil {
		add("sound", "", err, doctor.Warn)
		return findings
	}
	microphone, err := devices.Choose(c.Voice.Microphone, true)
	add("microphone", microphone.Name, err, doctor.Warn)
	speaker, err := devices.Choose(c.Voice.Speaker, false)
	add("speaker", speaker.Name, err, doctor.Warn)
	return findings
}
