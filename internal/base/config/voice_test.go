package config

import (
	"strings"
	"testing"
)

func TestSpeechSettingsKeepTheOtherDefaults(t *testing.T) {
	cfg, err := Parse("config.toml", []byte("[voice]\nmicrophone = 'USB'\n[stt]\nengine = 'openai'\nurl = 'http://127.0.0.1:1/v1'\n[tts]\nspeed = 2\n"))
	if err != nil {
		t.Fatal(err)
	}
	if cfg.Voice != (Voice{Microphone: "USB", SilenceMS: 800, BargeIn: true}) || cfg.STT.Engine != EngineOpenAI || cfg.TTS.Engine != EngineLocal || cfg.TTS.Speed != 2 {
		t.Fatalf("got %+v", cfg.Speech)
	}
}

func TestWrongSpeechSettingsNameTheirLine(t *testing.T) {
	for text, want := range map[string]string{
		"[voice]\nsilence_ms = 3":  "line 2: a pause of 3 ms",
		"[voice]\nmicrofone = 'a'": `Did you mean "microphone"`,
		"[tts]\nspeed = nan":       "line 2: a voice cannot speak",
		"[stt]\nengine = 'opnai'":  `line 2: there is no engine "opnai". Did you mean "openai"`,
		"[tts]\nengine = 'openai'": "line 1: the openai engine needs the address",
		"[stt]\napikey = 'a'":      `Did you mean "api_key"`,
	} {
		if _, err := Parse("config.toml", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestNumbersHaveTheirStatedRanges(t *testing.T) {
	for setting, values := range map[string][4]string{
		"[voice]\nsilence_ms = ":   {"199", "200", "30000", "30001"},
		"[tts]\nspeed = ":          {"0.49", "0.5", "2.0", "2.01"},
		"[doc_read]\nmax_pages = ": {"0", "1", "5000", "5001"},
	} {
		for i, value := range values {
			if _, err := Parse("config.toml", []byte(setting+value)); (err == nil) != (i == 1 || i == 2) {
				t.Errorf("%q gives %v", setting+value, err)
			}
		}
	}
}
