package search

// skipBlocks returns how many bytes come before the first block of 32 that has
// the pair. The other arguments hold their byte eight times.
//
//go:noescape
func skipBlocks(a, b []byte, wantA, ignoredA, wantB, ignoredB uint64) int
