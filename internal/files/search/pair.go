package search

import (
	"encoding/binary"
	"math/bits"
)

// A pair is two bytes to look for at once. Each is compared after its bits in
// ignored are set, which is how a letter's case is passed over.
type pair struct{ want, ignored [2]byte }

// index returns the first i at which a has the pair's first byte and b its
// second, or -1. B is at least as long as a.
func (p pair) index(a, b []byte) int {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	wantA, ignoredA, wantB, ignoredB := uint64(p.want[0])*ones, uint64(p.ignored[0])*ones, uint64(p.want[1])*ones, uint64(p.ignored[1])*ones
	i := skipBlocks(a, b, wantA, ignoredA, wantB, ignoredB)
	for ; i+8 <= len(a); i += 8 {
		differs := (binary.LittleEndian.Uint64(a[i:]) | ignoredA ^ wantA) | (binary.LittleEndian.Uint64(b[i:]) | ignoredB ^ wantB)
		// Subtracting borrows from a zero byte, so the lowest mark is exact.
		if zeros := (differs - ones) &^ differs & tops; zeros != 0 {
			return i + bits.TrailingZeros64(zeros)/8
		}
	}
	for ; i < len(a); i++ {
		if a[i]|p.ignored[0] == p.want[0] && b[i]|p.ignored[1] == p.want[1] {
			return i
		}
	}
	return -1
}
