// Package tree follows and ends everything that a started program goes on to
// start, including children that leave its session or lose their parent. A
// process is always known by its number and start time together. The package
// knows nothing of terminals.
package tree

import (
	"math"
	"os"
	"slices"
	"time"
)

// Variable is in the environment of a tree's root, with the tree's name.
const Variable = "DESKRIG_SESSION"

const (
	// killLimit bounds the wait for a process that the kernel cannot end, as
	// in a read from a dead network disk.
	killLimit = 5 * time.Second
	maxPause  = 50 * time.Millisecond
)

// Process names one process for as long as the machine runs.
type Process struct {
	PID   int    `json:"pid"`
	Start uint64 `json:"start"`
}

// Find returns the live process with this number.
func Find(pid int) (Process, bool) {
	info, ok := inspect(pid)
	return info.Process, ok && !info.dead
}

// Self returns this process.
func Self() Process {
	self, _ := Find(os.Getpid())
	return self
}

// Alive reports whether the process still runs.
func (p Process) Alive() bool {
	now, ok := Find(p.PID)
	return ok && now == p
}

// status is what the system says of a process.
type status struct {
	Process
	parent, session int
	dead            bool
	name            string
	tag             uint64

	// foreground is the group that has its terminal, or at most 0 if it has none.
	foreground int
}

// Name returns the name of the program that a process runs, or "".
func Name(pid int) string {
	info, _ := inspect(pid)
	return info.name
}

// HasTerminal reports whether a process has a controlling terminal.
func HasTerminal(pid int) bool {
	info, _ := inspect(pid)
	return info.foreground > 0
}

// Tree is a root process and its descendants. It can be stored as JSON, and
// still finds them when another process loads it.
type Tree struct {
	Name string  `json:"name"`
	Root Process `json:"root"`

	// Tag is inherited by every descendant, where the system allows one.
	Tag uint64 `json:"mark,omitempty"`

	created time.Time
	job     uintptr //nolint:unused // Only Windows has job objects.
}

// Empty returns a tree that no process is young enough to be in.
func Empty() *Tree { return &Tree{Root: Process{Start: math.MaxUint64}, created: time.Now()} }

// StartedAfter returns a copy of a tree that another process started, no sooner than when.
func (t *Tree) StartedAfter(when time.Time) *Tree {
	return &Tree{Name: t.Name, Root: t.Root, Tag: t.Tag, created: when}
}

// young reports whether too little time has passed for process numbers to wrap around.
func (t *Tree) young() bool { return time.Since(t.created) < 500*time.Millisecond }

// Working reports whether any process is using, or waiting for, a processor or disk.
func (t *Tree) Working() bool {
	return slices.ContainsFunc(t.members(), func(p status) bool { return Runs(p.PID) })
}

// Since returns the processes that started after a moment from Now, without
// those that descend from an older one other than the root.
func (t *Tree) Since(startedAt Process) []int {
	members := slices.DeleteFunc(t.members(), func(p status) bool { return p.PID == t.Root.PID })
	older := pids(descendants(members, func(p status) bool {
		return p.Start < startedAt.Start || (p.Start == startedAt.Start && p.PID <= startedAt.PID)
	}))
	return slices.DeleteFunc(pids(members), func(pid int) bool { return slices.Contains(older, pid) })
}

// InnerTerminal looks for a terminal that a process gave to its descendants, as sudo
// and script do. It returns the group that has it, or 0, and all those descendants.
func (t *Tree) InnerTerminal(pid int) (foreground int, members []int) {
	below := descendants(t.members(), func(p status) bool { return p.PID == pid })
	for _, p := range below {
		if p.session != below[0].session && p.foreground > 0 {
			return p.foreground, pids(below)
		}
	}
	return 0, nil
}

// End sends the gentle signals to the processes that list returns and, to what
// is left after grace, Kill. It returns when they are gone, and reports whether
// that took force.
func End(list func() []int, grace time.Duration, gentle ...Signal) (forced bool) {
	left := list()
	if grace > 0 && len(left) > 0 {
		Send(left, gentle...)
		left = awaitGone(list, left, grace, func([]int) {})
	}
	if len(left) == 0 {
		return false
	}
	awaitGone(list, left, killLimit, func(pids []int) { Send(pids, Kill) })
	return true
}

// awaitGone polls, because only a parent is told of a process's end. Listing is
// the costly part, so it waits first for the processes that it already knows.
func awaitGone(list func() []int, left []int, limit time.Duration, each func([]int)) []int {
	alive := func(pid int) bool { _, ok := Find(pid); return ok }
	deadline := time.Now().Add(limit)
	each(left)
	for pause := time.Millisecond; len(left) > 0 && time.Now().Before(deadline); pause = min(2*pause, maxPause) {
		time.Sleep(pause)
		if pause == maxPause || !slices.ContainsFunc(left, alive) {
			left = list()
			each(left)
		}
	}
	return left
}

// Signal is a request to a process.
type Signal int

// Where a system has no signals, only Kill does anything.
const (
	Interrupt Signal = iota
	Terminate
	HangUp
	Kill
)

// descendants returns the processes that chosen picks, and all below them.
func descendants(all []status, chosen func(status) bool) []status {
	var found []status
	children := map[int][]status{}
	for _, p := range all {
		if chosen(p) {
			found = append(found, p)
		} else {
			children[p.parent] = append(children[p.parent], p)
		}
	}
	for i := 0; i < len(found); i++ {
		for _, child := range children[found[i].PID] {
			if child.Start >= found[i].Start {
				found = append(found, child)
			}
		}
	}
	return slices.DeleteFunc(found, func(p status) bool { return p.dead })
}

func pids(processes []status) []int {
	numbers := make([]int, len(processes))
	for i, p := range processes {
		numbers[i] = p.PID
	}
	return numbers
}

// Lineage is the evidence of which tree a process is in, gathered once so that it
// can be compared with many trees.
type Lineage struct {
	ancestors []status
	tag       uint64
	name      string
}

// LineageOf looks a process up.
func LineageOf(pid int) Lineage {
	lineage := Lineage{tag: tagOf(pid), name: variableOf(pid)}
	for info, ok := inspect(pid); ok && len(lineage.ancestors) < 256; info, ok = inspect(info.parent) {
		// Windows keeps the number of a parent that has gone, and another may have it now.
		if last := len(lineage.ancestors) - 1; last >= 0 && info.Start > lineage.ancestors[last].Start {
			break
		}
		lineage.ancestors = append(lineage.ancestors, info)
	}
	return lineage
}

// Holds reports whether the process is in the tree by the system's own account.
func (t *Tree) Holds(l Lineage) bool {
	if len(l.ancestors) > 0 && t.contains(l) {
		return true
	}
	return slices.ContainsFunc(l.ancestors, func(p status) bool {
		return p.Process == t.Root || (p.session == t.Root.PID && t.Root.Alive())
	})
}

// Claims reports whether the process's environment names the tree. A process
// can choose its environment, so this counts only where no tree Holds it.
func (t *Tree) Claims(l Lineage) bool { return l.name == t.Name }
