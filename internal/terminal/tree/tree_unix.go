//go:build unix

package tree

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// maxSpan is how many process numbers are quicker to try than to list.
const maxSpan = 256

// Start makes a tree of the process that start forks. That one leads its own
// session, and has Variable set to name.
func Start(name string, start func() (pid int, err error)) (*Tree, error) {
	created := time.Now()
	pid, tag, err := startTagged(start)
	if err != nil {
		return nil, err
	}
	root, _ := inspect(pid)
	return &Tree{Name: name, Root: Process{PID: pid, Start: root.Start}, Tag: tag, created: created}, nil
}

// Release frees what the system holds for the tree.
func (t *Tree) Release() {}

func (t *Tree) contains(l Lineage) bool { return t.Tag != 0 && l.tag == t.Tag }

// Group returns the processes in a process group.
func (t *Tree) Group(group int) []int {
	return slices.DeleteFunc(t.candidatePIDs(), func(pid int) bool {
		id, err := unix.Getpgid(pid)
		return err != nil || id != group || group <= 0
	})
}

func (t *Tree) members() []status { return membersOf([]*Tree{t}, t.candidatePIDs())[0] }

// PIDsOf returns the numbers of each tree's live processes, from one walk.
func PIDsOf(trees []*Tree) [][]int {
	lists := make([][]int, len(trees))
	for i, members := range membersOf(trees, oldest(trees).candidatePIDs()) {
		lists[i] = pids(members)
	}
	return lists
}

// oldest returns the tree whose processes' numbers include those of all the
// others. Between roots that are far apart, the numbers may have wrapped around.
func oldest(trees []*Tree) *Tree {
	if len(trees) == 0 || slices.ContainsFunc(trees, func(t *Tree) bool { return !t.young() }) {
		return new(Tree)
	}
	byNumber := func(a, b *Tree) int { return a.Root.PID - b.Root.PID }
	first, last := slices.MinFunc(trees, byNumber), slices.MaxFunc(trees, byNumber)
	if last.Root.PID-first.Root.PID >= maxSpan {
		return new(Tree)
	}
	return first
}

func membersOf(trees []*Tree, numbers []int) [][]status {
	// A tag tells a process's tree far more cheaply than reading about it.
	tagged := map[uint64][]status{0: nil}
	earliest := time.Now()
	for _, t := range trees {
		tagged[t.Tag] = nil
		if t.created.Before(earliest) {
			earliest = t.created
		}
	}
	self := os.Getpid()
	for _, pid := range numbers {
		tag := tagOf(pid)
		if _, wanted := tagged[tag]; wanted && pid != self && (tag != 0 || !seenBefore(pid, earliest)) {
			if info, ok := inspect(pid); ok {
				info.tag = tag
				tagged[tag] = append(tagged[tag], info)
			}
		}
	}
	names := map[int]string{}
	nameOf := func(pid int) string {
		if _, known := names[pid]; !known {
			names[pid] = variableOf(pid)
		}
		return names[pid]
	}
	members := make([][]status, len(trees))
	for i, t := range trees {
		candidates := slices.Clone(tagged[0])
		if t.Tag != 0 {
			candidates = append(candidates, tagged[t.Tag]...)
		}
		// A session's number is the root's, and may go to another once both are gone.
		root, exists := inspect(t.Root.PID)
		ownSession := (exists && root.Process == t.Root) || (!exists && t.young())
		candidates = slices.DeleteFunc(candidates, func(p status) bool { return p.Start < t.Root.Start })
		members[i] = descendants(candidates, func(p status) bool {
			return p.tag != 0 || (ownSession && p.session == t.Root.PID) || nameOf(p.PID) == t.Name
		})
	}
	return members
}

// Orphans returns the trees of the processes that a folder's dead owners left.
// Each has such a process as its root, so they may overlap.
func Orphans(folder string) (trees []*Tree) {
	for _, pid := range All() {
		if pid == os.Getpid() || !abandoned(lookUp(pid, OwnerVariable), folder) {
			continue
		}
		if root, alive := Find(pid); alive && variableOf(pid) != "" {
			trees = append(trees, &Tree{Name: variableOf(pid), Root: root, Tag: tagOf(pid)})
		}
	}
	return trees
}

// abandoned reports whether a value from Owner names a process of this folder
// that is dead.
func abandoned(value, folder string) bool {
	var owner Process
	_, err := fmt.Sscanf(value, "%d.%d.", &owner.PID, &owner.Start)
	return err == nil && value == Owner(owner, folder) && !owner.Alive()
}

func variableOf(pid int) string { return lookUp(pid, Variable) }

func lookUp(pid int, variable string) string {
	for entry := range bytes.SplitSeq(environment(pid), []byte{0}) {
		if name, ok := bytes.CutPrefix(entry, []byte(variable+"=")); ok {
			return string(name)
		}
	}
	return ""
}

// Send signals processes, and wakes those that are stopped so that they hear it.
func Send(pids []int, signals ...Signal) {
	numbers := [...]unix.Signal{Interrupt: unix.SIGINT, Terminate: unix.SIGTERM, HangUp: unix.SIGHUP, Kill: unix.SIGKILL}
	for _, pid := range pids {
		for _, signal := range signals {
			_ = unix.Kill(pid, numbers[signal])
		}
		_ = unix.Kill(pid, unix.SIGCONT)
	}
}

// All lists the numbers of the system's processes.
func All() []int { return new(Tree).candidatePIDs() }

// Environ returns the variables that one of this user's processes started with.
func Environ(pid int) []string { return strings.Split(string(environment(pid)), "\x00") }
