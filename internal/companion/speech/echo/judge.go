package echo

import (
	"math"
	"slices"

	"github.com/deskrig/deskrig/internal/companion/voice/pcm"
)

const (
	// compared is the stretch that is judged, in hops: 0.4 s.
	compared = 24

	// longestDelay, 0.7 s, covers the speaker's queue, Bluetooth and the room.
	longestDelay = 44

	history = compared + longestDelay

	// lingering is what a lively room keeps of a sound's power from one hop to
	// the next: a reverberation time of about 0.5 s.
	lingering = 0.65

	// audible is the summed power above which the speaker makes a sound.
	audible = 0.01

	// alike is the likeness from which sound counts as our own.
	alike = 0.6

	// doubtful weighs the noise floor against what is heard above it.
	doubtful = 0.04
)

// Judge follows one microphone.
type Judge struct {
	reference           *Reference
	heardNow, playedNow *analyzer
	noise               noiseFloor
	reverberation       spectrum
	loudness            loudness

	// These hold the fourth root of power, newest last, which lets quiet bands
	// count without giving silence the weight that a logarithm would.
	heard, played, playedInRoom []spectrum

	hopsSinceSound int
}

// NewJudge starts to follow a microphone that has just opened.
func NewJudge(reference *Reference) *Judge {
	j := &Judge{
		reference:      reference,
		heardNow:       newAnalyzer(),
		playedNow:      newAnalyzer(),
		heard:          make([]spectrum, compared),
		played:         make([]spectrum, history),
		playedInRoom:   make([]spectrum, history),
		hopsSinceSound: history,
	}
	// What was played just before is still on its way.
	recent := reference.takeRecent()
	for samples := range slices.Chunk(recent[len(recent)%hop:], hop) {
		j.play(samples)
	}
	return j
}

// Hear takes the microphone's next frame, a multiple of 256 samples.
func (j *Judge) Hear(frame []int16) {
	for samples := range slices.Chunk(pcm.Floats(frame), hop) {
		heard := j.heardNow.next(samples)
		push(j.heard, j.noise.level(heard))
		played := j.play(j.reference.take(hop))
		j.loudness.add(heard.sum(), played)
	}
}

// play returns the hop's power.
func (j *Judge) play(samples []float32) (total float32) {
	power := j.playedNow.next(samples)
	for band, value := range power {
		total += value
		j.reverberation[band] = lingering*j.reverberation[band] + value
	}
	push(j.played, power)
	push(j.playedInRoom, j.reverberation)
	j.hopsSinceSound++
	if total > audible {
		j.hopsSinceSound = 0
	}
	return total
}

func push(spectra []spectrum, power spectrum) {
	copy(spectra, spectra[1:])
	for band, value := range power {
		spectra[len(spectra)-1][band] = float32(math.Sqrt(math.Sqrt(float64(value))))
	}
}

// Overlap reports whether our own sound may be in what was last heard.
func (j *Judge) Overlap() bool { return j.hopsSinceSound < history }

// IsEcho reports whether what was last heard is mostly our own sound.
func (j *Judge) IsEcho() bool {
	return j.Overlap() && !j.loudness.passesEcho() && j.likeness() >= alike
}

// likeness is the best match, over all delays and a dry and a lively room.
func (j *Judge) likeness() float64 {
	// What hardly rises above the noise is too little to go by, and counts as
	// our own: a person who wants to be heard over us speaks up.
	doubt := 1e-6
	for _, power := range j.noise.floor {
		doubt += doubtful * compared * math.Sqrt(float64(power))
	}
	best := 0.0
	for start := range longestDelay + 1 {
		best = max(best, correlation(j.heard, j.played[start:], doubt), correlation(j.heard, j.playedInRoom[start:], doubt))
	}
	return best
}

// correlation is the mean, over the bands, of how closely a and b move
// together in time. Each band weighs as much as it varies in a, so steady noise
// and the colouring of speaker and room count for little. Doubt is added as
// a perfect match of that weight.
func correlation(a, b []spectrum, doubt float64) float64 {
	var sumA, sumB, sumAA, sumBB, sumAB spectrum
	for t := range a {
		for band, x := range &a[t] {
			y := b[t][band]
			sumA[band] += x
			sumB[band] += y
			sumAA[band] += x * x
			sumBB[band] += y * y
			sumAB[band] += x * y
		}
	}
	const tiny = 1e-6
	n, explained, total := float32(len(a)), doubt, doubt
	for band := range bands {
		varianceA := float64(sumAA[band] - sumA[band]*sumA[band]/n)
		varianceB := float64(sumBB[band] - sumB[band]*sumB[band]/n)
		if varianceA > tiny && varianceB > tiny {
			explained += float64(sumAB[band]-sumA[band]*sumB[band]/n) * math.Sqrt(varianceA/varianceB)
		}
		total += max(0, varianceA)
	}
	return explained / total
}
