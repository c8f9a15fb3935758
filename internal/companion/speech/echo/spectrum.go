package echo

import (
	"math"
	"math/cmplx"
)

const (
	hop    = 256 // 16 ms
	window = 2 * hop

	// The bands are 31 Hz wide, fine enough to tell two voices' harmonics
	// apart, and run from 190 Hz to 4.2 kHz, which any speaker reproduces.
	firstBand = 6
	bands     = 128
)

// spectrum is the power in each band during one hop.
type spectrum [bands]float32

// analyzer turns successive hops of sound into spectra.
type analyzer struct {
	previous [hop]float32
	taper    [window]float64
	roots    [window / 2]complex128
}

func newAnalyzer() *analyzer {
	a := &analyzer{}
	for i := range a.taper {
		a.taper[i] = (1 - math.Cos(2*math.Pi*float64(i)/window)) / 2
	}
	for i := range a.roots {
		a.roots[i] = cmplx.Rect(1, -2*math.Pi*float64(i)/window)
	}
	return a
}

func (a *analyzer) next(samples []float32) (power spectrum) {
	var in, out [window]complex128
	for i := range hop {
		in[i] = complex(float64(a.previous[i])*a.taper[i], 0)
		in[hop+i] = complex(float64(samples[i])*a.taper[hop+i], 0)
	}
	copy(a.previous[:], samples)
	a.transform(out[:], in[:], 1)
	for band := range power {
		value := out[firstBand+band]
		power[band] = float32(real(value)*real(value) + imag(value)*imag(value))
	}
	return power
}

// transform is the Fourier transform of every stride-th value of in.
func (a *analyzer) transform(out, in []complex128, stride int) {
	half := len(out) / 2
	if half == 0 {
		out[0] = in[0]
		return
	}
	a.transform(out[:half], in, 2*stride)
	a.transform(out[half:], in[stride:], 2*stride)
	for i := range half {
		odd := a.roots[i*stride] * out[half+i]
		out[i], out[half+i] = out[i]+odd, out[i]-odd
	}
}
