package history

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/deskrig/deskrig/internal/base/gitdir"
	"github.com/deskrig/deskrig/internal/base/nofollow"
	"github.com/deskrig/deskrig/internal/files/search"
)

// An ignored file or folder is covered while it is small, as a .env or an
// editor's settings are.
const (
	maxIgnoredFile   = 8 << 20
	maxIgnoredFolder = 2000 // entries, at any depth
)

// isDependencies knows the folders that only tools make, whether or not they are ignored.
func isDependencies(path string) bool {
	switch filepath.Base(path) {
	case "node_modules", "bower_components", "__pycache__", ".venv", ".tox", ".nox", ".next", ".nuxt", ".svelte-kit", ".turbo",
		".angular", ".parcel-cache", ".gradle", ".terraform", ".dart_tool", ".stack-work", ".mypy_cache", ".pytest_cache",
		".ruff_cache", ".zig-cache", ".pnpm-store", "DerivedData", "elm-stuff":
		return true
	}
	return slices.ContainsFunc([]string{"CACHEDIR.TAG", "pyvenv.cfg", "CMakeCache.txt"}, func(marker string) bool {
		_, err := os.Lstat(join(path, marker))
		return err == nil
	})
}

// isOutputFolder knows the names that mean build output when they are ignored. Without
// Nuxt's dot, "output" is where people keep results.
func isOutputFolder(name string) bool {
	switch strings.TrimPrefix(strings.ToLower(name), ".") {
	case "build", "dist", "out", "target", "bin", "obj", "vendor", "deps", "_build", "_site", "coverage", "htmlcov",
		"cache", "pods", "venv", "log", "logs", "zig-out", "storybook-static", "test-results", "playwright-report":
		return true
	}
	return name == ".output" || strings.HasSuffix(name, ".egg-info") || strings.HasPrefix(name, "cmake-build-")
}

// isOutputFile knows the files that are logs or build output when they are ignored.
func isOutputFile(name string) bool {
	switch filepath.Ext(name) {
	case ".log", ".o", ".a", ".so", ".dylib", ".dll", ".exe", ".obj", ".class", ".pyc", ".beam", ".tsbuildinfo", ".gcda", ".gcno", ".pid":
		return true
	}
	return strings.Contains(name, ".log.") || name == ".DS_Store" || name == ".eslintcache"
}

// IsGenerated reports whether a path is dependencies, build output or a log, given that it is ignored.
func IsGenerated(path string, isFolder bool) bool {
	if isFolder {
		return isOutputFolder(filepath.Base(path)) || isDependencies(path)
	}
	return isOutputFile(filepath.Base(path))
}

// isNeverSeen knows the files through which Deskrig writes.
func isNeverSeen(name string) bool {
	return strings.HasPrefix(name, ".deskrig-") && strings.Contains(name, ".tmp")
}

// isVolatile knows editors' swap files, which change with every few keys.
func isVolatile(name string) bool {
	return strings.HasPrefix(name, ".") && (strings.HasSuffix(name, ".swp") || strings.HasSuffix(name, ".swx"))
}

// coverage decides which paths of a project are looked at. It serves one survey.
type coverage struct {
	*tree
	ignored *search.Ignored
}

func (t *tree) newCoverage() coverage { return coverage{t, search.NewIgnored(t.history.options.Env)} }

// admit gives a new item its gap or, if it is a folder to look into, its inside.
func (c coverage) admit(parent *folder, path string, it *item) {
	isFolder := it.state.Kind == Folder
	it.state.Gap = c.gapOf(parent, path, it.state)
	untracked := it.state.Gap == Generated || it.state.Gap == LargeIgnored
	tracked := untracked && c.tracked.has(c.root, path)
	if tracked {
		it.state.Gap = NoGap
	}
	if isFolder && it.state.Gap == NoGap {
		it.inside = &folder{trackedOnly: tracked, ignored: c.isIgnored(parent, path, true)}
	}
}

func (c coverage) isIgnored(parent *folder, path string, isFolder bool) bool {
	return parent.ignored || c.ignored.Covers(c.root, path, isFolder)
}

// gapOf leaves aside what git tracks.
func (c coverage) gapOf(parent *folder, path string, s State) Gap {
	name := filepath.Base(path)
	switch {
	case name == ".git":
		return Repository
	case c.excludes(path, s.Kind == Folder):
		return Excluded
	case parent.trackedOnly || isVolatile(name):
		return Generated
	case s.Kind == Folder:
		return c.folderGap(parent, path)
	case isOutputFile(name) && c.isIgnored(parent, path, false):
		return Generated
	case s.Size > maxIgnoredFile && c.isIgnored(parent, path, false):
		return LargeIgnored
	}
	return NoGap
}

func (c coverage) folderGap(parent *folder, path string) Gap {
	if repo, ok := gitdir.At(path); ok && repo.IsLinkedWorktree() {
		return OtherCheckout
	}
	switch {
	case isDependencies(path):
		return Generated
	case !c.isIgnored(parent, path, true):
		return NoGap
	case isOutputFolder(filepath.Base(path)):
		return Generated
	case !parent.ignored && countEntries(path, maxIgnoredFolder) > maxIgnoredFolder:
		return LargeIgnored
	}
	return NoGap
}

func (t *tree) excludes(path string, isFolder bool) bool {
	relative := filepath.ToSlash(path[len(t.root)+1:])
	return path == t.home || slices.ContainsFunc(t.exclude, func(glob search.Glob) bool {
		if isFolder {
			return glob.SelectsFolder(relative)
		}
		return glob.Selects(relative)
	})
}

// countEntries counts what would be looked at in an ignored folder, until that is more than most.
func countEntries(dir string, most int) int {
	entries, _ := nofollow.ReadDir(dir)
	count := len(entries)
	for _, entry := range entries {
		if count > most || !entry.Type.IsDir() || entry.Name == ".git" {
			continue
		}
		if path := join(dir, entry.Name); !IsGenerated(path, true) {
			count += countEntries(path, most-count)
		}
	}
	return count
}
