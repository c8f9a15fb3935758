package voice

import (
	"slices"
	"time"
)

// These count frames of 32 ms.
const (
	// A turn starts after this much speech in a row. Over our own voice it
	// takes more, because a false start interrupts us.
	startFrames        = 3
	startOverlapFrames = 6

	// leadFrames before that belong to the turn, since speech is noticed late.
	leadFrames = 14

	// tailFrames of quiet are kept after speech. The rest of a pause is left
	// out, so the words are already known when the pause ends the turn.
	tailFrames = 8

	// longestTurn ends a turn that a stuck key or a radio keeps open.
	longestTurn = int(5 * time.Minute / frameTime)
)

// segmenter finds the turns in a stream of frames.
type segmenter struct {
	// silence is the quiet that ends a turn, unless a key is held.
	silence int
	held    bool

	inTurn bool
	length int       // frames since the key was pressed or the turn began
	run    int       // voiced frames in a row
	quiet  int       // unvoiced frames in a row
	lead   [][]int16 // the latest frames that no turn has taken
}

// step is what one frame means.
type step struct {
	// samples belong to the turn, and the first ones start it.
	samples []int16

	// pause says that they complete a phrase, and end that the turn is over.
	pause, end bool
}

func (g *segmenter) next(frame []int16, voiced, overlap bool) (result step) {
	if voiced {
		g.run, g.quiet = g.run+1, 0
	} else {
		g.run, g.quiet = 0, g.quiet+1
	}
	needed := startFrames
	if overlap && !g.held {
		needed = startOverlapFrames
	}
	g.lead = append(g.lead[max(0, len(g.lead)-leadFrames-needed):], frame)
	if g.inTurn = g.inTurn || g.run >= needed; g.inTurn || g.held {
		g.length++
	}
	if g.inTurn && g.quiet <= tailFrames {
		result.samples, result.pause, g.lead = slices.Concat(g.lead...), g.quiet == tailFrames, nil
	}
	result.end = g.length >= longestTurn || g.paused()
	return result
}

// paused reports whether quiet has ended the turn.
func (g *segmenter) paused() bool { return g.inTurn && !g.held && g.quiet >= g.silence }

func (g *segmenter) reset() { *g = segmenter{silence: g.silence} }
