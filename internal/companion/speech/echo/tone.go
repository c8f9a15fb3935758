package echo

import (
	"math"
	"slices"
)

// IsTone reports whether what was last heard is a chime or a beep, which the
// voice detector can take for a vowel: a few partials that do not move.
func (j *Judge) IsTone() bool {
	const (
		steady = 0.985

		// A voice has energy in more bands than this, within 30 dB of its peak.
		fewBands, below = 20, 31.6
	)
	now, before := j.heard[compared-1], j.heard[compared-3]
	var both, first, second float64
	for band := range now {
		now[band] *= now[band]
		a, b := float64(now[band]), float64(before[band]*before[band])
		both, first, second = both+a*b, first+a*a, second+b*b
	}
	slices.Sort(now[:])
	return both > steady*math.Sqrt(first*second) && now[bands-1] > below*now[bands-1-fewBands]
}
