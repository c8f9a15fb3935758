package sound

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/agnivade/levenshtein"

	"github.com/deskrig/deskrig/e2e"
	"github.com/deskrig/deskrig/internal/companion/speech/sherpa"
	"github.com/deskrig/deskrig/internal/companion/voice/pcm"
	"github.com/deskrig/deskrig/internal/companion/voice/prose"
)

// person is shared by a process's tests, since the models are large.
var person struct {
	sync.Mutex
	library *sherpa.Library
	voices  map[voiceKey]*sherpa.Voice
	ear     *sherpa.Recognizer
}

type voiceKey struct {
	language string
	threads  int
}

func library(t testing.TB, dir string) *sherpa.Library {
	if person.library == nil {
		library, err := sherpa.Open(dir)
		e2e.Must(t, err)
		person.library, person.voices = library, map[voiceKey]*sherpa.Voice{}
	}
	return person.library
}

// Speech returns a person's saying of an English or Chinese text.
func Speech(t testing.TB, text string) pcm.Clip {
	t.Helper()
	return Voice(t, text, 1)(text)
}

// Voice returns the bare model for the language of a sample.
func Voice(t testing.TB, sample string, threads int) func(text string) pcm.Clip {
	t.Helper()
	key := voiceKey{prose.Language(sample), threads}
	request, err := Models(t).Voice(nil, func(language string) bool { return prose.LanguageOf(language) == key.language })
	e2e.Must(t, err)
	person.Lock()
	defer person.Unlock()
	if library := library(t, request.Runtime); person.voices[key] == nil {
		person.voices[key], err = library.NewVoice(request.Model, threads)
		e2e.Must(t, err)
	}
	return func(text string) pcm.Clip {
		person.Lock()
		defer person.Unlock()
		return person.voices[key].Say(text, request.Speaker, 1)
	}
}

// Words returns what a person makes of a clip.
func Words(t testing.TB, clip pcm.Clip) string {
	t.Helper()
	request, err := Models(t).Recognizer("")
	e2e.Must(t, err)
	person.Lock()
	defer person.Unlock()
	if person.ear == nil {
		person.ear, err = library(t, request.Runtime).NewRecognizer(request.Model, "", 1)
		e2e.Must(t, err)
	}
	return person.ear.Transcribe(clip)
}

// Mistakes counts the letters or characters by which got differs from want,
// and those in want. Case, spaces and punctuation do not count.
func Mistakes(got, want string) (wrong, all int) {
	return levenshtein.ComputeDistance(prose.Words(got), prose.Words(want)), len([]rune(prose.Words(want)))
}

// WantWords allows for what the small test models mishear: a quarter.
func WantWords(t testing.TB, got string, want ...string) {
	t.Helper()
	if wrong, all := Mistakes(got, strings.Join(want, " ")); 4*wrong > all {
		t.Fatalf("heard %q, want %q", got, want)
	}
}

// Join puts clips of one rate in a row.
func Join(clips ...pcm.Clip) pcm.Clip {
	joined := pcm.Clip{Rate: clips[0].Rate}
	for _, clip := range clips {
		joined.Samples = slices.Concat(joined.Samples, clip.Samples)
	}
	return joined
}

// Noise is a room's rumble and hiss, at a level in decibels of full scale.
func Noise(rate int, length time.Duration, decibels float64) pcm.Clip {
	random, samples, rumble := rand.New(rand.NewPCG(1, 2)), make([]float32, pcm.Count(rate, length)), 0.0
	for i := range samples {
		rumble = 0.98*rumble + 0.19*random.NormFloat64()
		samples[i] = float32((rumble + 0.3*random.NormFloat64()) * math.Pow(10, decibels/20))
	}
	return pcm.Clip{Rate: rate, Samples: pcm.FromFloats(samples)}
}

// Chime is the two bell notes of a notification.
func Chime(rate int) pcm.Clip {
	samples := make([]float32, rate*3/2)
	for note, pitch := range []float64{880, 660} {
		for i := range rate {
			seconds := float64(i) / float64(rate)
			phase := 2 * math.Pi * pitch * seconds
			samples[note*rate/4+i] += float32(0.25 * math.Exp(-5*seconds) * (math.Sin(phase) + 0.4*math.Sin(2.76*phase)))
		}
	}
	return pcm.Clip{Rate: rate, Samples: pcm.FromFloats(samples)}
}
