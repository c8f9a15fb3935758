package echo

// These count hops in which the speaker made a sound.
const (
	// The newest, 0.6 s, may be the word that is being judged. At least 1.5 s before
	// those tell how loud our echo gets, and 4 s are kept.
	newest, enough, remembered = 38, 94, 250

	// louder, 6 dB, is by how much a person must pass that.
	louder = 4
)

// loudness knows how loud our own voice has been at the microphone. One short word
// rises and falls like some stretch of our speech by chance, about two times in five,
// so likeness alone would miss "wait".
type loudness struct {
	hops []hopPower
	now  float32
}

type hopPower struct{ heard, played float32 }

func (l *loudness) add(heard, played float32) {
	l.now = heard
	if played > audible {
		l.hops = append(l.hops[max(0, len(l.hops)+1-remembered):], hopPower{heard, played})
	}
}

// passesEcho reports whether what was last heard is too loud to be our own. If the
// volume is turned up, it is wrong only until those hops are no longer the newest.
func (l *loudness) passesEcho() bool {
	known := len(l.hops) - newest
	if known < enough {
		return false
	}
	before, lately := peak(l.hops[:known]), peak(l.hops[known:])
	return l.now > louder*before.heard*max(1, lately.played/before.played)
}

func peak(hops []hopPower) (most hopPower) {
	for _, hop := range hops {
		most = hopPower{max(most.heard, hop.heard), max(most.played, hop.played)}
	}
	return most
}

func (s *spectrum) sum() (total float32) {
	for _, value := range s {
		total += value
	}
	return total
}
