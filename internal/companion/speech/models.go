package speech

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/deskrig/deskrig/internal/companion/speech/sherpa"
	"github.com/deskrig/deskrig/internal/companion/voice/pcm"
	"github.com/deskrig/deskrig/internal/companion/voice/wire"
)

// models holds what has been loaded, for the life of the process. The daemon
// starts a new process when the number of threads changes.
type models struct {
	mu          sync.Mutex // one inference at a time
	library     *sherpa.Library
	recognizers map[recognizerKey]*sherpa.Recognizer
	voices      map[wire.Model]*sherpa.Voice
}

type recognizerKey struct {
	model    wire.Model
	language string
}

func (m *models) load(runtime string) (err error) {
	if m.library == nil {
		m.recognizers = map[recognizerKey]*sherpa.Recognizer{}
		m.voices = map[wire.Model]*sherpa.Voice{}
		m.library, err = sherpa.Open(runtime)
	}
	return err
}

// maxRecognizers allows for the configured language and one that a caller
// asked for; each is a copy of the weights.
const maxRecognizers = 2

func (m *models) transcribe(ctx context.Context, request wire.Message) (string, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if err := m.load(request.Runtime); err != nil {
		return "", err
	}
	key := recognizerKey{request.Model, request.Language}
	if m.recognizers[key] == nil {
		if len(m.recognizers) == maxRecognizers {
			for _, old := range m.recognizers {
				old.Close()
			}
			clear(m.recognizers)
		}
		recognizer, err := m.library.NewRecognizer(request.Model, request.Language, request.Threads)
		if err != nil {
			return "", err
		}
		m.recognizers[key] = recognizer
	}
	if len(request.Sound.Samples) == 0 || ctx.Err() != nil {
		return "", ctx.Err()
	}
	return m.recognizers[key].Transcribe(request.Sound), nil
}

func (m *models) synthesize(ctx context.Context, request wire.Message) (pcm.Clip, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if err := m.load(request.Runtime); err != nil {
		return pcm.Clip{}, err
	}
	if m.voices[request.Model] == nil {
		model, err := enter(filepath.Dir(request.Runtime), request.Model)
		if err != nil {
			return pcm.Clip{}, err
		}
		voice, err := m.library.NewVoice(model, request.Threads)
		if err != nil {
			return pcm.Clip{}, err
		}
		m.voices[request.Model] = voice
	}
	if request.Text == "" || ctx.Err() != nil {
		return pcm.Clip{}, ctx.Err()
	}
	return m.voices[request.Model].Say(request.Text, request.Speaker, request.Speed), nil
}

// enter makes some of a voice's paths relative to the folder of all models,
// whose own name is then of no account. The library cuts its lists of files at
// commas; espeak-ng takes only a short path, and on Windows no Unicode.
func enter(folder string, model wire.Model) (wire.Model, error) {
	for _, path := range []*string{&model.Lexicon, &model.Rules, &model.Phonemes} {
		*path = strings.ReplaceAll(*path, folder+string(filepath.Separator), "")
	}
	return model, os.Chdir(folder)
}

func (m *models) detector(request wire.Message) (*sherpa.Detector, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if err := m.load(request.Runtime); err != nil {
		return nil, err
	}
	return m.library.NewDetector(request.Model)
}
