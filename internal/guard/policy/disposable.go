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
func (at *places) holdsWork(t command.Touch) bool {
	full := filepath.Join(t.Path, t.Match)
	root := at.rootOf(full)
	switch {
	case root == "":
		return full == "/tmp" // the rest of the system's temp folder is scratch
	case root == at.temp && t.Match != "" && t.Path == at.temp:
		return strings.Trim(t.Match, "*/.") == ""
	case root == at.temp && !at.besideWork(full):
		return false
	}
	names := strings.Split(filepath.ToSlash(strings.TrimPrefix(full[len(root):], separator)), "/")
	inSource := false
	for _, name := range names {
		// A package named build or cache is source all the same.
		if generated(name) || disposable(name) && !inSource {
			return false
		}
		if name == ".git" {
			return !strings.HasSuffix(full, ".lock")
		}
		inSource = inSource || isSourceFolder(name)
	}
	last := names[len(names)-1]
	switch {
	case t.Match != "":
		// What a pattern matches now is judged entry by entry.
		return t.Vague || last == "*" || last == "*.*" || strings.HasPrefix(last, "*") && isSourceFile(last)
	case t.Access == command.Remove:
		return irreplaceable(last) && hasContent(t.Path)
	case t.Access == command.Blank:
		return true
	}
	info, err := os.Lstat(t.Path)
	if err != nil {
		return isSourceFolder(last)
	}
	return info.IsDir() && !isEmpty(t.Path) && !marksItselfGenerated(t.Path) || last == ""
}

// replacesWork knows the overwrites that are seldom meant. Giving a file new
// text is everyday work.
func (at *places) replacesWork(t command.Touch) bool {
	name := filepath.Base(t.Path)
	var unmeant bool
	switch stem, _, _ := strings.Cut(strings.TrimPrefix(name, "."), "."); {
	case t.Access == command.Emit:
		unmeant = isSourceFile(name) && filepath.Ext(name) != ".js" && filepath.Ext(name) != ".html" // compilers make those too
	case t.Access != command.Replace:
	case t.Program == "ln":
		unmeant = !t.Link
	case t.From != "" && (!exists(t.From) || at.isBackup(t.From) || disposable(filepath.Base(t.From))):
		// A new version that was made on the side is put in its place.
	case t.Program == "mv":
		unmeant = irreplaceable(name) || t.From != "" && (!strings.Contains(filepath.Base(t.From), stem) || filepath.Base(t.From) == name)
	default:
		unmeant = irreplaceable(name)
	}
	return unmeant && hasContent(t.Path) && at.holdsWork(command.Touch{Path: t.Path, Access: command.Blank})
}

// irreplaceable knows the files that are kept out of git, and that no build makes.
func irreplaceable(name string) bool {
	return fitsWord(".env|.env.local|.env.*.local|.env.prod*|*.tfstate|*.db|*.sqlite|*.sqlite3", name) && !fitsWord("*.example|*.sample|*.template|*test*", name)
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

func marksItselfGenerated(dir string) bool {
	return slices.ContainsFunc([]string{"CACHEDIR.TAG", "pyvenv.cfg", "CMakeCache.txt"}, func(name string) bool { return exists(filepath.Join(dir, name)) })
}

// generated knows the names, and patterns of names, that only tools make.
func generated(name string) bool {
	switch name {
	case "node_modules", "bower_components", "__pycache__", "__snapshots__", ".venv", ".tox", ".nox", ".eggs", ".next", ".nuxt", ".output", ".svelte-kit", ".astro",
		".turbo", ".vite", ".angular", ".expo", ".docusaurus", ".gradle", ".terraform", ".dart_tool", ".build", ".stack-work", ".nyc_output", ".coverage",
		".ipynb_checkpoints", ".hypothesis", ".DS_Store", "Thumbs.db", "CMakeFiles", "DerivedData", "Pods", "elm-stuff", "zig-out", "htmlcov":
		return true
	}
	switch filepath.Ext(name) {
	case ".o", ".a", ".so", ".dylib", ".dll", ".exe", ".obj", ".class", ".jar", ".pyc", ".pyo", ".beam", ".hi", ".egg-info", ".whl", ".tsbuildinfo", ".map",
		".log", ".tmp", ".temp", ".bak", ".orig", ".rej", ".swp", ".swo", ".pid", ".out", ".aux", ".prof", ".gcda", ".gcno", ".test", ".cache":
		return true
	}
	return strings.HasSuffix(name, "~") && len(name) > 1 || strings.HasPrefix(name, ".") && strings.HasSuffix(name, "cache")
}

// disposable also knows the names that usually hold output, alone or as the
// first or last word, as in cmake-build-debug and test_output.
func disposable(name string) bool {
	if generated(name) {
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
	case ".go", ".rs", ".c", ".h", ".cc", ".cpp", ".hpp", ".cs", ".java", ".kt", ".swift", ".py", ".rb", ".php", ".js", ".jsx", ".ts", ".tsx", ".vue", ".svelte",
		".sh", ".sql", ".md", ".css", ".html", ".ipynb", ".tex":
		return true
	}
	return false
}
