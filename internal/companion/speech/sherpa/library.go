// Package sherpa calls the C interface of sherpa-onnx without cgo: speech to
// text, text to speech and voice activity. It knows nothing of devices or of
// where models come from. Its objects are not safe for concurrent use.
package sherpa

import (
	"unsafe"

	"github.com/ebitengine/purego"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/companion/voice/wire"
)

// version is the release whose c-api.h the structs in layout.go mirror. Other
// releases add members in the middle of them.
const version = "1.13.8"

// Library is the loaded runtime.
type Library struct {
	createRecognizer  func(*recognizerConfig) uintptr
	destroyRecognizer func(uintptr)
	createStream      func(recognizer uintptr) uintptr
	destroyStream     func(uintptr)
	acceptSound       func(stream uintptr, rate int32, samples *float32, n int32)
	decode            func(recognizer, stream uintptr)
	result            func(stream uintptr) *recognizerResult
	destroyResult     func(*recognizerResult)

	createVoice  func(*voiceConfig) uintptr
	generate     func(voice uintptr, text string, config *generationConfig, callback, argument uintptr) *generatedAudio
	destroyAudio func(*generatedAudio)

	createDetector  func(config *detectorConfig, bufferSeconds float32) uintptr
	destroyDetector func(uintptr)
	acceptFrame     func(detector uintptr, samples *float32, n int32)
	detected        func(detector uintptr) int32
	clearSegments   func(detector uintptr)
}

// Open loads the runtime from a folder.
func Open(dir string) (*Library, error) {
	handle, err := load(dir)
	if err != nil {
		return nil, fault.New(fault.Unavailable,
			"The speech runtime in %s cannot be loaded (%w). Run `deskrig voice setup` to repair it.", dir, err)
	}
	var found func() string
	purego.RegisterLibFunc(&found, handle, "SherpaOnnxGetVersionStr")
	if found() != version {
		return nil, fault.New(fault.Unavailable,
			"The speech runtime in %s is sherpa-onnx %s, not %s. Run `deskrig voice setup`.", dir, found(), version)
	}
	l := &Library{}
	for name, function := range map[string]any{
		"CreateOfflineRecognizer":             &l.createRecognizer,
		"DestroyOfflineRecognizer":            &l.destroyRecognizer,
		"CreateOfflineStream":                 &l.createStream,
		"DestroyOfflineStream":                &l.destroyStream,
		"AcceptWaveformOffline":               &l.acceptSound,
		"DecodeOfflineStream":                 &l.decode,
		"GetOfflineStreamResult":              &l.result,
		"DestroyOfflineRecognizerResult":      &l.destroyResult,
		"CreateOfflineTts":                    &l.createVoice,
		"OfflineTtsGenerateWithConfig":        &l.generate,
		"DestroyOfflineTtsGeneratedAudio":     &l.destroyAudio,
		"CreateVoiceActivityDetector":         &l.createDetector,
		"DestroyVoiceActivityDetector":        &l.destroyDetector,
		"VoiceActivityDetectorAcceptWaveform": &l.acceptFrame,
		"VoiceActivityDetectorDetected":       &l.detected,
		"VoiceActivityDetectorClear":          &l.clearSegments,
	} {
		purego.RegisterLibFunc(function, handle, "SherpaOnnx"+name)
	}
	return l, nil
}

func unusable(model wire.Model) error {
	return fault.New(fault.Unavailable, "The model %s cannot be loaded. Run `deskrig voice setup` to repair it.", model.Weights)
}

// cString is a char pointer. The library takes nil as its default.
type cString = *byte

func toC(text string) cString {
	if text == "" {
		return nil
	}
	return &append([]byte(text), 0)[0]
}

func fromC(text cString) string {
	n := 0
	for text != nil && *(*byte)(unsafe.Add(unsafe.Pointer(text), n)) != 0 {
		n++
	}
	return string(unsafe.Slice(text, n))
}
