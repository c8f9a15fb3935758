package search

import (
	"path/filepath"
	"sync"

	"github.com/deskrig/deskrig/internal/base/spawn"
)

// Ignored answers for single paths what a search works out as it walks. It reads
// each folder's rules once, so it is for one short job.
type Ignored struct {
	global func() string

	mu     sync.Mutex
	inside map[string]*ignores
}

// NewIgnored returns the rules of the user whose environment this is.
func NewIgnored(env spawn.Env) *Ignored {
	return &Ignored{global: sync.OnceValue(func() string { return userIgnoreFile(env) }), inside: map[string]*ignores{}}
}

// Covers reports whether a rule ignores this very entry below top. It does not
// look at whether the entry's folders are ignored.
func (i *Ignored) Covers(top, path string, isDir bool) bool {
	i.mu.Lock()
	defer i.mu.Unlock()
	return i.rulesIn(top, filepath.Dir(path)).covers(path, filepath.Base(path), isDir)
}

func (i *Ignored) rulesIn(top, dir string) *ignores {
	rules, known := i.inside[dir]
	if known {
		return rules
	}
	if len(dir) > len(top) {
		rules = i.rulesIn(top, filepath.Dir(dir))
	} else {
		rules = ignoresAbove(dir, i.global)
	}
	rules = rules.entering(dir, func(name string) bool { return exists(dir, name) }, i.global)
	i.inside[dir] = rules
	return rules
}
