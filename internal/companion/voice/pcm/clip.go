// Package pcm holds mono 16-bit sound in memory, and reads and writes it as
// WAV. It knows nothing of devices or speech.
package pcm

import (
	"encoding/binary"
	"math"
	"time"
)

// MicrophoneRate is the sample rate of everything that is heard.
const MicrophoneRate = 16000

// Clip is a stretch of sound.
type Clip struct {
	Rate    int
	Samples []int16
}

// Duration is how long the clip plays.
func (c Clip) Duration() time.Duration {
	if c.Rate == 0 {
		return 0
	}
	return time.Duration(len(c.Samples)) * time.Second / time.Duration(c.Rate)
}

// Count is the number of samples that last d at a rate.
func Count(rate int, d time.Duration) int {
	return int(d * time.Duration(rate) / time.Second)
}

// Bytes encodes samples in little-endian order.
func Bytes(samples []int16) []byte {
	data, _ := binary.Append(nil, binary.LittleEndian, samples)
	return data
}

// Samples is the inverse of Bytes.
func Samples(data []byte) []int16 {
	samples := make([]int16, len(data)/2)
	_, _ = binary.Decode(data, binary.LittleEndian, samples)
	return samples
}

// Floats scales samples to the range -1 to 1.
func Floats(samples []int16) []float32 {
	floats := make([]float32, len(samples))
	for i, sample := range samples {
		floats[i] = float32(sample) / 32768
	}
	return floats
}

// FromFloats is the inverse of Floats. It clips what is out of range.
func FromFloats(floats []float32) []int16 {
	samples := make([]int16, len(floats))
	for i, value := range floats {
		samples[i] = int16(max(-32768, min(32767, value*32768)))
	}
	return samples
}

// Level is the loudness of samples as a meter shows it: 0 at -50 dB of full
// scale and below, 1 at -10 dB and above.
func Level(samples []int16) float64 {
	energy := 0.0
	for _, sample := range samples {
		energy += float64(sample) * float64(sample)
	}
	if energy == 0 {
		return 0
	}
	decibels := 10 * math.Log10(energy/float64(len(samples))/(32768*32768))
	return math.Round(100*max(0, min(1, (decibels+50)/40))) / 100
}
