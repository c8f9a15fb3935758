package echo

// noiseFloor follows the room's steady noise: the lowest that each band's
// smoothed power has lately been.
type noiseFloor struct {
	smoothed, floor spectrum
	hops            int
}

// level raises each band to a height that noise rarely reaches. Its flicker
// would otherwise make a faint echo look unlike what was played.
func (n *noiseFloor) level(power spectrum) spectrum {
	const (
		smoothing = 8    // hops
		rise      = 1.01 // each hop: 2.7 dB a second
		margin    = 6
		faintest  = 1e-7
	)
	n.hops = min(n.hops+1, smoothing+1)
	for band, value := range power {
		n.smoothed[band] += (value - n.smoothed[band]) / float32(min(n.hops, smoothing))
		if n.hops <= smoothing {
			n.floor[band] = n.smoothed[band]
		}
		n.floor[band] = max(faintest, min(n.floor[band]*rise, n.smoothed[band]))
		power[band] = max(value, margin*n.floor[band])
	}
	return power
}
