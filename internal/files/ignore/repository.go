package ignore

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/deskrig/deskrig/internal/base/gitdir"
	"github.com/deskrig/deskrig/internal/base/spawn"
)

// -- FuzzIndex Rules.IgnoresBelow
// repository is what a checkout's git folder says about ignoring.
type repository struct {
	gitdir.Repository

	excludesFile string
	ignoresCase  bool

	// tracked returns the index's paths, sorted. They are read once a rule matches.
	tracked func() []string
}

func openRepository(checkout gitdir.Repository, env spawn.Env) *repository {
	r := &repository{Repository: checkout, excludesFile: filepath.Join(configHome(env), "ignore")}
	settings := readConfig(checkout, env)
	if file, ok := settings["core.excludesfile"]; ok {
		r.excludesFile = relativeTo(r.Root, expandHome(file, env))
	}
	r.ignoresCase = isTrue(settings["core.ignorecase"])
	r.tracked = sync.OnceValue(func() []string {
		files, _ := r.Index()
		paths := make([]string, len(files))
		for i, file := range files {
			paths[i] = file.Path
		}
		return paths
	})
	return r
}

// tracks reports whether the index has a path, or anything below it.
func (r *repository) tracks(path string) bool {
	relative := filepath.ToSlash(path[len(Join(r.Root, "")):])
	paths := r.tracked()
	if _, found := slices.BinarySearch(paths, relative); found {
		return true
	}
	i, _ := slices.BinarySearch(paths, relative+"/")
	return i < len(paths) && strings.HasPrefix(paths[i], relative+"/")
}

func configHome(env spawn.Env) string {
	return filepath.Join(cmp.Or(env.Get("XDG_CONFIG_HOME"), filepath.Join(home(env), ".config")), "git")
}

// home is git's, for which HOME comes first on Windows too.
func home(env spawn.Env) string { return cmp.Or(env.Get("HOME"), env.Home()) }

func expandHome(path string, env spawn.Env) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return filepath.ToSlash(home(env)) + "/" + rest
	}
	return path
}

func relativeTo(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}
