package echo

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"testing"

	"github.com/deskrig/deskrig/internal/companion/voice/pcm"
)

const (
	rate  = pcm.MicrophoneRate
	frame = 512

	// turnFrames in a row that are not echo start a turn.
	turnFrames = 6
)

// speech returns espeak-ng's saying of a text, and the same at the
// microphone's rate.
func speech(t *testing.T, voice, text string) (pcm.Clip, []float32) {
	if _, err := exec.LookPath("espeak-ng"); err != nil && os.Getenv("CI") != "true" {
		t.Skip(err)
	}
	file, err := exec.Command("espeak-ng", "--stdout", "-v", voice, text).Output()
	if err != nil {
		t.Fatal(err)
	}
	clip, err := pcm.FromWAV(file)
	if err != nil {
		t.Fatal(err)
	}
	var heard []float32
	samples := pcm.Floats(clip.Samples)
	for at := 0.0; int(at)+1 < len(samples); at += float64(clip.Rate) / rate {
		i, part := int(at), float32(at-math.Floor(at))
		heard = append(heard, (1-part)*samples[i]+part*samples[i+1])
	}
	return clip, heard
}

type room struct {
	decibels, delay, reverberation, noise float64
}

// carry returns a sound as the microphone hears it from the speaker.
func (r room) carry(sound []float32) []float32 {
	random, heard := rand.New(rand.NewPCG(1, 2)), make([]float32, len(sound)+2*rate)
	add := func(delay, gain float64) {
		gain *= math.Pow(10, r.decibels/20)
		for i, sample := range sound {
			heard[i+int(delay*rate)] += float32(gain) * sample
		}
	}
	add(r.delay, 1)
	for range int(200 * r.reverberation) {
		later := random.Float64() * r.reverberation
		add(r.delay+later, 0.3*random.NormFloat64()*math.Pow(10, -3*later/r.reverberation))
	}
	for i := range heard {
		heard[i] += float32(random.NormFloat64() * math.Pow(10, r.noise/20))
	}
	return heard
}

// firstTurn returns the second at which a turn starts, or -1. Every frame
// counts as speech while the speaker's sound lasts.
func firstTurn(played pcm.Clip, heard []float32) float64 {
	var reference Reference
	judge, run := NewJudge(&reference), 0
	chunks := slices.Collect(slices.Chunk(played.Samples, frame*played.Rate/rate))
	for i, chunk := range chunks {
		reference.Add(pcm.Clip{Rate: played.Rate, Samples: chunk})
		judge.Hear(pcm.FromFloats(heard[i*frame:][:frame]))
		if run++; judge.IsEcho() || !judge.Overlap() {
			run = 0
		}
		if run == turnFrames {
			return float64(i*frame) / rate
		}
	}
	return -1
}

func TestEchoIsNoTurnButAPersonOverItIs(t *testing.T) {
	played, ours := speech(t, "en-us", "The build has finished without any errors. I changed the parser and added three new tests.")
	_, person := speech(t, "en+f3", "Wait a moment, please show me the changes first.")
	for _, r := range []room{
		{decibels: -12, delay: 0.12, noise: -60},
		{decibels: -12, delay: 0.2, reverberation: 0.4, noise: -55},
		{decibels: -6, delay: 0.5, reverberation: 0.7, noise: -50},
		{decibels: -30, delay: 0.1, reverberation: 0.4, noise: -45},
		{decibels: 6, delay: 0.15, reverberation: 0.3, noise: -60},
		{decibels: -120, noise: -60},
	} {
		t.Run(fmt.Sprintf("%+v", r), func(t *testing.T) {
			heard := r.carry(ours)
			if at := firstTurn(played, heard); at >= 0 {
				t.Fatalf("our own voice started a turn at %.2f s", at)
			}
			if r.decibels > 0 {
				return // a person cannot be heard over that
			}
			for i, sample := range person {
				heard[rate+i] += sample
			}
			if at := firstTurn(played, heard); at < 1 || at > 2.2 {
				t.Fatalf("a person who spoke from 1 s on started a turn at %.2f s", at)
			}
		})
	}
}

func TestWhatIsMuchLouderThanOurEchoIsNotOurs(t *testing.T) {
	var l loudness
	passes := func(hops int, heard, played float32) bool {
		for range hops {
			l.add(heard, played)
		}
		return l.passesEcho()
	}
	for _, step := range []struct {
		what          string
		hops          int
		heard, played float32
		want          bool
	}{
		{"before the echo has arrived", longestDelay, 0, 10, false},
		{"its arrival", 10, 1, 10, false},
		{"a steady echo", remembered, 1, 10, false},
		{"a word over it", 20, 5, 10, true},
		{"the volume was turned up", newest, 5, 10, false},
		{"we speak louder ourselves", 20, 50, 100, false},
	} {
		if got := passes(step.hops, step.heard, step.played); got != step.want {
			t.Errorf("%s: got %v", step.what, got)
		}
	}
}

func TestABellIsAToneAndAVoiceIsNot(t *testing.T) {
	share := func(sound []float32) float64 {
		judge, tones := NewJudge(&Reference{}), 0
		sound = slices.Concat(make([]float32, 8*frame), sound[:len(sound)/frame*frame])
		for samples := range slices.Chunk(sound, frame) {
			if judge.Hear(pcm.FromFloats(samples)); judge.IsTone() {
				tones++
			}
		}
		return float64(tones) / float64(len(sound)/frame-8)
	}
	bell := make([]float32, rate/2)
	for i := range bell {
		seconds := float64(i) / rate
		bell[i] = float32(0.3 * math.Exp(-4*seconds) * (math.Sin(2*math.Pi*700*seconds) + 0.5*math.Sin(2*math.Pi*1900*seconds)))
	}
	_, voice := speech(t, "en+f3", "Wait a moment, please show me the changes first.")
	if ofBell, ofVoice := share(bell), share(voice); ofBell < 0.8 || ofVoice > 0.2 {
		t.Fatalf("tones make up %.2f of a bell and %.2f of a voice", ofBell, ofVoice)
	}
}
