package spawn

import (
	"context"
	"os"
	"os/user"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"
)

// loginTimeout bounds the wait for a profile that blocks.
const loginTimeout = 2 * time.Second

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

// Login is what the user's login shell and desktop session add to a bare
// environment. Some clients pass their servers few variables, and an app
// started from a dock has a short PATH.
type Login struct {
	path    string
	account Env
	display Env
}

// FindLogin asks the login shell and the desktop session, starting from base.
// Whatever does not answer in time is left out.
func FindLogin(ctx context.Context, base Env) Login {
	if runtime.GOOS == "windows" {
		return Login{path: base.Get("PATH"), account: base.Without("DESKRIG_HOME", "DESKRIG_LOG", "GORACE", "GODEBUG")}
	}
	ctx, cancel := context.WithTimeout(ctx, loginTimeout)
	defer cancel()
	found := slices.Concat(base, desktopSession(ctx, base), loginShell(ctx, base))
	return Login{
		path:    found.Get("PATH"),
		account: found.Only("HOME", "USER", "LOGNAME", "SHELL", "LANG", "SSH_AUTH_SOCK", "XDG_RUNTIME_DIR"),
		display: found.Desktop(),
	}
}

// Complete fills in what e lacks, and appends the login's folders to its PATH.
func (l Login) Complete(e Env) Env {
	// A client that forwards these by name passes an empty value for one that it lacks.
	e = slices.DeleteFunc(slices.Clone(e), func(entry string) bool { return entry == "XAUTHORITY=" || entry == "SSH_AUTH_SOCK=" })
	extra := l.account
	// A caller that has a display means that one, not a mix of two sessions.
	if e.Get("DISPLAY") == "" && e.Get("WAYLAND_DISPLAY") == "" {
		extra = slices.Concat(extra, l.display)
	}
	folders := filepath.SplitList(e.Get("PATH"))
	for _, folder := range filepath.SplitList(l.path) {
		if !slices.Contains(folders, folder) {
			folders = append(folders, folder)
		}
	}
	out := e.With("PATH", strings.Join(folders, string(filepath.ListSeparator)))
	for _, entry := range extra {
		name, _, _ := strings.Cut(entry, "=")
		if _, set := out.Lookup(name); !set {
			out = append(out, entry)
		}
	}
	return out
}

func loginShell(ctx context.Context, base Env) Env {
	shell := base.Get("SHELL")
	if shell == "" {
		shell = "/bin/sh"
	}
	cmd := base.Command(ctx, shell, "-c", "echo; exec /usr/bin/env")
	cmd.Args[0] = "-" + filepath.Base(shell) // every shell takes this to mean a login
	cmd.Dir = base.Home()
	out, _ := cmd.Output()
	return strings.Split(string(out), "\n")
}

func desktopSession(ctx context.Context, base Env) Env {
	// A program run with another HOME is being kept apart from the person's
	// desktop on purpose.
	if account, err := user.Current(); err != nil || account.HomeDir != base.Home() {
		return nil
	}
	if runtime.GOOS == "darwin" {
		out, _ := base.Command(ctx, "/bin/launchctl", "getenv", "SSH_AUTH_SOCK").Output()
		if socket := strings.TrimSpace(string(out)); socket != "" {
			return Env{"SSH_AUTH_SOCK=" + socket}
		}
		return nil
	}
	dir := "/run/user/" + strconv.Itoa(os.Getuid())
	if _, err := os.Stat(dir); err != nil {
		return nil
	}
	out, _ := base.With("XDG_RUNTIME_DIR", dir).Command(ctx, "systemctl", "--user", "show-environment").Output()
	return append(Env{"XDG_RUNTIME_DIR=" + dir}, strings.Split(string(out), "\n")...)
}
