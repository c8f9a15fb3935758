package driver

import (
	"context"
	"errors"

	"github.com/deskrig/deskrig/internal/base/fault"
)

type quietKey struct{}

// Quiet marks captures that are repeated, or made in the background. A driver
// fails them rather than show a dialog or flash the screen.
func Quiet(ctx context.Context) context.Context { return context.WithValue(ctx, quietKey{}, true) }

// IsQuiet reports whether ctx comes from Quiet.
func IsQuiet(ctx context.Context) bool { return ctx.Value(quietKey{}) != nil }

// ErrCannotWatch is in the error for a screen that can be pictured once, but not followed.
var ErrCannotWatch = errors.New("the screen cannot be watched")

// CannotWatch returns such an error.
func CannotWatch(remedy string) error {
	return fault.New(fault.Unavailable, "Here %w. %s", ErrCannotWatch, remedy)
}
