// Package keeper is the small process that lets sessions outlive the daemon, and the
// daemon's handle on it.
//
// The keeper is the parent of every shell and service. It holds their descriptors
// open, collects their exit codes, and gives both to whichever daemon connects. The
// daemon reads and writes the terminals itself, and leaves to the keeper only input that
// has to wait, or must arrive exactly once. If the daemon goes while something is held,
// the keeper starts another.
//
// A keeper may be far older than its daemon. So it parses nothing of what it holds,
// and its messages may only gain members.
package keeper

import (
	"os"
	"time"

	"github.com/deskrig/deskrig/internal/terminal/tree"
)

// Command is the argument that makes deskrig the keeper.
const Command = "keeper"

// socketName is the keeper's endpoint in the home folder.
const socketName = "keeper"

// Launch is a program to start.
type Launch struct {
	Path, Dir  string
	Words, Env []string
}

// Options is how a daemon uses the keeper.
type Options struct {
	// Home is the folder whose daemon this is, and Program the deskrig to run.
	Home, Program string

	// Grace is how long a daemon that has died is left for others to replace.
	Grace time.Duration
}

// Exit is how a program ended.
type Exit struct {
	Code int `json:"code"`

	// Unknown says that the system told nobody the code, or that the keeper died.
	Unknown bool `json:"unknown,omitempty"`
}

// Held is a program that the keeper holds.
type Held struct {
	Tree *tree.Tree

	// Files are what was given with it, for an earlier daemon's program.
	Files []*os.File

	// Input is for a program on a terminal.
	Input *Input

	// Exited gets one value, when the first process has ended or the keeper has.
	Exited chan Exit
}

// Note is bytes that the keeper holds for the next daemon.
type Note struct {
	Key   string `json:"key"`
	Value []byte `json:"value,omitempty"`

	// Pending says that it stands for work to do, and so needs a daemon.
	Pending bool `json:"pending,omitempty"`
}

// Inheritance is what earlier daemons left with the keeper.
type Inheritance struct {
	Programs []*Held
	Notes    []Note
}
