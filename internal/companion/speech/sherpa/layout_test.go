package sherpa

import (
	"testing"
	"unsafe"
)

// The wanted figures are what a C compiler gives for the pinned c-api.h.
func TestLayoutsMatchTheHeader(t *testing.T) {
	var (
		recognizer recognizerConfig
		voice      voiceConfig
		detector   detectorConfig
	)
	for name, pair := range map[string][2]uintptr{
		"recognizer":             {unsafe.Sizeof(recognizer), 608},
		"recognizer.whisper":     {unsafe.Offsetof(recognizer.whisper), 48},
		"recognizer.tokens":      {unsafe.Offsetof(recognizer.tokens), 104},
		"recognizer.sense_voice": {unsafe.Offsetof(recognizer.senseVoice), 160},
		"voice":                  {unsafe.Sizeof(voice), 448},
		"voice.num_threads":      {unsafe.Offsetof(voice.threads), 56},
		"voice.kokoro":           {unsafe.Offsetof(voice.kokoro), 128},
		"voice.kokoro.lexicon":   {unsafe.Offsetof(voice.kokoro.lexicons), 48},
		"voice.rule_fsts":        {unsafe.Offsetof(voice.rules), 416},
		"generation":             {unsafe.Sizeof(generationConfig{}), 56},
		"detector":               {unsafe.Sizeof(detector), 88},
		"detector.sample_rate":   {unsafe.Offsetof(detector.sampleRate), 32},
	} {
		if pair[0] != pair[1] {
			t.Errorf("%s is %d, want %d", name, pair[0], pair[1])
		}
	}
}
