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

// innerTerminal is Tree.InnerTerminal for a local relay among these processes.
func (p *Process) innerTerminal(group []int) (foreground int, members []int) {
	for _, pid := range group {
		if isLocalRelay(tree.Name(pid)) {
			return p.Tree.InnerTerminal(pid)
		}
	}
	return 0, nil
}

// seemsBusy is all that can be told of a process that cannot be inspected.
func seemsBusy(pid int) bool { return tree.Runs(pid) || tree.Name(pid) == "sleep" }
