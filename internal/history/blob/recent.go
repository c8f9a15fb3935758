package blob

import (
	"hash/maphash"
	"sync"
)

// recentSums remembers the sums of the last large chunks. An edit stores a file before and
// after, and has mostly seen those chunks a moment ago. Knowing them by a quicker hash than
// SHA-256 saves a quarter of such an edit in 1 MB.
type recentSums struct {
	// The seeds never leave the process, so nobody can make two chunks share a key.
	seeds [2]maphash.Seed

	mu    sync.Mutex
	known map[[2]uint64]Sum
}

const (
	// leastRecent is the size from which the quick hash is worth asking first.
	leastRecent = ChunkSize / 4

	// maxRecent is the chunks of a 64 MiB file.
	maxRecent = 256
)

func newRecentSums() *recentSums {
	return &recentSums{seeds: [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}, known: map[[2]uint64]Sum{}}
}

// sumOf returns SumOf(data).
func (r *recentSums) sumOf(data []byte) Sum {
	if len(data) < leastRecent {
		return SumOf(data)
	}
	key := [2]uint64{maphash.Bytes(r.seeds[0], data), maphash.Bytes(r.seeds[1], data)}
	r.mu.Lock()
	sum, isKnown := r.known[key]
	r.mu.Unlock()
	if isKnown {
		return sum
	}
	sum = SumOf(data)
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.known) == maxRecent {
		clear(r.known)
	}
	r.known[key] = sum
	return sum
}
