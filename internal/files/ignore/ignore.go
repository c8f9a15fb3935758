// Package ignore tells which paths git leaves out of a work tree: those that
// `git ls-files --cached --others --exclude-standard` does not list. It reads git's
// files and runs no git, whose config can start programs. It walks no folders.
package ignore

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/deskrig/deskrig/internal/base/charset"
	"github.com/deskrig/deskrig/internal/base/gitdir"
	"github.com/deskrig/deskrig/internal/base/project"
	"github.com/deskrig/deskrig/internal/base/spawn"
)

// Options say whose rules are wanted.
type Options struct {
	// Env leads to the user's git config.
	Env spawn.Env

	// DotIgnore adds ripgrep's .ignore files, which also hide tracked files.
	DotIgnore bool
}

// Rules are those in force inside one folder, as its files were when it was
// entered. They may be used by several goroutines. Nil ignores nothing.
type Rules struct {
	options *Options
	dir     string

	// repository is nil outside one.
	repository *repository
	nearest    *file

	// onlyTracked is set in an ignored folder, which is entered for its tracked files.
	onlyTracked bool
}

// In returns the rules inside a folder, by its real path: from the top of its
// repository down or, outside one, its own. The folder itself counts as wanted,
// even if a rule above it ignores it.
func In(dir string, options Options) *Rules {
	top := dir
	for !project.IsRepository(top) {
		parent := filepath.Dir(top)
		if parent == top {
			top = dir
			break
		}
		top = parent
	}
	rules := (&Rules{options: &options}).load(top, nil)
	for name := range strings.FieldsFuncSeq(dir[len(top):], isSeparator) {
		rules = rules.load(Join(rules.dir, name), nil)
	}
	return rules
}

// Enter returns the rules inside a folder that is directly in this one. has reports
// whether that folder has an entry, as a walk knows from its listing; nil asks the disk.
func (r *Rules) Enter(dir string, has func(name string) bool) *Rules {
	if r == nil {
		return nil
	}
	outer := *r
	outer.onlyTracked = r.onlyTracked || r.excludedBy(dir, true) != nil
	return outer.load(dir, has)
}

// Ignores reports whether an entry that is directly in the folder is left out.
// A folder with tracked files is not, though all else in it may be.
func (r *Rules) Ignores(path string, isDir bool) bool {
	if r == nil {
		return false
	}
	source := r.excludedBy(path, isDir)
	switch {
	case source == nil && !r.onlyTracked:
		return false
	case r.repository == nil, source != nil && source.hidesTracked:
		return true
	}
	return !r.repository.tracks(path)
}

// Matches reports whether a rule excludes an entry that is directly in the folder,
// tracked or not, and whatever the rules say of the folders above it.
func (r *Rules) Matches(path string, isDir bool) bool { return r.excludedBy(path, isDir) != nil }

// load adds a folder's own files.
func (r *Rules) load(dir string, has func(name string) bool) *Rules {
	inner := *r
	inner.dir = dir
	if has == nil {
		has = existsIn(dir)
	}
	if has(".git") {
		inner.enterRepository()
	}
	if has(".gitignore") {
		// Git follows no link in the work tree.
		inner.add(readFile(Join(dir, ".gitignore"), maxSettings), false)
	}
	if r.options.DotIgnore && has(".ignore") {
		inner.add(readFollowing(Join(dir, ".ignore")), true)
	}
	return &inner
}

// enterRepository starts afresh, unless the folder's .git is no repository.
func (r *Rules) enterRepository() {
	checkout, ok := gitdir.At(r.dir)
	if !ok {
		return
	}
	*r = Rules{options: r.options, dir: r.dir, repository: openRepository(checkout, r.options.Env)}
	r.add(readFollowing(r.repository.excludesFile), false)
	r.add(readFollowing(filepath.Join(checkout.Common, "info", "exclude")), false)
}

func (r *Rules) add(content []byte, hidesTracked bool) {
	if lines := parse(r.foldCase(charset.Text(content))); len(lines) > 0 {
		r.nearest = &file{dirLength: len(Join(r.dir, "")), lines: lines, hidesTracked: hidesTracked, outer: r.nearest}
	}
}

// excludedBy returns the file whose line excludes a path, or nil. The last
// matching line of the nearest file decides.
func (r *Rules) excludedBy(path string, isDir bool) *file {
	for f := r.nearest; f != nil; f = f.outer {
		decides := f.lastMatch(r.foldCase(filepath.ToSlash(path[f.dirLength:])), isDir)
		if decides == nil {
			continue
		}
		if decides.negated {
			return nil
		}
		return f
	}
	return nil
}

// foldCase follows core.ignoreCase, which git sets on Windows and macOS. As in git,
// it is for ASCII letters only.
func (r *Rules) foldCase(text string) string {
	if r.repository == nil || !r.repository.ignoresCase {
		return text
	}
	folded := []byte(text)
	for i, c := range folded {
		if 'A' <= c && c <= 'Z' {
			folded[i] = c - 'A' + 'a'
		}
	}
	return string(folded)
}

// Join is filepath.Join for parts that are clean already.
func Join(dir, name string) string {
	const separator = string(filepath.Separator)
	return strings.TrimSuffix(dir, separator) + separator + name
}

func isSeparator(r rune) bool { return r == filepath.Separator }

func existsIn(dir string) func(name string) bool {
	return func(name string) bool {
		_, err := os.Lstat(Join(dir, name))
		return err == nil
	}
}
