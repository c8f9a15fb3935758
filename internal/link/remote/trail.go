package remote

import (
	"log/slog"
	"slices"
	"sync"

	"github.com/deskrig/deskrig/internal/base/store"
	"github.com/deskrig/deskrig/internal/tool"
)

const (
	undoTool = "undo"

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

// note follows a reply from a host.
func (t *Trails) note(claim *tool.Claim, host, name string, reply *tool.Reply) {
	if name == undoTool && reply.Failed || name != undoTool && reply.UndoID == "" {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	own, i := t.find(claim)
	if i < 0 && host == here {
		return
	}
	before, all := own.last(), t.stored.Trails
	if name != undoTool {
		own.Hosts = append(own.Hosts[max(0, len(own.Hosts)+1-maxTrail):], host)
	} else {
		for at, made := range slices.Backward(own.Hosts) {
			if made == host {
				own.Hosts = slices.Delete(own.Hosts, at, at+1)
				break
			}
		}
	}
	if i >= 0 {
		all = slices.Delete(all, i, i+1)
	}
	if t.stored.Trails = append(all[max(0, len(all)+1-maxTrails):], own); own.last() != before {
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
