// Package legacy reads the undo store of Deskrig's first release, in versions 1 and
// 2 of its journal, until its changes are too old to keep. It changes no file of a project.
//
// The store is a folder of segments. Each is a journal beside a folder for whole
// files that were set aside. A change's id names its segment and offset.
package legacy

import (
	"io/fs"
	"slices"
	"time"
)

// Change is one call's work. It is recorded before any of it is done, so each
// step may or may not have happened.
type Change struct {
	ID    string `json:"-"`
	State State  `json:"-"`

	Time   time.Time `json:"time"`
	Caller string    `json:"caller"`
	Action string    `json:"action"`
	Path   string    `json:"path"`

	// Aside is the number of bytes that the steps move into the store.
	Aside int64  `json:"aside,omitempty"`
	Steps []Step `json:"-"`

	// size is that of its record, without the header.
	size int64
}

// Paths returns those that the change wrote or removed, but for folders made on the way.
func (c *Change) Paths() (paths []string) {
	for _, step := range c.Steps {
		if step.Kind != AddedDir {
			paths = append(paths, step.Path)
		}
		if step.Kind == Moved {
			paths = append(paths, step.From)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// State is how far a change got.
type State byte

// A change that stays Begun was cut short by a crash.
const (
	Begun  State = 'b'
	Done   State = 'd'
	Undone State = 'u'
	Failed State = 'f'
)

// Kind is what a step does to its path.
type Kind string

// The kinds of step.
const (
	Rewrote    Kind = "rewrote"
	Added      Kind = "added"
	Removed    Kind = "removed"
	Moved      Kind = "moved"
	AddedDir   Kind = "added_dir"
	RemovedDir Kind = "removed_dir"
)

// Step is a change to one path. The fields that its kind does not use are zero.
type Step struct {
	Kind Kind
	Path string

	// From is where a Moved entry was.
	From string

	// A Rewrote step replaced Old, at the offset At, with Length bytes. New has
	// them only if the file is written in place, where a crash can mix the two.
	At, Length int64
	Old, New   []byte

	// Sum identifies what the step left at Path, from the offset SumFrom on.
	Sum     uint64
	SumFrom int64

	// Mode, UID and GID are those of a RemovedDir.
	Mode     fs.FileMode
	UID, GID int
}
