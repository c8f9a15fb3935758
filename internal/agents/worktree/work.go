package worktree

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/secret"
	"github.com/deskrig/deskrig/internal/services/projectfile"
)

// installed is what is never work, even where no .gitignore says so.
var installed = []string{"--exclude=node_modules/", "--exclude=.venv/", "--exclude=__pycache__/"}

// Work is what a worktree holds beyond the branch that it came from.
type Work struct {
	Base string `json:"base,omitempty"`

	// Commits counts those whose changes Base lacks, so none after a squash or rebase.
	Commits int `json:"commits"`

	// Uncommitted are the changed and new files. A folder is a repository of its own.
	Uncommitted []string `json:"-"`
	Changed     int      `json:"changed"`

	baseHead string
}

// IsMerged reports whether nothing would be lost with the worktree.
func (w Work) IsMerged() bool { return w.Commits == 0 && w.Changed == 0 }

// WorkIn looks at a worktree. For the main one it gives only what is uncommitted.
func (r *Repository) WorkIn(ctx context.Context, w Worktree) (work Work, err error) {
	if !w.Missing {
		work.Uncommitted, err = r.uncommitted(ctx, w)
		work.Changed = len(work.Uncommitted)
	}
	if err != nil || w.Main {
		return work, err
	}
	var start string
	work.Base, work.baseHead, start = r.originOf(ctx, w)
	if w.head == start || w.head == work.baseHead {
		return work, nil
	}
	count, err := r.git.run(ctx, "rev-list", "--count", w.head, "--not", cmp.Or(work.baseHead, start, "--remotes"))
	work.Commits, _ = strconv.Atoi(count)
	if work.Commits > 0 && work.baseHead != "" {
		merged, _, mergeErr := r.git.mergeTrees(ctx, work.baseHead, w.head)
		if tree, _ := r.git.run(ctx, "rev-parse", work.baseHead+"^{tree}"); mergeErr == nil && merged == tree {
			work.Commits = 0
		}
	}
	return work, err
}

// originOf returns the branch that a worktree came from with its latest commit, and the
// commit at which the worktree's own branch was made. For one that Deskrig did not make,
// git's reflog may tell; the main checkout's branch is the last resort.
func (r *Repository) originOf(ctx context.Context, w Worktree) (base, baseHead, start string) {
	known := w.record()
	candidates := []string{known.Base}
	start = known.Start
	if known.Base == "" && w.Branch != "" {
		log, _ := r.git.run(ctx, "reflog", "show", "--format=%H %gs", "refs/heads/"+w.Branch, "--")
		if id, from, found := strings.Cut(log[strings.LastIndexByte(log, '\n')+1:], " branch: Created from "); found {
			start = id
			candidates = branchesFor(from)
		}
	}
	mainBranch, _ := r.git.in(r.Home).run(ctx, "symbolic-ref", "--quiet", "HEAD")
	for _, name := range append(candidates, strings.TrimPrefix(mainBranch, "refs/heads/")) {
		if name == "" || name == w.Branch {
			continue
		}
		if head := r.git.commit(ctx, "refs/heads/"+name); head != "" {
			return name, head, start
		}
	}
	return "", r.git.in(r.Home).commit(ctx, "HEAD"), start
}

// branchesFor returns the local branches that a ref such as origin/main may stand for.
func branchesFor(ref string) []string {
	ref = strings.TrimPrefix(strings.TrimPrefix(ref, "refs/heads/"), "refs/remotes/")
	if local, isRemote := strings.CutPrefix(ref, "origin/"); isRemote {
		return []string{ref, local}
	}
	return []string{ref}
}

func (r *Repository) uncommitted(ctx context.Context, w Worktree) ([]string, error) {
	entries, err := r.git.in(w.Path).list(ctx, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=no",
		"--ignore-submodules=none")
	if err != nil {
		return nil, err
	}
	paths, err := r.untracked(ctx, w)
	for _, entry := range entries {
		paths = append(paths, entry[len("XY "):])
	}
	slices.Sort(paths)
	return slices.Compact(paths), err
}

func (r *Repository) untracked(ctx context.Context, w Worktree) ([]string, error) {
	paths, err := r.git.in(w.Path).list(ctx, append([]string{"ls-files", "-z", "--others", "--exclude-standard"}, installed...)...)
	copied := w.record().Copied
	return slices.DeleteFunc(paths, func(path string) bool {
		// A .env that the main checkout keeps out of git stays out, also once it is edited.
		return copied[path] != "" && (secret.IsFile(path) || copied[path] == digestOf(filepath.Join(w.Path, path)))
	}), err
}

// digestOf is for a small file, or a link to one.
func digestOf(path string) string {
	return fmt.Sprintf("%x", sha256.Sum256(new(projectfile.Reader).ForProgram(filepath.Split(path))))
}

// snapshot returns the tree of a worktree's files as they are, and changes none of them.
func (r *Repository) snapshot(ctx context.Context, w Worktree) (tree string, err error) {
	added, err := r.untracked(ctx, w)
	if err != nil {
		return "", err
	}
	g, release, err := r.scratchIndex(w)
	if err != nil {
		return "", err
	}
	defer release()
	if _, err := g.run(ctx, "add", "--update"); err != nil {
		return "", err
	}
	added = slices.DeleteFunc(added, isRepository)
	if _, err := g.reading(added).run(ctx, "update-index", "--add", "--replace", "-z", "--stdin"); err != nil {
		return "", err
	}
	return g.run(ctx, "write-tree")
}

// isRepository knows how ls-files names a repository that lies within a checkout.
func isRepository(path string) bool { return strings.HasSuffix(path, "/") }

// scratchIndex returns a git that works on a copy of a checkout's index.
func (r *Repository) scratchIndex(w Worktree) (g git, release func(), err error) {
	dir, err := os.OpenRoot(w.gitDir)
	if err != nil {
		return g, nil, err
	}
	defer dir.Close()
	index, err := dir.Open("index")
	if err != nil {
		return g, nil, err
	}
	defer index.Close()
	info, err := index.Stat()
	if err != nil {
		return g, nil, err
	}
	scratch, err := os.CreateTemp(w.gitDir, "deskrig-index-")
	if err != nil {
		return g, nil, err
	}
	release = func() { _ = os.Remove(scratch.Name()) }
	_, err = io.Copy(scratch, index)
	// By the index's own time git knows which files may have changed within the same tick.
	if err := cmp.Or(err, scratch.Close(), os.Chtimes(scratch.Name(), info.ModTime(), info.ModTime())); err != nil {
		release()
		return g, nil, err
	}
	return r.git.in(w.Path).with("GIT_INDEX_FILE", scratch.Name()), release, nil
}

// FileChange is one file of a Diff. Binary files have no counts.
type FileChange struct {
	Path    string `json:"path"`
	From    string `json:"from,omitempty"`
	Added   int    `json:"added"`
	Removed int    `json:"removed"`
	Binary  bool   `json:"binary,omitempty"`

	// Hidden says that the patch leaves it out.
	Hidden bool `json:"hidden,omitempty"`
}

// Diff is a worktree's work, committed or not, since it last met its base.
type Diff struct {
	Base  string       `json:"base,omitempty"`
	Files []FileChange `json:"files"`

	from, to string
}

// DiffOf compares a worktree with its base.
func (r *Repository) DiffOf(ctx context.Context, w Worktree) (diff Diff, err error) {
	if w.Missing {
		return diff, errMissing(w)
	}
	base, baseHead, _ := r.originOf(ctx, w)
	diff.Base = base
	diff.from, err = r.git.run(ctx, "merge-base", baseHead, w.head)
	if err != nil {
		return diff, err
	}
	diff.to, err = r.snapshot(ctx, w)
	if err != nil {
		return diff, err
	}
	fields, err := r.git.list(ctx, "diff-tree", "-r", "-z", "-M", "--numstat", diff.from, diff.to)
	for ; len(fields) > 0; fields = fields[1:] {
		// It is "ADDED\tREMOVED\tPATH", or for a rename the same without a path, and then both.
		counts := append(strings.SplitN(fields[0], "\t", 3), "", "")
		change := FileChange{Path: counts[2], Binary: counts[0] == "-"}
		change.Added, _ = strconv.Atoi(counts[0])
		change.Removed, _ = strconv.Atoi(counts[1])
		if change.Path == "" && len(fields) > 2 {
			change.From, change.Path = fields[1], fields[2]
			fields = fields[2:]
		}
		diff.Files = append(diff.Files, change)
	}
	return diff, err
}

// Patch returns a diff's text, without the files that are marked as hidden. If it is
// over the limit, it ends after the last file that fits. With binary, it has such files' content.
func (r *Repository) Patch(ctx context.Context, diff Diff, limit int, binary bool) (patch string, truncated bool, err error) {
	format := "--patch"
	if binary {
		format = "--binary"
	}
	args := []string{"-c", "core.quotePath=false", "diff-tree", "-r", "-M", format, diff.from, diff.to, "--"}
	for _, change := range diff.Files {
		if change.Hidden {
			args = append(args, ":(exclude,literal)"+change.Path, ":(exclude,literal)"+cmp.Or(change.From, change.Path))
		}
	}
	g := r.git
	g.limit = limit + len(nextFile) + 1
	patch, err = g.run(ctx, args...)
	if patch == "" {
		return "", false, err
	}
	if len(patch) >= limit {
		return patch[:strings.LastIndex(patch[:min(len(patch), limit+len(nextFile)-1)], nextFile)+1], true, nil
	}
	return patch + "\n", false, err
}

const nextFile = "\ndiff --git "

func errMissing(w Worktree) error {
	return fault.New(fault.NotFound,
		"The folder of %s, %s, is gone. If it was moved, run git worktree repair there; else remove the worktree.", w.Name, w.Path)
}

// some lists the first of many paths in a message.
func some(paths []string) string {
	const most = 20
	if len(paths) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(paths[:most], ", "), len(paths)-most)
	}
	return strings.Join(paths, ", ")
}
