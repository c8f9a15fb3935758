package voice

import (
	"slices"
	"sync"
	"time"

	"github.com/deskrig/deskrig/internal/companion/voice/pcm"
)

// cache keeps the short sentences that were said last: acknowledgements recur.
type cache struct {
	mu      sync.Mutex
	entries []cached // the latest last
}

type cached struct {
	key  string
	clip pcm.Clip
}

const (
	maxCached     = 128
	longestCached = 3 * time.Second
)

func (c *cache) get(key string, synthesize func() (pcm.Clip, error)) (pcm.Clip, error) {
	clip, found := c.take(key)
	if !found {
		var err error
		if clip, err = synthesize(); err != nil || clip.Duration() > longestCached {
			return clip, err
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries = append(slices.Delete(c.entries, 0, len(c.entries)/maxCached), cached{key, clip})
	return clip, nil
}

func (c *cache) take(key string) (pcm.Clip, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	i := slices.IndexFunc(c.entries, func(entry cached) bool { return entry.key == key })
	if i < 0 {
		return pcm.Clip{}, false
	}
	clip := c.entries[i].clip
	c.entries = slices.Delete(c.entries, i, i+1)
	return clip, true
}
