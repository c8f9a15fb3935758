package models

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/companion/voice/wire"
)

// Store is the folder that set-up fills.
type Store string

func (s Store) path(parts ...string) string { return filepath.Join(string(s), filepath.Join(parts...)) }

// installed returns the parts that keep accepts, the last chosen first.
func (s Store) installed(keep func(part) bool) []part {
	var parts []part
	chosen := map[string]time.Time{}
	for _, name := range partsIn(string(s)) {
		p, _ := lookUp(name)
		if info, err := os.Stat(s.path(name, manifestName)); keep(p) && err == nil {
			parts, chosen[p.name] = append(parts, p), info.ModTime()
		}
	}
	slices.SortStableFunc(parts, func(a, b part) int { return chosen[b.name].Compare(chosen[a.name]) })
	return parts
}

// Installed names what the store holds.
func (s Store) Installed() (names []string) {
	for _, p := range s.installed(func(part) bool { return true }) {
		names = append(names, p.name)
	}
	return names
}

// Verify reads the whole of each installed part, and names the first fault.
func (s Store) Verify() error {
	for _, name := range s.Installed() {
		if err := s.check(name, true); err != nil {
			return err
		}
	}
	return nil
}

// request is the start of a message that uses a model, once all that it needs
// is in place.
func (s Store) request(model wire.Model, parts ...string) (wire.Message, error) {
	for _, name := range append(parts, runtimePart) {
		if err := s.check(name, false); err != nil {
			return wire.Message{}, fault.New(fault.Unavailable, "%w", err)
		}
	}
	return wire.Message{Runtime: s.path(runtimePart), Model: model}, nil
}

// Detector returns the request for voice activity detection.
func (s Store) Detector() (wire.Message, error) {
	return s.request(wire.Model{Kind: wire.Silero, Weights: s.path(detectorPart, "silero_vad.onnx")}, detectorPart)
}

// Recognizer returns the request for a speech-to-text model; by default the
// one that was set up last.
func (s Store) Recognizer(name string) (wire.Message, error) {
	if installed := s.installed(part.hears); name == "" && len(installed) > 0 {
		name = installed[0].name
	} else if name == "" {
		return wire.Message{}, fault.New(fault.Unavailable, "No speech-to-text model is installed. Run `deskrig voice setup`.")
	}
	p, err := recognizerNamed(name)
	if err != nil {
		return wire.Message{}, err
	}
	model := wire.Model{Kind: p.kind, Weights: s.path(name, "model.int8.onnx"), Tokens: s.path(name, "tokens.txt")}
	if p.kind == wire.Whisper {
		model.Weights, model.Decoder = s.path(name, "encoder.onnx"), s.path(name, "decoder.onnx")
	}
	return s.request(model, name)
}

// Voice returns the request for the first of the named voices, by default of
// all installed, whose language suits. The error is NO_MATCH if none does.
func (s Store) Voice(names []string, suits func(language string) bool) (wire.Message, error) {
	voices, err := s.voices(names)
	if err != nil {
		return wire.Message{}, err
	}
	i := slices.IndexFunc(voices, func(p part) bool { return suits(p.language) })
	if i < 0 && suits("en") {
		i = slices.IndexFunc(voices, func(p part) bool { return p.kind == wire.Kokoro })
	}
	if i < 0 {
		return wire.Message{}, fault.New(fault.NoMatch, "No voice for this language is installed. Run `deskrig voice setup`.")
	}
	p := voices[i]
	model := wire.Model{Kind: p.kind, Weights: s.path(p.name, "model.onnx"), Tokens: s.path(p.name, "tokens.txt"),
		Phonemes: s.path(phonemesPart)}
	speaker := 0
	if p.kind == wire.Kokoro {
		model.Voices, model.Lexicon = s.path(p.name, "voices.bin"), s.path(p.name, "lexicon-zh.txt")
		if suits("zh") {
			// The rules read every number in Chinese, so English goes without.
			const firstChineseSpeaker = 3
			model.Rules, speaker = s.present(p.name, "phone-zh.fst", "date-zh.fst", "number-zh.fst"), firstChineseSpeaker
		}
	}
	request, err := s.request(model, p.name, phonemesPart)
	request.Speaker = speaker
	return request, err
}

func (s Store) voices(names []string) (voices []part, err error) {
	if len(names) == 0 {
		return s.installed(part.speaks), nil
	}
	for _, name := range names {
		p, unknown := voiceNamed(name)
		voices, err = append(voices, p), cmp.Or(err, unknown)
	}
	return voices, err
}

// present joins the paths of those of a part's optional files that it has.
func (s Store) present(name string, files ...string) string {
	var paths []string
	for _, file := range files {
		if _, err := os.Stat(s.path(name, file)); err == nil {
			paths = append(paths, s.path(name, file))
		}
	}
	return strings.Join(paths, ",")
}
