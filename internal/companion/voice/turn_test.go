package voice

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/deskrig/deskrig/internal/companion/voice/pcm"
	"github.com/deskrig/deskrig/internal/companion/voice/wire"
)

// Each frame is one sample that holds its number, so turns show what they took.
func TestTurnsKeepAllSpeechOnceAndInOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := segmenter{silence: rapid.IntRange(6, 100).Draw(t, "silence")}
		var spoken, taken []int16
		number, turns, wantTurns := int16(0), 0, 0
		feed := func(frames int, voiced bool) {
			for range frames {
				if number++; voiced {
					spoken = append(spoken, number)
				}
				step := g.next([]int16{number}, voiced, false)
				if taken = append(taken, step.samples...); step.end {
					turns++
					g.reset()
				}
			}
		}
		pause := 0
		for range rapid.IntRange(1, 8).Draw(t, "phrases") {
			feed(rapid.IntRange(startFrames, 100).Draw(t, "speech"), true)
			pause = rapid.IntRange(1, 150).Draw(t, "pause")
			if feed(pause, false); pause >= g.silence {
				wantTurns++
			}
		}
		lost := slices.DeleteFunc(spoken, func(n int16) bool { return slices.Contains(taken, n) })
		if turns != wantTurns || len(lost) > 0 || !slices.IsSorted(taken) || len(slices.Compact(slices.Clone(taken))) != len(taken) {
			t.Fatalf("%d turns, want %d; lost %v of %v", turns, wantTurns, lost, taken)
		}
	})
}

func TestAStuckKeyEndsItsTurn(t *testing.T) {
	g, frames := segmenter{silence: 25, held: true}, 1
	for !g.next([]int16{0}, false, false).end {
		frames++
	}
	if frames != longestTurn || len(g.lead) > leadFrames+startOverlapFrames+1 {
		t.Fatalf("ended after %d frames, holding %d", frames, len(g.lead))
	}
}

func TestALongTurnIsTranscribedInPiecesThatTheModelsTake(t *testing.T) {
	turn := &turn{ctx: t.Context(), partials: true}
	const frames = 3000
	go func() {
		for i := range frames {
			turn.add(make([]int16, wire.FrameSize), i == 500)
		}
		turn.end()
	}()
	text, err := turn.transcribe(func(_ context.Context, samples []int16) (string, error) {
		if len(samples) > 25*pcm.MicrophoneRate {
			t.Errorf("a piece has %d samples", len(samples))
		}
		return fmt.Sprint(len(samples) / wire.FrameSize), nil
	}, func(string) {})
	if want := "501 750 750 750 249"; text != want || err != nil {
		t.Fatalf("got %q, %v; want %q", text, err, want)
	}
}

func TestOnlyOurOwnWordsCountAsRepeated(t *testing.T) {
	said := "I changed the parser and added three new tests. 测试全部通过了。"
	for text, want := range map[string]bool{
		"changed the parser, and added": true, "added three new test": true, "全部通过了": true,
		"Wait, why did you change the parser?": false, "Stop.": false, "Ha!": false, "Add.": false, "New.": true, "停": false, "测试为什么这么慢": false,
	} {
		if repeats(text, said) != want || repeats(text, "") {
			t.Errorf("%q: want %v", text, want)
		}
	}
}

func TestTheCacheIsBoundedAndKeepsWhatRecurs(t *testing.T) {
	var c cache
	var made []string
	get := func(key string) {
		_, _ = c.get(key, func() (pcm.Clip, error) {
			made = append(made, key)
			return pcm.Clip{Rate: 8000, Samples: []int16{1}}, nil
		})
	}
	for i := range 3 * maxCached {
		get("stock")
		get(fmt.Sprint(i))
	}
	if n := strings.Count(strings.Join(made, " "), "stock"); n != 1 || len(c.entries) > maxCached {
		t.Fatalf("the phrase was made %d times, and %d are kept", n, len(c.entries))
	}
}
