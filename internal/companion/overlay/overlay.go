// Package overlay starts deskrig-companion and keeps it running. It owns what
// the two programs say to each other, and knows nothing of windows or of what
// the overlay shows.
//
// The program reads one Launch from its standard input, writes one Ready when
// it is on screen, and exits when its standard input closes, so it cannot
// outlive a daemon that was killed. Why it failed is on its standard error.
package overlay

import (
	"context"
	"strings"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/spawn"
)

const (
	// Program is the overlay's file name, and the class of its window.
	Program = "deskrig-companion"

	// Protocol is the program's one argument, which it refuses unless it is its own.
	Protocol = "protocol-1"

	// Mount is the prefix under which the daemon serves the overlay's page.
	Mount = "/overlay"

	// ExitRestart is the exit status that asks for a new start. Zero is the person's quit.
	ExitRestart = 75

	// Complaint starts the line on standard error that is meant for the person.
	Complaint = Program + ": "

	// Install is the remedy for a program that is missing or does not fit.
	Install = "Run `go install -tags purego,gtk3 ./cmd/deskrig-speech ./cmd/deskrig-companion` in Deskrig's source."
)

// Settings are the part of a launch whose change needs a new start.
type Settings struct {
	// Daemon is the host and port of its HTTP server.
	Daemon  string `json:"daemon"`
	TalkKey string `json:"talk_key"`
	Avatar  string `json:"avatar"`
}

// Launch tells the program how to run. Code pairs its page, once.
type Launch struct {
	Settings
	Code   string `json:"code"`
	Folder string `json:"folder"`
}

// Ready lists what does not work although the overlay does, each with its remedy.
type Ready struct {
	Warnings []string `json:"warnings"`
	// KeyUnbound says that the talk key is one of those things.
	KeyUnbound bool `json:"key_unbound,omitempty"`
	// KeyToggles says that the desktop tells only of the talk key's press.
	KeyToggles bool `json:"key_toggles,omitempty"`
}

func find(env spawn.Env) (string, error) {
	path, err := env.FindSibling(Program)
	if err != nil {
		return "", fault.New(fault.Unavailable, "%s is not installed. %s `deskrig open` has the same panel.", Program, Install)
	}
	return path, nil
}

// Check has the program look for its webview and a desktop, and show nothing.
func Check(ctx context.Context, env spawn.Env) error {
	path, err := find(env)
	if err != nil {
		return err
	}
	cmd := env.Command(ctx, path, Protocol)
	said := &tail{}
	cmd.Stderr = said
	if err := cmd.Run(); err != nil {
		return said.explain(err)
	}
	return nil
}

// tail keeps the end of what the program wrote to its standard error.
type tail struct{ text string }

func (t *tail) Write(p []byte) (int, error) {
	t.text += string(p)
	t.text = t.text[max(0, len(t.text)-16<<10):]
	return len(p), nil
}

// explain prefers the program's own words to the toolkit's.
func (t *tail) explain(exit error) error {
	if _, complaint, ok := strings.Cut("\n"+t.text, "\n"+Complaint); ok {
		line, _, _ := strings.Cut(complaint, "\n")
		return fault.New(fault.Unavailable, "%s", line)
	}
	return fault.New(fault.Unavailable,
		"The overlay ended unexpectedly (%w). daemon.log has its output; `deskrig companion` starts it again.", exit)
}
