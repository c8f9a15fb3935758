package search

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/deskrig/deskrig/internal/base/charset"
	"github.com/deskrig/deskrig/internal/base/nofollow"
	"github.com/deskrig/deskrig/internal/base/realpath"
	"github.com/deskrig/deskrig/internal/base/spawn"
)

const maxIgnoreFile = 1 << 20

// ignores is the rules of one file, above those that it overrides. Nil ignores
// nothing.
type ignores struct {
	// skip is the length of the path that the rules are relative to.
	skip  int
	rules []rule
	outer *ignores
}

// covers reports whether an entry is ignored: the last matching line of the
// nearest file decides.
func (ig *ignores) covers(path, name string, isDir bool) bool {
	for ; ig != nil; ig = ig.outer {
		relative := filepath.ToSlash(path[ig.skip:])
		for i := len(ig.rules) - 1; i >= 0; i-- {
			if r := &ig.rules[i]; (isDir || !r.dirOnly) && r.matches(relative, name) {
				return !r.negated
			}
		}
	}
	return false
}

// entering returns the rules inside a folder. A repository starts afresh.
func (ig *ignores) entering(dir string, has func(name string) bool, global func() string) *ignores {
	if has(".git") {
		ig = (*ignores)(nil).with(dir, global()).with(dir, excludeFile(dir))
	}
	for _, name := range [...]string{".gitignore", ".ignore"} {
		if has(name) {
			ig = ig.with(dir, filepath.Join(dir, name))
		}
	}
	return ig
}

// ignoresAbove returns the rules that reach a folder from its repository.
func ignoresAbove(dir string, global func() string) *ignores {
	var parents []string
	for !exists(dir, ".git") {
		parent := filepath.Dir(dir)
		if parent == dir {
			return nil
		}
		parents, dir = append(parents, parent), parent
	}
	var ig *ignores
	for _, parent := range slices.Backward(parents) {
		ig = ig.entering(parent, func(name string) bool { return exists(parent, name) }, global)
	}
	return ig
}

// excludeFile finds a repository's own rules. In a submodule or a linked work
// tree, .git is a file that names the real folder.
func excludeFile(repository string) string {
	git := filepath.Join(repository, ".git")
	follow := func(from, to string) string {
		if to = strings.TrimSpace(to); filepath.IsAbs(to) {
			return to
		}
		return filepath.Join(from, to)
	}
	if linked, ok := strings.CutPrefix(readSmall(git), "gitdir:"); ok {
		git = follow(repository, linked)
		git = follow(git, readSmall(filepath.Join(git, "commondir")))
	}
	return filepath.Join(git, "info", "exclude")
}

// userIgnoreFile finds the rules that apply to all of a user's repositories:
// core.excludesFile, or else git's default.
func userIgnoreFile(env spawn.Env) string {
	settings := filepath.Join(cmp.Or(env.Get("XDG_CONFIG_HOME"), filepath.Join(env.Home(), ".config")), "git")
	file := filepath.Join(settings, "ignore")
	for line := range strings.Lines(readSmall(filepath.Join(settings, "config")) + "\n" + readSmall(filepath.Join(env.Home(), ".gitconfig"))) {
		if key, value, _ := strings.Cut(line, "="); strings.EqualFold(strings.TrimSpace(key), "excludesFile") {
			if _, quoted, ok := strings.Cut(value, `"`); ok {
				file, _, _ = strings.Cut(quoted, `"`)
			} else {
				file = strings.TrimSpace(value[:strings.IndexAny(value+"#", "#;")])
			}
		}
	}
	if rest, ok := strings.CutPrefix(file, "~/"); ok {
		return filepath.Join(env.Home(), rest)
	}
	return file
}

func (ig *ignores) with(dir, file string) *ignores {
	rules := parseIgnore(readSmall(file))
	if len(rules) == 0 {
		return ig
	}
	return &ignores{skip: len(join(dir, "")), rules: rules, outer: ig}
}

// parseIgnore follows gitignore(5).
func parseIgnore(text string) []rule {
	var rules []rule
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, "\r\n")
		if trimmed := strings.TrimRight(line, " "); strings.HasSuffix(trimmed, `\`) && trimmed != line {
			line = trimmed + " "
		} else {
			line = trimmed
		}
		if strings.HasPrefix(line, "#") {
			continue
		}
		var r rule
		line, r.negated = strings.CutPrefix(line, "!")
		line, r.dirOnly = strings.CutSuffix(line, "/")
		r.anchored = strings.Contains(line, "/")
		r.pattern = asGlob(strings.TrimPrefix(line, "/"))
		if r.pattern != "" && doublestar.ValidatePattern(r.pattern) {
			r.prepare()
			rules = append(rules, r)
		}
	}
	return rules
}

// asGlob bridges where git and doublestar differ. To git, braces are plain,
// brackets may hold named classes, and "a/**" does not match "a" itself.
func asGlob(pattern string) string {
	if strings.ContainsAny(pattern, "{}:") {
		pattern = strings.NewReplacer(`\\`, `\\`, `\{`, `\{`, `\}`, `\}`, "{", `\{`, "}", `\}`,
			"[:digit:]", "0-9", "[:lower:]", "a-z", "[:upper:]", "A-Z", "[:alpha:]", "a-zA-Z",
			"[:alnum:]", "a-zA-Z0-9", "[:xdigit:]", "a-fA-F0-9", "[:space:]", " \t").Replace(pattern)
	}
	if strings.HasSuffix(pattern, "/**") {
		pattern += "/*"
	}
	return pattern
}

// readSmall returns a settings file's text, or nothing.
func readSmall(path string) string {
	path, err := realpath.Resolve(path)
	if err != nil {
		return ""
	}
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := nofollow.Reader(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	data, _ := io.ReadAll(io.LimitReader(file, maxIgnoreFile))
	return charset.Text(data)
}

func exists(dir, name string) bool {
	_, err := os.Lstat(filepath.Join(dir, name))
	return err == nil
}
