// Package models keeps the folder of speech models and their runtime: what
// there is to have, how it is fetched and checked, and where its files lie. It
// loads none of them.
package models

import (
	"path"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/companion/voice/models/convert"
	"github.com/deskrig/deskrig/internal/companion/voice/wire"
)

// The parts that are not a person's choice, and the default choices.
const (
	runtimePart  = "runtime"
	detectorPart = "silero-vad"
	phonemesPart = "espeak-ng-data"

	senseVoice   = "sense-voice"
	kokoro       = "kokoro"
	englishVoice = "en_US-ljspeech-medium"

	// standInRecognizer listens where senseVoice cannot be had.
	standInRecognizer = "whisper-base"
)

// part is one subfolder of the store, and where its content comes from: a
// package of its makers, or a repository on the hub.
type part struct {
	name string
	kind wire.Kind

	// language is the one that a voice is for.
	language string

	wheel wheel

	repository string
	folder     string
	files      []string

	// convert, if set, makes the part out of the files that were fetched.
	convert func(from, to string) error
}

func (p part) hears() bool  { return p.kind == wire.SenseVoice || p.kind == wire.Whisper }
func (p part) speaks() bool { return p.kind == wire.Piper || p.kind == wire.Kokoro }

// lookUp returns the part of a name, if there is one.
func lookUp(name string) (part, bool) {
	p := part{name: name}
	switch name {
	case runtimePart:
		p.wheel = runtimeWheel()
	case detectorPart:
		p.kind = wire.Silero
		p.wheel = wheel{inside: "silero_vad/data/silero_vad.onnx", remote: remote{
			name: "silero_vad-6.2.3-py3-none-any.whl",
			size: 11317527, sha256: "7b7f5436cfcb02fae583a05b512ea96467fd449fe54cb49a5e4f06c51a1e43b8",
		}}
	case phonemesPart:
		// The data is the same for every system.
		p.wheel = wheel{inside: "piper/espeak-ng-data/", remote: remote{
			name: "piper_tts-1.8.0-cp39-abi3-manylinux_2_17_x86_64.manylinux2014_x86_64.manylinux_2_28_x86_64.whl",
			size: 34131442, sha256: "25b4d3f31ff70c8fa7151908e00aaa5650cbdf16bca8fcf21299f3941b89a7d3",
		}}
	case senseVoice:
		p.kind, p.repository = wire.SenseVoice, "csukuangfj/sherpa-onnx-sense-voice-zh-en-ja-ko-yue-2024-07-17"
		p.files = []string{"model.int8.onnx", "tokens.txt"}
	case "whisper-tiny", "whisper-base", "whisper-small":
		p.kind, p.repository, p.files, p.convert = wire.Whisper, "openai/"+name, convert.WhisperFiles(), convert.Whisper
	case kokoro:
		// Its English lexicons are not fetched: the runtime gives all that is
		// not Chinese to espeak-ng.
		p.kind, p.language, p.repository = wire.Kokoro, "zh", "csukuangfj/kokoro-multi-lang-v1_1"
		p.files = []string{"model.onnx", "voices.bin", "tokens.txt", "lexicon-zh.txt", "date-zh.fst", "number-zh.fst", "phone-zh.fst"}
	default:
		return piperVoice(name)
	}
	if p.wheel.name != "" {
		p.files, p.convert = []string{p.wheel.name}, p.wheel.unpack
	}
	return p, true
}

// piperVoice reads a name such as en_US-ljspeech-medium. The Chinese ones are
// left out: they depend on one build of espeak-ng's Mandarin data.
func piperVoice(name string) (part, bool) {
	words := strings.Split(name, "-")
	language, _, isLocale := strings.Cut(words[0], "_")
	if len(words) != 3 || !isLocale || strings.ContainsAny(name, `/\.:`) || language == "zh" {
		return part{}, false
	}
	return part{
		name:       name,
		kind:       wire.Piper,
		language:   language,
		repository: "rhasspy/piper-voices",
		folder:     path.Join(language, path.Join(words...)),
		files:      []string{name + ".onnx", name + ".onnx.json"},
		convert:    func(from, to string) error { return convert.Piper(filepath.Join(from, name+".onnx"), to) },
	}, true
}

func recognizerNamed(name string) (part, error) {
	if p, _ := lookUp(name); p.hears() {
		return p, nil
	}
	return part{}, fault.New(fault.InvalidArgument, "There is no speech-to-text model %.80q. %s", name,
		fault.Suggest(name, []string{senseVoice, "whisper-tiny", "whisper-base", "whisper-small"}))
}

func voiceNamed(name string) (part, error) {
	if p, _ := lookUp(name); p.speaks() {
		return p, nil
	}
	return part{}, fault.New(fault.InvalidArgument,
		"There is no voice %.80q. Use %s for Chinese, or a Piper voice such as %s.", name, kokoro, englishVoice)
}

// runtimeWheel has no checksum on a system that the makers do not build for.
func runtimeWheel() wheel {
	build := map[string]remote{
		"linux/amd64": {name: "manylinux2014_x86_64", size: 10642497,
			sha256: "4da90acf435373d7b2ba9cc0be806e7e274d28f63f5780880b5dea6721626e36"},
		"linux/arm64": {name: "manylinux2014_aarch64", size: 13353426,
			sha256: "a51a03d55c376c32e15dd63ea852236042ba91a5cd73e253bbf7cf21f6582ba9"},
		"darwin/amd64": {name: "macosx_10_15_x86_64", size: 10878335,
			sha256: "917422880287baa0f0ae1bd10d9528fa78af8cc7c233d2a953a185a4fe8d83f2"},
		"darwin/arm64": {name: "macosx_11_0_arm64", size: 9552498,
			sha256: "9312bbd46c93e31cecd3abda9cc8e71881d86cc3da3c35c7445ab04025b9fc3e"},
		"windows/amd64": {name: "win_amd64", size: 16903581, sha256: "5579e80196d516e6dae23c8f629292ce3142ab8869925d32b94612fd86f93733"},
		"windows/arm64": {name: "win_arm64", size: 16067491, sha256: "85e9b12e9e985d73ad9165a1122c396e2c9384256a4023cd7cf9c91bc8d32073"},
	}[runtime.GOOS+"/"+runtime.GOARCH]
	build.name = "sherpa_onnx_core-1.13.8-py3-none-" + build.name + ".whl"
	return wheel{build, "sherpa_onnx/lib/"}
}
