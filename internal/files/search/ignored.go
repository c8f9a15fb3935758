package search

import (
	"path/filepath"
	"sync"

	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/files/ignore"
)

// Ignored answers by git's rules for single paths, where a search would walk. It
// reads each folder's rules once, so it is for one short job.
type Ignored struct {
	env spawn.Env

	mu     sync.Mutex
	inside map[string]*ignore.Rules
}

// NewIgnored returns the rules of the user whose environment this is.
func NewIgnored(env spawn.Env) *Ignored {
	return &Ignored{env: env, inside: map[string]*ignore.Rules{}}
}

// Covers reports whether a rule ignores this very entry below top. It does not
// look at whether the entry is tracked, or its folders are ignored.
func (i *Ignored) Covers(top, path string, isDir bool) bool {
	i.mu.Lock()
	defer i.mu.Unlock()
	return i.rulesIn(top, filepath.Dir(path)).Matches(path, isDir)
}

func (i *Ignored) rulesIn(top, dir string) *ignore.Rules {
	rules, known := i.inside[dir]
	if known {
		return rules
	}
	if len(dir) > len(top) {
		rules = i.rulesIn(top, filepath.Dir(dir)).Enter(dir, nil)
	} else {
		rules = ignore.In(dir, ignore.Options{Env: i.env})
	}
	i.inside[dir] = rules
	return rules
}
