package remote

import (
	"log/slog"
	"slices"
	"sync"

	"github.com/deskrig/deskrig/internal/base/store"
	"github.com/deskrig/deskrig/internal/tool"
)

const (
	trailsVersion = 1
	maxTrails     = 256
	maxTrail      = 1000
)

// Trails is where each caller's undoable changes were made, in order. Each
// machine knows only its own, and undo without an id means the last of all.
// A trail starts with its caller's first change on another host.
//
// They are stored when a caller's last host changes and when the daemon stops,
// which keeps the disk out of the way of a row of changes.
type Trails struct {
	Path string
	Log  *slog.Logger

	mu     sync.Mutex
	loaded bool
	stored struct {
		store.Header

		// Trails has the one that was used last at its end.
		Trails []trail `json:"trails"`
	}
}

type trail struct {
	Caller string   `json:"caller"`
	Dir    string   `json:"dir"`
	Hosts  []string `json:"hosts"`
}

func (t trail) last() string {
	if len(t.Hosts) == 0 {
		return here
	}
	return t.Hosts[len(t.Hosts)-1]
}

// find returns a caller's trail and its place, or a new one and -1.
func (t *Trails) find(claim *tool.Claim) (trail, int) {
	if !t.loaded {
		t.loaded = true
		if _, err := t.file().Read(&t.stored); err != nil {
			t.stored.Trails = nil
		}
	}
	for i, each := range slices.Backward(t.stored.Trails) {
		if each.Caller == claim.ID && each.Dir == claim.Dir {
			return each, i
		}
	}
	return trail{Caller: claim.ID, Dir: claim.Dir}, -1
}

// last returns the host of a caller's last change.
func (t *Trails) last(claim *tool.Claim) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	own, _ := t.find(claim)
	return own.last()
}

// push notes that a caller has made a change on a host.
func (t *Trails) push(claim *tool.Claim, host string) {
	t.update(claim, host, func(hosts []string) []string {
		return append(hosts[max(0, len(hosts)+1-maxTrail):], host)
	})
}

// pop notes that a caller has taken back a change on a host.
func (t *Trails) pop(claim *tool.Claim, host string) {
	t.update(claim, host, func(hosts []string) []string {
		for at, made := range slices.Backward(hosts) {
			if made == host {
				return slices.Delete(hosts, at, at+1)
			}
		}
		return hosts
	})
}

func (t *Trails) update(claim *tool.Claim, host string, change func(hosts []string) []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	own, at := t.find(claim)
	if at < 0 && host == here {
		return
	}
	before := own.last()
	own.Hosts = change(own.Hosts)
	others := t.stored.Trails
	if at >= 0 {
		others = slices.Delete(others, at, at+1)
	}
	t.stored.Trails = append(others[max(0, len(others)+1-maxTrails):], own)
	if own.last() != before {
		t.save()
	}
}

func (t *Trails) close() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.stored.Trails) > 0 {
		t.save()
	}
}

// save does not fail the change, which has been made.
func (t *Trails) save() {
	if err := t.file().Write(&t.stored); err != nil {
		t.Log.Warn("the hosts of the last changes cannot be stored", "error", err)
	}
}

func (t *Trails) file() store.File { return store.File{Path: t.Path, Version: trailsVersion} }
