package search

import (
	"testing"

	"pgregory.net/rapid"
)

func TestAPairIsFoundWhereAPlainLoopFindsIt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := make([]byte, rapid.IntRange(3, 200).Draw(t, "size"))
		for range rapid.IntRange(0, 60).Draw(t, "marks") {
			text[rapid.IntRange(0, len(text)-1).Draw(t, "at")] = rapid.SampledFrom([]byte("aA`b\xff\xdf\x80")).Draw(t, "byte")
		}
		gap, want := rapid.IntRange(0, 3).Draw(t, "gap"), -1
		for i := len(text) - gap - 1; i >= 0; i-- {
			if (text[i] == 'a' || text[i] == 'A') && text[i+gap] == 0xff {
				want = i
			}
		}
		if got := (pair{want: [2]byte{'a', 0xff}, ignored: [2]byte{0x20, 0}}).index(text[:len(text)-gap], text[gap:]); got != want {
			t.Fatalf("got %d, want %d", got, want)
		}
	})
}
