//go:build unix

package pty

import (
	"slices"

	"github.com/deskrig/deskrig/internal/terminal/tree"
)

// isLocalRelay reports whether a program only passes its terminal on to a command
// that it runs on another. Editors and agents have such terminals too, but also
// read keys for themselves.
func isLocalRelay(name string) bool {
	return slices.Contains([]string{"sudo", "sudo-rs", "su", "runuser", "script"}, name)
}

// innerForeground returns the group that has the terminal behind a local relay
// among these processes, or 0.
func (p *Process) innerForeground(members []int) int {
	for _, pid := range members {
		if isLocalRelay(tree.Name(pid)) {
			return p.Tree.InnerForeground(pid)
		}
	}
	return 0
}

// seemsBusy is all that can be told of a process that cannot be inspected.
func seemsBusy(pid int) bool { return tree.Runs(pid) || tree.Name(pid) == "sleep" }
