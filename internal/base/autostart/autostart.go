// Package autostart has the system's own service manager start the daemon at
// login. It knows nothing of the daemon but its command line.
package autostart

import (
	"cmp"
	"context"
	"os"
	"os/user"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/text/encoding"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/spawn"
)

// Entry is a service manager's file, and the commands that make it count.
type Entry struct {
	Path, Text string

	// encoding is nil for UTF-8.
	encoding               encoding.Encoding
	enable, start, disable [][]string
}

// For describes the entry that runs a program as the daemon of a home folder.
func For(env spawn.Env, program, home string) (Entry, error) {
	if strings.ContainsAny(program+home, "\n\r") {
		return Entry{}, fault.New(fault.InvalidArgument, "A service manager cannot take a path with a line break. Move the program or DESKRIG_HOME.")
	}
	switch runtime.GOOS {
	case "darwin":
		return launchAgent(env, program, home), nil
	case "windows":
		account, err := user.Current()
		if err != nil {
			return Entry{}, err
		}
		return scheduledTask(account.Username, program, home), nil
	}
	return systemdUnit(env, program, home), nil
}

// Install writes the entry and turns it on, or leaves nothing behind. With now
// it also starts the daemon.
func (e Entry) Install(ctx context.Context, env spawn.Env, now bool) error {
	content, err := cmp.Or(e.encoding, encoding.Nop).NewEncoder().Bytes([]byte(e.Text))
	if err := cmp.Or(err, os.MkdirAll(filepath.Dir(e.Path), 0o755), os.WriteFile(e.Path, content, 0o644)); err != nil {
		return fault.From(err)
	}
	commands := e.enable
	if now {
		commands = slices.Concat(commands, e.start)
	}
	for _, words := range commands {
		if out, err := env.Command(ctx, words[0], words[1:]...).CombinedOutput(); err != nil {
			_ = e.Remove(ctx, env)
			return fault.New(fault.Unavailable, "%s failed (%w): %s Nothing was installed; the daemon still starts at the first call.", strings.Join(words, " "), err, strings.TrimSpace(string(out)))
		}
	}
	return nil
}

// Remove turns the entry off and deletes it. A running daemon goes on.
func (e Entry) Remove(ctx context.Context, env spawn.Env) error {
	for _, words := range e.disable {
		_ = env.Command(ctx, words[0], words[1:]...).Run() // it may never have been on
	}
	if err := os.Remove(e.Path); err != nil && !os.IsNotExist(err) {
		return fault.From(err)
	}
	return nil
}
