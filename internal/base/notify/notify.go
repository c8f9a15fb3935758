// Package notify shows a desktop notification, or puts a question to the
// person at the desktop through a notification's buttons or the system's
// dialog. It knows nothing of what is asked or why.
package notify

import (
	"bytes"
	"context"
	"os/exec"
	"strings"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/spawn"
)

const (
	appName = "Deskrig"

	// showLimit bounds the wait for a desktop to take a message.
	showLimit = 5 * time.Second
)

// Message is plain text, and is shown as such.
type Message struct{ Title, Body string }

// Send shows a notification on the desktop that env belongs to. Where there is
// none, the error is UNAVAILABLE and names the remedy.
func Send(ctx context.Context, env spawn.Env, m Message) error {
	ctx, cancel := context.WithTimeout(ctx, showLimit)
	defer cancel()
	if m.Title == "" {
		m.Title = appName
	}
	return send(ctx, env, m.printable())
}

// Wait blocks until a question is answered, and returns the label of the
// button that was pressed. It returns "" if the question went away unanswered.
type Wait func() string

// Ask shows a question with two or three buttons and returns once it is up.
// The last button is the safe one: it is the default, and dismissing a
// notification counts as pressing it. Ending ctx takes the question down. The
// caller must call Wait, which releases what Ask holds.
func Ask(ctx context.Context, env spawn.Env, m Message, buttons []string) (Wait, error) {
	return ask(ctx, env, m.printable(), buttons)
}

// printable drops what neither D-Bus nor a program's arguments can carry.
func (m Message) printable() Message {
	clean := func(s string) string { return strings.ReplaceAll(strings.ToValidUTF8(s, "\uFFFD"), "\x00", "") }
	return Message{clean(m.Title), clean(m.Body)}
}

// startDialog runs a dialog program; choice reads its answer.
func startDialog(cmd *exec.Cmd, choice func(output string, exitCode int) string) (Wait, error) {
	var output bytes.Buffer
	cmd.Stdout = &output
	if err := cmd.Start(); err != nil {
		return nil, fault.New(fault.Unavailable, "No dialog can be shown (%w).", err)
	}
	return func() string {
		_ = cmd.Wait() // the exit code is part of the answer
		return choice(strings.TrimSpace(output.String()), cmd.ProcessState.ExitCode())
	}, nil
}
