package voice

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/companion/voice/openai"
	"github.com/deskrig/deskrig/internal/companion/voice/pcm"
	"github.com/deskrig/deskrig/internal/companion/voice/wire"
)

// The languages that the models take. Another one aborts the runtime.
const (
	senseVoiceLanguages = "en ja ko yue zh"
	whisperLanguages    = "af am ar as az ba be bg bn bo br bs ca cs cy da de el en es et eu fa fi fo fr gl gu ha haw he hi hr ht hu hy " +
		"id is it ja jw ka kk km kn ko la lb ln lo lt lv mg mi mk ml mn mr ms mt my ne nl nn no oc pa pl ps pt ro ru " +
		"sa sd si sk sl sn so sq sr su sv sw ta te tg th tk tl tr tt uk ur uz vi yi yo zh"
)

// recognizer turns samples into words. Given none, it only gets ready.
type recognizer func(ctx context.Context, samples []int16) (string, error)

// recognizerFor takes a language such as "zh", "en-US" or "auto".
func (s *Service) recognizerFor(c settings, language string) (recognizer, error) {
	language, _, _ = strings.Cut(strings.ReplaceAll(strings.ToLower(cmp.Or(language, c.STT.Language)), "_", "-"), "-")
	if language == "auto" {
		language = ""
	}
	if c.STT.Engine == config.EngineOpenAI {
		return func(ctx context.Context, samples []int16) (string, error) {
			if len(samples) == 0 {
				return "", nil
			}
			return openai.Transcribe(ctx, c.client(), c.STT, pcm.Clip{Rate: pcm.MicrophoneRate, Samples: samples}, language)
		}, nil
	}
	request, err := c.store.Recognizer(c.STT.Model)
	if err != nil {
		return nil, err
	}
	known := strings.Fields(senseVoiceLanguages)
	if request.Model.Kind == wire.Whisper {
		known = strings.Fields(whisperLanguages)
	}
	if language != "" && !slices.Contains(known, language) {
		return nil, fault.New(fault.InvalidArgument,
			"The %s model knows no language %.20q. Leave it out, or use one of: %s.",
			request.Model.Kind, language, strings.Join(known, ", "))
	}
	request.Op, request.Language, request.Threads = wire.Transcribe, language, c.threads()
	return func(ctx context.Context, samples []int16) (string, error) {
		request := request
		request.Sound = pcm.Clip{Rate: pcm.MicrophoneRate, Samples: samples}
		result, err := s.recognizer.Call(ctx, s.modelEnv(), request, nil)
		return result.Text, err
	}, nil
}
