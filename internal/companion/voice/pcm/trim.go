package pcm

import (
	"slices"
	"time"
)

const (
	faint = 200

	lead         = 10 * time.Millisecond
	longestPause = 400 * time.Millisecond
	tail         = 200 * time.Millisecond
)

// Trim cuts the silence before a sentence, which a listener would have to wait
// out, and evens out the one after it. It also shortens long pauses: a voice
// that changes language in mid-sentence leaves one of over a second.
func (c Clip) Trim() Clip {
	kept, half := make([]int16, 0, len(c.Samples)), Count(c.Rate, longestPause/2)
	end := 0 // of the last audible sample
	for i, sample := range c.Samples {
		if sample <= faint && sample >= -faint {
			continue
		}
		if len(kept) == 0 {
			end = max(0, i-Count(c.Rate, lead))
		} else if i-end > 2*half {
			kept, end = append(kept, c.Samples[end:end+half]...), i-half
		}
		kept, end = append(kept, c.Samples[end:i+1]...), i+1
	}
	if len(kept) == 0 {
		return Clip{}
	}
	fading := make([]int16, Count(c.Rate, tail))
	copy(fading, c.Samples[end:])
	return Clip{Rate: c.Rate, Samples: slices.Concat(kept, fading)}
}
