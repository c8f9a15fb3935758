package pty

import (
	"errors"
	"os"

	"github.com/deskrig/deskrig/internal/terminal/tree"
)

// A pseudo-console cannot pass to another process.

// Files returns none.
func (p *Process) Files() []*os.File { return nil }

// Settings returns none.
func (p *Process) Settings() []byte { return nil }

// Adopt fails.
func Adopt(*tree.Tree, []*os.File, []byte, func([]byte)) (*Process, error) {
	return nil, errors.ErrUnsupported
}

// ReadInto does nothing.
func (p *Process) ReadInto(Inbox) {}
