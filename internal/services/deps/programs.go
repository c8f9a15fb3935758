package deps

import (
	"cmp"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/services/projectfile"
)

// WithPrograms returns an environment that finds the programs of dir's own virtual
// environment and node_modules first, looking up as far as top.
func WithPrograms(env spawn.Env, dir, top string) spawn.Env {
	var first []string
	if venv := venvAbove(dir, top); venv != "" {
		first = append(first, binOf(venv))
		env = env.With("VIRTUAL_ENV", venv)
	}
	for _, at := range projectfile.Upward(dir, top) {
		if projectfile.Exists(at, "node_modules", ".bin") {
			first = append(first, filepath.Join(at, "node_modules", ".bin"))
		}
	}
	if len(first) == 0 {
		return env
	}
	// An empty entry would stand for the current folder.
	rest := cmp.Or(env.Get("PATH"), "/usr/bin:/bin")
	return env.With("PATH", strings.Join(append(first, rest), string(filepath.ListSeparator)))
}

// venvAbove returns the nearest virtual environment from dir up to top, or "".
func venvAbove(dir, top string) string {
	for _, at := range projectfile.Upward(dir, top) {
		for _, name := range []string{".venv", "venv", "env", ".env"} {
			if IsVenv(filepath.Join(at, name)) {
				return filepath.Join(at, name)
			}
		}
	}
	return ""
}

// IsVenv reports whether a folder is a Python virtual environment.
func IsVenv(dir string) bool { return projectfile.Exists(dir, "pyvenv.cfg") }

func binOf(venv string) string {
	if runtime.GOOS == "windows" {
		return filepath.Join(venv, "Scripts")
	}
	return filepath.Join(venv, "bin")
}
