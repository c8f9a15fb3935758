// Package echo tells our own speech, coming back through the microphone, from
// a person's. It compares how loudness moves in each frequency band of the
// two, so it needs to know neither the volume, the room nor the exact delay.
// It also knows a chime when it hears one. It does not clean the sound, and
// knows nothing of devices or words.
package echo

import (
	"sync"
	"time"

	"github.com/deskrig/deskrig/internal/companion/voice/pcm"
)

// backlog bounds what waits for a microphone that is closed or behind.
const backlog = 2 * pcm.MicrophoneRate

// Reference is the sound that went to the speaker, at the microphone's rate.
// The microphone's clock paces its use. Its zero value is ready.
type Reference struct {
	mu      sync.Mutex
	samples []float32
	// position is where the next sample falls within the next clip.
	position float64
	addedAt  time.Time
}

// Add records a chunk as it is handed to the speaker.
func (r *Reference) Add(clip pcm.Clip) {
	r.mu.Lock()
	defer r.mu.Unlock()
	// Averaging over the step is filter enough for the bands that are compared.
	step := float64(clip.Rate) / pcm.MicrophoneRate
	for ; int(r.position) < len(clip.Samples); r.position += step {
		first := int(r.position)
		span := clip.Samples[first:min(len(clip.Samples), max(first+1, int(r.position+step)))]
		sum := 0
		for _, sample := range span {
			sum += int(sample)
		}
		r.samples = append(r.samples, float32(sum)/float32(len(span))/32768)
	}
	r.position -= float64(len(clip.Samples))
	r.samples = r.samples[max(0, len(r.samples)-backlog):]
	r.addedAt = time.Now()
}

// take removes the next n samples, with silence for those that are missing.
func (r *Reference) take(n int) []float32 {
	r.mu.Lock()
	defer r.mu.Unlock()
	taken := make([]float32, n)
	r.samples = r.samples[copy(taken, r.samples):]
	return taken
}

// takeRecent removes everything, and returns it unless it has long died away.
func (r *Reference) takeRecent() []float32 {
	r.mu.Lock()
	defer r.mu.Unlock()
	taken := r.samples
	r.samples = nil
	if time.Since(r.addedAt) > time.Second {
		return nil
	}
	return taken
}
