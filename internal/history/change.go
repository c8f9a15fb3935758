// Package history keeps the record of changes to files, and what they replaced,
// for 30 days and under a size cap. It does not know how a change is made or
// taken back.
//
// The store is a folder of segments. Each is a journal that one process appends
// to, beside a folder for whole files that were set aside. A change's id names
// its segment and offset, so there is no index to load, update or lose.
package history

import (
	"io/fs"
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
