package sherpa

// These mirror c-api.h on 64-bit systems. The settings of the architectures
// that we do not use are blanks of the same size, counted in 8-byte words.

type recognizerConfig struct {
	sampleRate, featureSize int32
	_                       [5]uint64 // transducer, paraformer, nemo_ctc
	whisper                 struct {
		encoder, decoder, language, task cString
		tailPaddings, _, _               int32
	}
	_          uint64 // tdnn
	tokens     cString
	threads, _ int32
	_          [5]uint64 // provider to telespeech_ctc
	senseVoice struct {
		model, language cString
		writeNumbers    int32
	}
	_ [41]uint64 // moonshine to cohere_transcribe
	_ [12]uint64 // lm_config to hr
}

// recognizerResult is the first member of the library's own allocation.
type recognizerResult struct {
	text cString
}

type voiceConfig struct {
	vits struct {
		model, _, tokens, phonemes cString
		noise, noiseWidth, _       float32
		_                          cString
	}
	threads, _ int32
	_          uint64    // provider
	_          [7]uint64 // matcha
	kokoro     struct {
		model, voices, tokens, phonemes cString
		_                               float32
		_, lexicons, _                  cString
	}
	_     [28]uint64 // kitten to supertonic
	rules cString
	_     [3]uint64 // max_num_sentences to silence_scale
}

type generationConfig struct {
	silenceScale, speed float32
	speaker             int32
	_                   [5]uint64 // reference_audio to extra
}

type generatedAudio struct {
	samples *float32
	n, rate int32
}

type detectorConfig struct {
	silero struct {
		model                            cString
		threshold, minSilence, minSpeech float32
		window                           int32
		maxSpeech                        float32
	}
	sampleRate, threads int32
	_                   [6]uint64 // provider to ten_vad
}
