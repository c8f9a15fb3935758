package config

import (
	"net/url"
	"slices"

	"github.com/deskrig/deskrig/internal/base/fault"
)

// The speech engines.
const (
	EngineLocal  = "local"
	EngineSystem = "system"
	EngineOpenAI = "openai"
)

// Speech is the [voice], [stt] and [tts] sections.
type Speech struct {
	Voice Voice `toml:"voice"`
	STT   STT   `toml:"stt"`
	TTS   TTS   `toml:"tts"`
}

// Voice is the sound devices, and how turns are taken.
type Voice struct {
	// Microphone and Speaker are a device's ID or a part of its name.
	Microphone string `toml:"microphone"`
	Speaker    string `toml:"speaker"`

	// SilenceMS is the pause that ends a turn.
	SilenceMS int  `toml:"silence_ms"`
	BargeIn   bool `toml:"barge_in"`

	// Threads is for each model; 0 chooses by the number of cores.
	Threads int `toml:"threads"`

	// Folder holds the runtime and models, in place of the home's voice folder.
	Folder string `toml:"folder"`
}

// Backend chooses what does one half of the work. URL and APIKey are for an
// OpenAI-compatible endpoint.
type Backend struct {
	Engine string `toml:"engine"`
	URL    string `toml:"url"`
	APIKey string `toml:"api_key"`
}

// STT is speech to text.
type STT struct {
	Backend
	Model    string `toml:"model"`
	Language string `toml:"language"`
}

// TTS is text to speech.
type TTS struct {
	Backend
	Speed float64 `toml:"speed"`

	// Voices are local ones, in order of preference.
	Voices []string `toml:"voices"`

	// Model and Voice are an endpoint's.
	Model string `toml:"model"`
	Voice string `toml:"voice"`
}

func defaultSpeech() Speech {
	return Speech{
		Voice: Voice{SilenceMS: 800, BargeIn: true},
		STT:   STT{Backend: Backend{Engine: EngineLocal}},
		TTS:   TTS{Backend: Backend{Engine: EngineLocal}, Speed: 1},
	}
}

func (c *Speech) check(doc *Document) error {
	switch {
	case c.Voice.SilenceMS < 200 || c.Voice.SilenceMS > 30_000:
		return doc.Errorf([]string{"voice", "silence_ms"}, "a pause of %d ms cannot end a turn. Give 200 to 30000.", c.Voice.SilenceMS)
	case c.Voice.Threads < 0 || c.Voice.Threads > 64:
		return doc.Errorf([]string{"voice", "threads"}, "a model cannot use %d threads. Give 1 to 64, or 0 to let Deskrig choose.", c.Voice.Threads)
	case !(c.TTS.Speed >= 0.5 && c.TTS.Speed <= 2):
		return doc.Errorf([]string{"tts", "speed"}, "a voice cannot speak at speed %g. Give 0.5 to 2.0.", c.TTS.Speed)
	}
	if err := c.STT.check(doc, "stt", EngineLocal, EngineOpenAI); err != nil {
		return err
	}
	return c.TTS.check(doc, "tts", EngineLocal, EngineSystem, EngineOpenAI)
}

func (e Backend) check(doc *Document, section string, engines ...string) error {
	if !slices.Contains(engines, e.Engine) {
		return doc.Errorf([]string{section, "engine"}, "there is no engine %q. %s", e.Engine, fault.Suggest(e.Engine, engines))
	}
	address, err := url.Parse(e.URL)
	if e.Engine == EngineOpenAI && (err != nil || address.Host == "" || (address.Scheme != "http" && address.Scheme != "https")) {
		return doc.Errorf([]string{section, "url"}, "the openai engine needs the address of its API. Add one, such as url = \"http://127.0.0.1:8080/v1\".")
	}
	return nil
}
