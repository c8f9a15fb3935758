// Package permission says how a person gives Deskrig one of macOS's privacy permissions.
// It asks the system nothing.
//
// macOS grants them to the app that is responsible for a process: the terminal or editor
// that started the daemon, or Deskrig itself if launchd did. Claude Desktop disclaims
// its servers (anthropics/claude-code#55169). A program outside a bundle can be added to
// the lists by hand, except the microphone's, and is never asked about that
// (screenpipe/screenpipe#5330).
package permission

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/deskrig/deskrig/internal/base/autostart"
)

// Pane is a list in System Settings.
type Pane string

// Those that Deskrig needs.
const (
	Screen        Pane = "Screen Recording"
	Accessibility Pane = "Accessibility"
	Microphone    Pane = "Microphone"
)

// BareProgram is what `daemon install` costs a program outside the bundle.
const BareProgram = "macOS gives the microphone only to an app, and this deskrig is not in one. " +
	"Run deskrig daemon install from Deskrig.app; or run deskrig daemon uninstall, and start the daemon in a terminal."

// Advice fits the way in which this process was started.
func Advice(pane Pane) string {
	return advice(pane, program(), os.Getenv("XPC_SERVICE_NAME") == autostart.Label)
}

// InBundle reports whether this program is part of an app.
func InBundle() bool { return isInBundle(program()) }

func program() string {
	self, _ := os.Executable()
	real, _ := filepath.EvalSymlinks(self)
	return real
}

func isInBundle(program string) bool { return strings.Contains(program, ".app/Contents/MacOS/") }

func advice(pane Pane, program string, byLaunchd bool) string {
	const restart = ", then run deskrig daemon stop."
	where := "In System Settings > Privacy & Security > " + string(pane)
	switch {
	case byLaunchd && isInBundle(program):
		return where + ", allow Deskrig (after an upgrade, remove it there first)" + restart
	case byLaunchd && pane == Microphone:
		return BareProgram
	case byLaunchd:
		return where + ", add " + program + restart
	}
	install := "deskrig daemon install"
	if pane == Microphone && !isInBundle(program) {
		install += " from Deskrig.app"
	}
	return where + ", allow the terminal or editor that started Deskrig" + restart +
		" Claude Desktop passes no permission on: for it, first run " + install + ", and allow Deskrig itself."
}
