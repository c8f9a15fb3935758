package convert

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"unicode/utf8"
)

// Piper moves the voice at path, whose settings are in path.json, into a
// folder as model.onnx and tokens.txt.
func Piper(path, to string) error {
	var voice struct {
		Audio struct {
			Rate int `json:"sample_rate"`
		} `json:"audio"`
		Espeak struct {
			Voice string `json:"voice"`
		} `json:"espeak"`
		PhonemeType string           `json:"phoneme_type"`
		Phonemes    map[string][]int `json:"phoneme_id_map"`
		Speakers    int              `json:"num_speakers"`
	}
	if err := readJSON(path+".json", &voice); err != nil {
		return err
	}
	if voice.PhonemeType != "" && voice.PhonemeType != "espeak" {
		return fmt.Errorf("it spells words in %q, and only voices that use espeak are supported", voice.PhonemeType)
	}
	var tokens []byte
	for _, phoneme := range slices.Sorted(maps.Keys(voice.Phonemes)) {
		if ids := voice.Phonemes[phoneme]; len(ids) > 0 && utf8.RuneCountInString(phoneme) == 1 && phoneme != "\n" {
			tokens = fmt.Appendf(tokens, "%s %d\n", phoneme, ids[0])
		}
	}
	model := filepath.Join(to, "model.onnx")
	if err := errors.Join(os.WriteFile(filepath.Join(to, "tokens.txt"), tokens, 0o600), os.Rename(path, model)); err != nil {
		return err
	}
	file, err := os.OpenFile(model, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = file.Write(metadata(map[string]any{
		"comment":     "piper",
		"language":    voice.Espeak.Voice,
		"voice":       voice.Espeak.Voice,
		"has_espeak":  1,
		"n_speakers":  voice.Speakers,
		"sample_rate": voice.Audio.Rate,
	}))
	return errors.Join(err, file.Close())
}
