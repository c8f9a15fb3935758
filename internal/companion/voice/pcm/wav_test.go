package pcm

import (
	"encoding/binary"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestWAVKeepsEverySample(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		clip := Clip{Rate: rapid.IntRange(8000, 48000).Draw(t, "rate"), Samples: rapid.SliceOf(rapid.Int16()).Draw(t, "samples")}
		file := clip.WAV()
		if rapid.Bool().Draw(t, "streamed") {
			binary.LittleEndian.PutUint32(file[40:], rapid.SampledFrom([]uint32{0, 0x7FFFF000, 0xFFFFFFFF}).Draw(t, "size"))
		}
		if rapid.Bool().Draw(t, "odd chunk") {
			file = slices.Insert(file, 36, []byte("LIST\x03\x00\x00\x00abc\x00")...)
		}
		if got, err := FromWAV(file); err != nil || got.Rate != clip.Rate || !slices.Equal(got.Samples, clip.Samples) {
			t.Fatalf("got %v, %v", got, err)
		}
	})
}

func TestStereoIsMixedAndOtherFormatsAreRefused(t *testing.T) {
	file := Clip{Rate: 16000, Samples: []int16{100, 300, 32767, 32767}}.WAV()
	file[22] = 2
	if got, _ := FromWAV(file); !slices.Equal(got.Samples, []int16{200, 32767}) {
		t.Errorf("got %v", got)
	}
	file[34] = 32
	if _, err := FromWAV(file); err == nil {
		t.Error("32-bit samples were taken for 16-bit ones")
	}
}

func TestTrimKeepsAllSoundAndBoundsEachPause(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const rate = 1000
		clip, want := Clip{Rate: rate}, []int16(nil)
		for i, pause := range rapid.SliceOfN(rapid.IntRange(0, 1500), 1, 6).Draw(t, "pauses") {
			kept, sound := min(pause, Count(rate, longestPause)), int16(1000+i)
			if i == 0 {
				kept = min(pause, Count(rate, lead))
			}
			clip.Samples = append(append(clip.Samples, make([]int16, pause)...), sound)
			want = append(append(want, make([]int16, kept)...), sound)
		}
		clip.Samples = append(clip.Samples, make([]int16, rapid.IntRange(0, 1500).Draw(t, "tail"))...)
		if got := clip.Trim(); !slices.Equal(got.Samples, append(want, make([]int16, Count(rate, tail))...)) {
			t.Fatalf("got %v", got)
		}
	})
}

func FuzzFromWAV(f *testing.F) {
	f.Add(Clip{Rate: 16000, Samples: []int16{1, 2, 3}}.WAV())
	f.Fuzz(func(t *testing.T, file []byte) {
		if clip, err := FromWAV(file); err == nil && (clip.Rate < 4000 || 2*len(clip.Samples) > len(file)) {
			t.Fatalf("%d samples at %d Hz from %d bytes", len(clip.Samples), clip.Rate, len(file))
		}
	})
}
