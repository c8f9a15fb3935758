// Package sandbox has the kernel confine a program and all that it starts:
// Landlock on Linux, sandbox-exec on macOS. It is told the folders, and knows
// nothing of callers or policy.
package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/realpath"
	"github.com/deskrig/deskrig/internal/base/spawn"
)

// Rules says what a confined program may touch. Each path stands for all below
// it. Whatever they do not name can be read, not written.
type Rules struct {
	// It may change Writable and Temp, except for ReadOnly. The first two are
	// given as they were named, with their links; all other paths are real.
	Writable []string `json:"writable"`
	Temp     string   `json:"temp"`
	ReadOnly []string `json:"read_only"`

	// Fenced is a folder inside Temp that is no part of it.
	Fenced string `json:"fenced"`

	// Hidden can be neither read, written nor connected to.
	Hidden string `json:"hidden"`

	// Own are folders within Hidden that this sandbox, and no other, may read
	// and write. Their links are resolved.
	Own []string `json:"own"`

	// Sockets are those of services that would run commands for it outside.
	Sockets []string `json:"sockets"`
}

// Wrap returns the words that run a program under the rules, with the caches
// of env's user writable too. It fails where that cannot be enforced.
func Wrap(rules Rules, env spawn.Env, words []string) ([]string, error) {
	if err := Check(); err != nil {
		return nil, err
	}
	rules.Writable = anchored(append(append(caches(env), rules.Writable...), rules.Temp))
	rules.Temp, _ = realpath.Resolve(rules.Temp)
	rules.Own = resolveAll(rules.Own)
	rules.Sockets = resolveAll(append(rules.Sockets, "/run/docker.sock", "/var/run/docker.sock", "/run/podman", "/run/dbus", "/run/systemd/private",
		"/tmp/tmux-"+strconv.Itoa(os.Getuid())))
	if dir := env.Get("XDG_RUNTIME_DIR"); dir != "" {
		rules.Sockets = append(rules.Sockets, resolveAll([]string{dir + "/bus", dir + "/systemd", dir + "/docker.sock", dir + "/podman"})...)
	}
	return wrap(rules, words)
}

func unenforceable(why string) error {
	return fault.New(fault.Unavailable, "Nothing was run, because the sandbox is on and cannot be enforced: %s. To run without it, a person can write --sandbox=false in the client's entry, and sandbox = false in the config.", why)
}

// caches returns the folders where build tools keep what they download. They
// leave out the folders on PATH, such as ~/.cargo/bin.
func caches(env spawn.Env) []string {
	var dirs []string
	home := env.Home()
	for entry := range strings.FieldsSeq(".cache:sh .npm:npm go/pkg:go .cargo/registry:cargo .cargo/git:cargo .m2/repository:mvn .gradle/caches .gradle/wrapper .gradle/daemon " +
		".bun/install/cache .yarn/berry .local/share/pnpm/store .nuget/packages .pub-cache .ivy2 Library/Caches Library/pnpm/store") {
		name, program, _ := strings.Cut(entry, ":")
		dir := filepath.Join(home, name)
		if _, err := os.Stat(dir); err != nil {
			// A tool could not make its cache from inside.
			if _, err := env.LookPath("", program); program == "" || home == "" || err != nil || os.MkdirAll(dir, 0o700) != nil {
				continue
			}
		}
		dirs = append(dirs, dir)
	}
	for _, name := range []string{"XDG_CACHE_HOME", "GOCACHE", "GOMODCACHE", "npm_config_cache", "PIP_CACHE_DIR", "UV_CACHE_DIR"} {
		if dir, err := realpath.Resolve(env.Get(name)); err == nil && !realpath.Within(dir, home) {
			dirs = append(dirs, env.Get(name))
		}
	}
	return dirs
}

// anchored resolves the writable folders. It leaves out one that is reached
// through a link in another, since a confined program could aim that anywhere.
func anchored(named []string) (real []string) {
	all := resolveAll(named)
	for _, path := range named {
		movable := false
		for step := filepath.Clean(path); step != filepath.Dir(step) && !movable; step = filepath.Dir(step) {
			if _, err := os.Readlink(step); err == nil {
				link, _ := realpath.Entry(step)
				movable = slices.ContainsFunc(all, func(dir string) bool { return realpath.Within(dir, link) })
			}
		}
		if !movable {
			real = append(real, resolveAll([]string{path})...)
		}
	}
	return real
}

func resolveAll(paths []string) (real []string) {
	for _, path := range paths {
		if resolved, err := realpath.Resolve(path); err == nil {
			real = append(real, resolved)
		}
	}
	return real
}
