package notify

import (
	"context"
	"slices"

	"github.com/deskrig/deskrig/internal/base/spawn"
)

// Button shows a notification with one button until ctx ends, and reports
// whether the person pressed or dismissed it. Unlike Ask it never opens a
// dialog, which would take the keyboard.
func Button(ctx context.Context, env spawn.Env, m Message, label string) bool {
	wait, err := askByNotification(ctx, env, m.printable(), []string{label})
	return err == nil && wait() == label
}

// HasButtons reports whether Button can show anything.
func HasButtons(ctx context.Context, env spawn.Env) bool {
	ctx, cancel := context.WithTimeout(ctx, showLimit)
	defer cancel()
	s, err := dial(ctx, env)
	if err != nil {
		return false
	}
	defer s.conn.Close()
	return slices.Contains(s.capabilities, "actions")
}
