package sherpa

import (
	"net/url"
	"slices"
	"strings"
	"time"
	"unsafe"

	"github.com/deskrig/deskrig/internal/companion/voice/pcm"
	"github.com/deskrig/deskrig/internal/companion/voice/wire"
)

// Recognizer turns speech into text.
type Recognizer struct {
	library *Library
	handle  uintptr
	kind    wire.Kind
}

// NewRecognizer loads a model. An empty language is detected in each clip.
func (l *Library) NewRecognizer(model wire.Model, language string, threads int) (*Recognizer, error) {
	config := &recognizerConfig{sampleRate: pcm.MicrophoneRate, featureSize: 80, tokens: toC(model.Tokens), threads: int32(threads)}
	if model.Kind == wire.Whisper {
		config.whisper.encoder, config.whisper.decoder = toC(model.Weights), toC(model.Decoder)
		config.whisper.language, config.whisper.task = toC(language), toC("transcribe")
		config.whisper.tailPaddings = 1 // Transcribe pads
	} else {
		config.senseVoice.model, config.senseVoice.language = toC(model.Weights), toC(language)
		config.senseVoice.writeNumbers = 1
	}
	handle := l.createRecognizer(config)
	if handle == 0 {
		return nil, unusable(model)
	}
	return &Recognizer{l, handle, model.Kind}, nil
}

// Transcribe returns the words in a clip of at most 25 seconds.
func (r *Recognizer) Transcribe(clip pcm.Clip) string {
	samples := pcm.Floats(clip.Samples)
	if r.kind == wire.Whisper {
		// Whisper repeats itself unless silence follows the speech. The
		// library also stops at six tokens for each second that it is given,
		// which is too few for Chinese, and takes at most 29.5 seconds.
		padding := min(10*time.Second, 29*time.Second-clip.Duration())
		samples = slices.Concat(samples, make([]float32, pcm.Count(clip.Rate, max(0, padding))))
	}
	stream := r.library.createStream(r.handle)
	defer r.library.destroyStream(stream)
	r.library.acceptSound(stream, int32(clip.Rate), &samples[0], int32(len(samples)))
	r.library.decode(r.handle, stream)
	result := r.library.result(stream)
	defer r.library.destroyResult(result)
	text := fromC(result.text)
	if r.kind == wire.Whisper {
		// The library drops a token that is only part of a UTF-8 character, as
		// many Chinese ones are, so set-up stores the tokens percent-encoded.
		if decoded, err := url.PathUnescape(text); err == nil {
			text = strings.ToValidUTF8(decoded, "")
		}
	}
	return strings.TrimSpace(text)
}

// Close frees the model.
func (r *Recognizer) Close() { r.library.destroyRecognizer(r.handle) }

// Voice turns text into speech.
type Voice struct {
	library *Library
	handle  uintptr
}

// NewVoice loads a model, for the life of the process.
func (l *Library) NewVoice(model wire.Model, threads int) (*Voice, error) {
	config := &voiceConfig{threads: int32(threads), rules: toC(model.Rules)}
	if model.Kind == wire.Kokoro {
		kokoro := &config.kokoro
		kokoro.model, kokoro.tokens, kokoro.phonemes = toC(model.Weights), toC(model.Tokens), toC(model.Phonemes)
		kokoro.voices, kokoro.lexicons = toC(model.Voices), toC(model.Lexicon)
	} else {
		vits := &config.vits
		vits.model, vits.tokens, vits.phonemes = toC(model.Weights), toC(model.Tokens), toC(model.Phonemes)
		// Less variation in timing than the default of 0.8, which slurs words.
		vits.noise, vits.noiseWidth = 0.667, 0.333
	}
	handle := l.createVoice(config)
	if handle == 0 {
		return nil, unusable(model)
	}
	return &Voice{l, handle}, nil
}

// Say returns the sound of a text; none if the model can pronounce none of it.
func (v *Voice) Say(text string, speaker int, speed float64) pcm.Clip {
	audio := v.library.generate(v.handle, text, &generationConfig{silenceScale: 1, speed: float32(speed), speaker: int32(speaker)}, 0, 0)
	if audio == nil {
		return pcm.Clip{}
	}
	defer v.library.destroyAudio(audio)
	return pcm.Clip{Rate: int(audio.rate), Samples: pcm.FromFloats(unsafe.Slice(audio.samples, audio.n))}
}

// Detector tells speech from other sound.
type Detector struct {
	library *Library
	handle  uintptr
}

// NewDetector loads Silero VAD. It is set to answer for each frame, with
// little smoothing, since the caller decides where turns begin and end.
func (l *Library) NewDetector(model wire.Model) (*Detector, error) {
	const frameSeconds, longestSeconds = float32(wire.FrameSize) / pcm.MicrophoneRate, 30
	config := &detectorConfig{sampleRate: pcm.MicrophoneRate, threads: 1}
	silero := &config.silero
	silero.model, silero.threshold, silero.window = toC(model.Weights), 0.5, wire.FrameSize
	silero.minSpeech, silero.minSilence, silero.maxSpeech = frameSeconds, frameSeconds, longestSeconds
	handle := l.createDetector(config, 2*longestSeconds)
	if handle == 0 {
		return nil, unusable(model)
	}
	return &Detector{l, handle}, nil
}

// Speech takes the next frame and reports whether somebody speaks in it.
func (d *Detector) Speech(frame []int16) bool {
	d.library.acceptFrame(d.handle, &pcm.Floats(frame)[0], int32(len(frame)))
	d.library.clearSegments(d.handle)
	return d.library.detected(d.handle) != 0
}

// Close frees the model.
func (d *Detector) Close() { d.library.destroyDetector(d.handle) }
