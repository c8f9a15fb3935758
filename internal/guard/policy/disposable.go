package policy

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/deskrig/deskrig/internal/guard/policy/command"
)

// holdsWork reports whether a removal inside a root could lose work. Removing
// one named file is as ordinary as writing it.
func (pl *places) holdsWork(t command.Touch) bool {
	full := filepath.Join(t.Path, t.Match)
	root := pl.rootOf(full)
	switch {
	case root == "":
		return full == "/tmp" // the rest of the system's temp folder is scratch
	case root == pl.temp && t.Match != "" && t.Path == pl.temp:
		return strings.Trim(t.Match, "*/.") == ""
	case root == pl.temp && !pl.sharesFolderWithWork(full):
		return false
	}
	names := namesBelow(root, full)
	switch {
	case leadsIntoOutput(names, isDisposable) || isGitLock(names):
		return false
	case slices.Contains(names, ".git"):
		return true
	}
	return isWork(t, names[len(names)-1])
}

// namesBelow returns those on the way from a root to a path. For the root itself it is one empty name.
func namesBelow(root, path string) []string {
	return strings.Split(filepath.ToSlash(strings.TrimPrefix(path[len(root):], separator)), "/")
}

// leadsIntoOutput reports whether one of a path's names is generated, or passes a test.
func leadsIntoOutput(names []string, isOutput func(name string) bool) bool {
	inSource := false
	for _, name := range names {
		// A package named build or cache is source all the same.
		if isGenerated(name) || (isOutput(name) && !inSource) {
			return true
		}
		if name == ".git" {
			return false
		}
		inSource = inSource || isSourceFolder(name)
	}
	return false
}

func isGitLock(names []string) bool {
	return slices.Contains(names, ".git") && strings.HasSuffix(names[len(names)-1], ".lock")
}

// isWork decides for a path that lies in no output folder. Its name is "" if it is a root.
func isWork(t command.Touch, name string) bool {
	switch {
	case t.Match != "":
		// What a pattern matches now is judged entry by entry.
		return t.Vague || name == "*" || name == "*.*" || (strings.HasPrefix(name, "*") && isSourceFile(name))
	case t.Access == command.Remove:
		return isIrreplaceable(name) && hasContent(t.Path)
	case t.Access == command.Blank:
		return true
	}
	info, err := os.Lstat(t.Path)
	if err != nil {
		return isSourceFolder(name)
	}
	return name == "" || (info.IsDir() && !isEmpty(t.Path) && !hasCacheMarker(t.Path))
}

func (pl *places) folderHoldsWork(dir string) bool {
	return exists(dir) && pl.holdsWork(command.Touch{Path: dir, Access: command.RemoveTree})
}

// replacesWork knows the overwrites that are seldom meant. Giving a file new
// text is everyday work.
func (pl *places) replacesWork(t command.Touch) bool {
	return pl.looksLikeASlip(t) && hasContent(t.Path) && pl.holdsWork(command.Touch{Path: t.Path, Access: command.Blank})
}

func (pl *places) looksLikeASlip(t command.Touch) bool {
	name := filepath.Base(t.Path)
	source := filepath.Base(t.From)
	switch {
	case t.Access == command.Emit:
		// `cc -o main.c`. Compilers do make JavaScript and HTML.
		return isSourceFile(name) && filepath.Ext(name) != ".js" && filepath.Ext(name) != ".html"
	case t.Access != command.Replace:
		return false
	case t.Program == "ln":
		return !t.Link
	case t.From != "" && (!exists(t.From) || pl.isBackup(t.From) || isDisposable(source)):
		return false // a new version that was made on the side is put in its place
	case t.Program == "mv" && t.From != "":
		stem, _, _ := strings.Cut(strings.TrimPrefix(name, "."), ".")
		isNewVersion := strings.Contains(source, stem) && source != name // mv a.json.new a.json
		return isIrreplaceable(name) || !isNewVersion
	}
	return isIrreplaceable(name)
}

// isIrreplaceable knows the files that are kept out of git, and that no build makes.
func isIrreplaceable(name string) bool {
	return matchWord(".env|.env.local|.env.*.local|.env.prod*|*.tfstate|*.db|*.sqlite|*.sqlite3", name) &&
		!matchWord("*.example|*.sample|*.template|*test*", name)
}

func isEmpty(dir string) bool {
	file, err := os.Open(dir)
	if err != nil {
		return false
	}
	defer file.Close()
	names, _ := file.Readdirnames(1)
	return len(names) == 0
}

// hasCacheMarker reports whether a file in a folder says that a tool made it.
func hasCacheMarker(dir string) bool {
	markers := []string{"CACHEDIR.TAG", "pyvenv.cfg", "CMakeCache.txt"}
	return slices.ContainsFunc(markers, func(name string) bool { return exists(filepath.Join(dir, name)) })
}

// isGenerated knows the names, and patterns of names, that only tools make.
func isGenerated(name string) bool {
	switch name {
	case "node_modules", "bower_components", "__pycache__", "__snapshots__", ".venv", ".tox", ".nox", ".eggs", ".next", ".nuxt",
		".output", ".svelte-kit", ".astro", ".turbo", ".vite", ".angular", ".expo", ".docusaurus", ".gradle", ".terraform",
		".dart_tool", ".build", ".stack-work", ".nyc_output", ".coverage", ".ipynb_checkpoints", ".hypothesis", ".DS_Store",
		"Thumbs.db", "CMakeFiles", "DerivedData", "Pods", "elm-stuff", "zig-out", "htmlcov":
		return true
	}
	switch filepath.Ext(name) {
	case ".o", ".a", ".so", ".dylib", ".dll", ".exe", ".obj", ".class", ".jar", ".pyc", ".pyo", ".beam", ".hi", ".egg-info",
		".whl", ".tsbuildinfo", ".map", ".log", ".tmp", ".temp", ".bak", ".orig", ".rej", ".swp", ".swo", ".pid", ".out", ".aux",
		".prof", ".gcda", ".gcno", ".test", ".cache":
		return true
	}
	isEditorBackup := len(name) > 1 && strings.HasSuffix(name, "~")
	isCache := strings.HasPrefix(name, ".") && strings.HasSuffix(name, "cache")
	return isEditorBackup || isCache
}

// isBuildFolder knows the folders that a build or an installer fills. People keep their
// own files in the others that isDisposable knows, such as tmp and output.
func isBuildFolder(name string) bool {
	return matchWord("build|build-*|build_*|*-build|_build|cmake-build-*|dist|dist-*|target|obj|bin|vendor|deps|venv|"+
		"_site|cache|*-cache|*_cache|coverage|test-results|playwright-report|storybook-static", strings.ToLower(name))
}

// isDisposable also knows the names that usually hold output, alone or as the
// first or last word, as in cmake-build-debug and test_output.
func isDisposable(name string) bool {
	if isGenerated(name) {
		return true
	}
	switch name {
	case "bin", "obj", "target", "vendor", "deps", "env", "log", "logs", "_site", "test-results", "playwright-report", "storybook-static":
		return true
	}
	if isSourceFile(name) {
		return false
	}
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return r < 'a' || r > 'z' })
	for i, word := range words {
		switch word {
		case "build", "dist", "out", "output", "cache", "tmp", "temp", "scratch", "coverage", "venv", "generated", "artifacts":
			if i == 0 || i == len(words)-1 || words[0] == "cmake" {
				return true
			}
		}
	}
	return false
}

func isSourceFolder(name string) bool {
	switch name {
	case "src", "source", "lib", "app", "cmd", "internal", "pkg", "include", "docs", "test", "tests", "migrations":
		return true
	}
	return false
}

func isSourceFile(name string) bool {
	switch filepath.Ext(name) {
	case ".go", ".rs", ".c", ".h", ".cc", ".cpp", ".hpp", ".cs", ".java", ".kt", ".swift", ".py", ".rb", ".php", ".js", ".jsx",
		".ts", ".tsx", ".vue", ".svelte", ".sh", ".sql", ".md", ".css", ".html", ".ipynb", ".tex":
		return true
	}
	return false
}
