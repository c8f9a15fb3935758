// Package clipboard reads and writes the text on the person's clipboard, in
// the desktop session that an environment names. It knows nothing of tools or
// of who may use it.
package clipboard

import (
	"context"
	"strings"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/spawn"
)

// MaxBytes is the most text that is read or written.
const MaxBytes = 16 << 20

// The clipboard's owner is another program, which may hang.
const timeout = 10 * time.Second

// Read returns the clipboard's text, or "" if it holds none.
func Read(ctx context.Context, env spawn.Env) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	text, err := read(ctx, env)
	return strings.ToValidUTF8(text, "\uFFFD"), err
}

// Write puts text on the clipboard, where it outlives this process.
func Write(ctx context.Context, env spawn.Env, text string) error {
	if len(text) > MaxBytes {
		return tooLarge()
	}
	if strings.ContainsRune(text, 0) {
		return fault.New(fault.InvalidArgument, "The clipboard cannot hold a NUL character. Remove it from the text.")
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	return write(ctx, env, text)
}

func tooLarge() error {
	return fault.New(fault.TooLarge, "The clipboard text is over %d MiB. Pass it in a file.", MaxBytes>>20)
}
