//go:build unix

package spawn

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/deskrig/deskrig/internal/base/secret"
)

const (
	// FindLogin waits for the person's shell for idleWait, and while it is at work for
	// up to busyWait. One that is slower has until loginLimit, and counts from then on.
	idleWait   = 3 * time.Second
	busyWait   = 20 * time.Second
	loginLimit = time.Minute

	desktopLimit = 2 * time.Second

	// A listing is printed between these two lines, since rc files print too.
	listingStart = "_dr_listing"
	listingEnd   = "_dr_listed=1"
	printListing = "echo; echo " + listingStart + "; exec /usr/bin/env " + listingEnd
)

// FindLogin asks the desktop session and the person's shell, starting from base.
func FindLogin(ctx context.Context, base Env) Login {
	desktopCtx, cancel := context.WithTimeout(ctx, desktopLimit)
	defer cancel()
	if base.Get("SHELL") == "" {
		base = base.With("SHELL", accountShell(desktopCtx, base))
	}
	session := slices.Concat(base, desktopSession(desktopCtx, base))
	done := make(chan struct{})
	login := newLogin(accountOf(session, nil), done)
	shell, output, err := startShell(ctx, base)
	if err != nil {
		close(done)
		return login
	}
	go func() {
		defer close(done)
		var profile Env
		readListings(ctx, shell, output, func(listing Env) {
			if profile == nil {
				profile = slices.Concat(session, listing)
			}
			login.found.Store(new(accountOf(profile, listing)))
		})
	}()
	awaitShell(ctx, base, shell.Process.Pid, done)
	return login
}

// awaitShell returns when done is closed, or the shell's group seems stuck.
func awaitShell(ctx context.Context, base Env, group int, done <-chan struct{}) {
	const idleChecks = 5
	began := time.Now()
	pause := idleWait
	for idle := 0; idle < idleChecks && time.Since(began) < busyWait; pause = 100 * time.Millisecond {
		select {
		case <-done:
			return
		case <-time.After(pause):
		}
		idle++
		// R is a process that runs, and D or U one that waits for a disk.
		states, _ := base.Command(ctx, "ps", "-A", "-o", "pgid=", "-o", "stat=").Output()
		if regexp.MustCompile(`(?m)^ *` + strconv.Itoa(group) + ` +[RDU]`).Match(states) {
			idle = 0
		}
	}
}

// accountShell returns the last field of the account's passwd entry, which os/user leaves out.
func accountShell(ctx context.Context, base Env) string {
	words := []string{"getent", "passwd", strconv.Itoa(os.Getuid())}
	if runtime.GOOS == "darwin" {
		words = []string{"id", "-P"}
	}
	entry, _ := base.Command(ctx, words[0], words[1:]...).Output()
	fields := strings.Split(strings.TrimSpace(string(entry)), ":")
	return cmp.Or(fields[len(fields)-1], "/bin/sh")
}

// accountOf takes the tools from a terminal's environment, and the rest from the
// login's: an agent that an rc file starts for each terminal holds no keys.
func accountOf(login, terminal Env) account {
	both := slices.Concat(login, terminal)
	variables := login.Only("HOME", "USER", "LOGNAME", "SHELL", "SSH_AUTH_SOCK", "XDG_RUNTIME_DIR")
	// Without a locale, programs such as ls print what is not ASCII as escapes.
	utf8Locale := "C.UTF-8"
	if runtime.GOOS == "darwin" {
		utf8Locale = "en_US.UTF-8"
	}
	variables = variables.With("LANG", cmp.Or(both.Get("LANG"), utf8Locale))
	for _, entry := range terminal {
		if isToolSetting(entry) {
			variables = append(variables, entry)
		}
	}
	return account{path: both.Get("PATH"), variables: variables, display: login.Desktop(), secrets: secret.Values(terminal)}
}

// isToolSetting reports whether a variable tells a version manager or a compiler
// where it lives or which version to run, as JAVA_HOME and PYENV_VERSION do.
func isToolSetting(entry string) bool {
	name, value, _ := strings.Cut(entry, "=")
	if strings.HasPrefix(name, "DESKRIG_") || secret.Value(name, value) != value {
		return false
	}
	switch name[strings.LastIndexByte(name, '_')+1:] {
	case "HOME", "ROOT", "DIR", "GOPATH", "GOROOT", "GOBIN":
		return filepath.IsAbs(value)
	case "VERSION":
		return true
	}
	return name == "GEM_PATH" || strings.HasPrefix(name, "HOMEBREW_")
}

// startShell does what opening a terminal does: a login shell reads the profile, and
// then an interactive one the rc file. Version managers put their lines at the end
// of that, past where it returns if nobody is there. Each shell prints its
// environment, so the first still counts if the second hangs.
func startShell(ctx context.Context, base Env) (*exec.Cmd, io.ReadCloser, error) {
	shell := base.Get("SHELL")
	script := strings.Replace(printListing, "exec ", "", 1) + `; exec "$_dr_shell" -i -c '` + printListing + "'"
	cmd := base.With("TERM", "xterm-256color").With("_dr_shell", shell).Command(ctx, shell, "-c", script)
	cmd.Args[0] = "-" + filepath.Base(shell) // every shell takes this to mean a login
	cmd.Dir = base.Home()
	// An rc file may exec another shell, which then reads this.
	cmd.Stdin = strings.NewReader(printListing + "\n")
	output, err := cmd.StdoutPipe()
	if err != nil {
		return nil, nil, err
	}
	return cmd, output, cmd.Start()
}

// readListings passes on what the two shells print, and then ends them.
func readListings(ctx context.Context, cmd *exec.Cmd, output io.ReadCloser, found func(Env)) {
	ctx, cancel := context.WithTimeout(ctx, loginLimit)
	defer cancel()
	// A program that an rc file left behind may keep the pipe open.
	stop := context.AfterFunc(ctx, func() { _ = output.Close() })
	defer stop()
	lines := bufio.NewReader(io.LimitReader(output, 16<<20))
	for range 2 {
		if listing := readListing(lines); listing != nil {
			found(listing)
		}
	}
	_ = cmd.Cancel() // also ends the rc files' background jobs
	_ = cmd.Wait()
}

// readListing returns the next whole listing, or nil.
func readListing(lines *bufio.Reader) Env {
	var listing Env
	for {
		line, err := lines.ReadString('\n')
		line = strings.TrimSuffix(line, "\n")
		switch {
		case err != nil:
			return nil
		case line == listingStart:
			listing = Env{}
		case line == listingEnd:
			return listing
		case listing != nil:
			listing = append(listing, line)
		}
	}
}

// mergePaths gives a caller's PATH the login's folders that it lacks. They go where
// the person has them among the others, but behind the caller's own additions:
//
//	caller  /venv/bin:/usr/bin:/bin
//	login   ~/.pyenv/shims:/usr/local/bin:/usr/bin:/bin:/opt/late
//	merged  /venv/bin:~/.pyenv/shims:/usr/local/bin:/usr/bin:/bin:/opt/late
func mergePaths(caller, login string) string {
	merged := filepath.SplitList(caller)
	persons := filepath.SplitList(login)
	if !slices.ContainsFunc(merged, func(folder string) bool { return !isSystemFolder(folder) }) {
		// A bare PATH is nobody's choice, so its order does not count.
		others := slices.DeleteFunc(merged, func(folder string) bool { return slices.Contains(persons, folder) })
		merged = slices.Concat(persons, others)
	}
	ownEnd := 0
	for i, folder := range merged {
		if folder == "/usr/bin" || folder == "/bin" {
			break
		}
		if !isSystemFolder(folder) && !slices.Contains(persons, folder) {
			ownEnd = i + 1
		}
	}
	for i, folder := range persons {
		if slices.Contains(merged, folder) {
			continue
		}
		at := slices.IndexFunc(merged, func(other string) bool { return slices.Index(persons, other) > i })
		if at < 0 {
			at = len(merged)
		}
		merged = slices.Insert(merged, max(at, ownEnd), folder)
	}
	return strings.Join(merged, ":")
}

func isSystemFolder(folder string) bool {
	switch folder {
	case "/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin", "/usr/games", "/usr/local/games", "/snap/bin":
		return true
	}
	return false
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
