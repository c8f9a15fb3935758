//go:build !amd64

package search

// skipBlocks leaves it all to the loop over words.
func skipBlocks(_, _ []byte, _, _, _, _ uint64) int { return 0 }
