package keeper

import (
	"context"
	"errors"
	"os"

	"github.com/deskrig/deskrig/internal/terminal/tree"
)

// Windows has no keeper: a pseudo-console belongs to the process that made it.

// Client is never made here.
type Client struct{ Process tree.Process }

// Serve fails.
func Serve(string, func(int) bool) error { return errors.ErrUnsupported }

// Attach fails.
func Attach(Options) (*Client, Inheritance, error) { return nil, Inheritance{}, errors.ErrUnsupported }

// Start fails.
func Start(Options) (*Client, error) { return nil, errors.ErrUnsupported }

// Present is false.
func Present(context.Context, string) bool { return false }

// StartDaemon is false.
func StartDaemon(context.Context, string, Launch, *os.File) bool { return false }

// Gone is never closed.
func (*Client) Gone() <-chan struct{} { return nil }

// Run fails.
func (*Client) Run(string, Launch, []*os.File) (*Held, error) { return nil, errors.ErrUnsupported }

// Hold fails.
func (*Client) Hold(*tree.Tree, []*os.File) error { return errors.ErrUnsupported }

// Release does nothing.
func (*Client) Release(string) {}

// Put does nothing.
func (*Client) Put(Note) {}

// Leave does nothing.
func (*Client) Leave() {}

// Quit does nothing.
func (*Client) Quit() {}

// Input is never made here.
type Input struct{}

// Add does nothing.
func (*Input) Add([]byte, string) {}

// Label is empty.
func (*Input) Label() string { return "" }

// Size is 0.
func (*Input) Size() int { return 0 }

// Clear does nothing.
func (*Input) Clear() {}
