package spawn

import (
	"runtime"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/deskrig/deskrig/internal/base/event"
)

// Scrubbed returns the part of an environment that describes the account and
// the system, and so holds nobody's keys.
func Scrubbed(e Env) Env {
	out := e.Only("HOME", "USER", "LOGNAME", "SHELL", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "TMPDIR",
		"DESKRIG_HOME", "DESKRIG_LOG", "GORACE", "GODEBUG", "SSL_CERT_FILE", "SSL_CERT_DIR")
	if runtime.GOOS != "windows" {
		return out.With("PATH", "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin")
	}
	return append(out, e.Only("PATH", "PATHEXT", "SystemRoot", "SystemDrive", "windir", "ComSpec", "TEMP", "TMP",
		"USERPROFILE", "USERNAME", "USERDOMAIN", "HOMEDRIVE", "HOMEPATH", "APPDATA", "LOCALAPPDATA",
		"ProgramData", "ProgramFiles", "ProgramFiles(x86)", "PROCESSOR_ARCHITECTURE")...)
}

// Desktop returns the part of an environment that leads to the screen, the
// session's bus and the sound server.
func (e Env) Desktop() Env {
	return e.Only("DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "XDG_SESSION_TYPE", "XDG_CURRENT_DESKTOP",
		"DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR", "PULSE_SERVER")
}

// Login is what the person's own terminal has beyond a bare environment. Some
// clients pass their servers few variables, and an app started from a dock has a
// short PATH. It may learn more after FindLogin has returned.
type Login struct {
	found *atomic.Pointer[account]
	done  <-chan struct{}
}

// account is what is known of the person's login.
type account struct {
	path      string
	variables Env
	display   Env

	// secrets are the values of the secret variables, which are not passed on.
	secrets []string
}

func newLogin(first account, done <-chan struct{}) Login {
	l := Login{found: new(atomic.Pointer[account]), done: done}
	l.found.Store(&first)
	return l
}

func (l Login) account() *account {
	if l.found == nil {
		return &account{}
	}
	return l.found.Load()
}

// Settled reports whether there is nothing more to learn.
func (l Login) Settled() bool { return l.done == nil || event.Closed(l.done) }

// Wait returns once the shell that FindLogin started is gone. End its context first.
func (l Login) Wait() {
	if l.done != nil {
		<-l.done
	}
}

// Secrets returns the values of the secret variables in the person's rc files.
func (l Login) Secrets() []string { return l.account().secrets }

// Complete fills in what e lacks, also on its PATH.
func (l Login) Complete(e Env) Env {
	found := l.account()
	e = slices.DeleteFunc(slices.Clone(e), isPlaceholder)
	extra := found.variables
	// A caller that has a display means that one, not a mix of two sessions.
	if e.Get("DISPLAY") == "" && e.Get("WAYLAND_DISPLAY") == "" {
		extra = slices.Concat(extra, found.display)
	}
	out := e.With("PATH", mergePaths(e.Get("PATH"), found.path))
	for _, entry := range extra {
		name, _, _ := strings.Cut(entry, "=")
		if _, set := out.Lookup(name); !set {
			out = append(out, entry)
		}
	}
	return out
}

// isPlaceholder reports whether an entry only stands for a variable that the
// client lacks. One that forwards variables by name passes those empty, and
// PowerShell makes a missing PATHEXT ".CPL".
func isPlaceholder(entry string) bool {
	placeholders := [...]string{"XAUTHORITY=", "SSH_AUTH_SOCK=", "LANG=", "windir=", "PATHEXT=", "PATHEXT=.CPL"}
	return slices.ContainsFunc(placeholders[:], func(placeholder string) bool { return strings.EqualFold(entry, placeholder) })
}
