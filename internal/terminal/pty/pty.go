// Package pty starts a program on a pseudo-terminal or on pipes, carries its
// bytes, and tells whether it waits for input. It is the part of a session that
// differs between systems, and knows nothing of what the bytes mean.
package pty

import (
	"os"
	"sync"

	"github.com/deskrig/deskrig/internal/terminal/tree"
)

const bufferSize = 64 << 10

// buffers are held only while there is output, so a quiet session has none.
var buffers = sync.Pool{New: func() any { return new([bufferSize]byte) }}

// Spec is a program to start.
type Spec struct {
	// Name becomes the name of the process tree.
	Name  string
	Path  string
	Words []string
	Dir   string
	Env   []string

	// Cols and Rows are the terminal's size. Without them the program gets
	// Stdin, or else empty input, and one pipe for both its outputs.
	Cols, Rows int
	Stdin      *os.File

	// Output receives the output, one call at a time, once Follow is called.
	Output func([]byte)

	// Starter, if set, has another process start the program on the terminal, whose
	// Files it is given. Wait must then not be called.
	Starter func(files []*os.File) (*tree.Tree, error)
}

// Inbox is memory that output is read into.
type Inbox interface {
	// Space has room for 64 KiB. Fill says how much of it was used.
	Space() []byte
	Fill(n int)
}

// Waiting is how sure it is that a program wants input.
type Waiting int

const (
	// Busy is a program that does not wait for the terminal.
	Busy Waiting = iota

	// Unknown is a program that cannot be inspected.
	Unknown

	// Hidden is a program that cannot be inspected, behind a relay such as sudo. The
	// terminal's mode is the relay's, and says nothing about it.
	Hidden

	// Relaying is a program that waits for the terminal and for a socket or
	// another terminal. Like ssh, it does so whatever its far end is doing.
	Relaying

	// Listening is a program that waits for the terminal among other things, as
	// event loops do, and so may be about to say more.
	Listening

	// Blocked is a program that will do nothing until it gets input.
	Blocked
)

// Mode is how the terminal treats input.
type Mode struct {
	// Lines says that the system collects whole lines, rather than passing each key.
	Lines bool
	Echo  bool
}
