package speech

import (
	"context"

	"github.com/deskrig/deskrig/internal/companion/speech/device"
	"github.com/deskrig/deskrig/internal/companion/speech/echo"
	"github.com/deskrig/deskrig/internal/companion/voice/pcm"
	"github.com/deskrig/deskrig/internal/companion/voice/wire"
)

// capture sends the microphone's frames, each marked with whether a person is
// speaking in it, until ctx ends.
func (s *server) capture(ctx context.Context, request wire.Message, emit func(wire.Message)) error {
	// The microphone opens first, and buffers while the detector loads, so
	// that a person who speaks at once is not cut off.
	microphone, err := device.OpenMicrophone(request.Device)
	if err != nil {
		return err
	}
	defer microphone.Close()
	judge := echo.NewJudge(&s.played)
	detector, err := s.models.detector(request)
	if err != nil {
		return err
	}
	defer detector.Close()
	emit(wire.Message{Device: microphone.Name})
	for {
		frame, err := microphone.Read(ctx, wire.FrameSize)
		if err != nil {
			return err
		}
		judge.Hear(frame)
		emit(wire.Message{
			Sound:   pcm.Clip{Rate: pcm.MicrophoneRate, Samples: frame},
			Voiced:  detector.Speech(frame) && !judge.IsTone() && !judge.IsEcho(),
			Overlap: judge.Overlap(),
		})
	}
}
