package worktree

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/realpath"
)

// Removed tells where the work of a removed worktree is, if it had any.
type Removed struct {
	Path string `json:"path"`

	// Branch is its branch, if that is left.
	Branch string `json:"branch,omitempty"`

	// Kept is a ref whose commit has all that was not merged.
	Kept string `json:"kept,omitempty"`
}

// CheckRemovable returns a worktree's work, or why it must stay.
func (r *Repository) CheckRemovable(ctx context.Context, w Worktree, force bool) (Work, error) {
	if job := r.registry.jobFor(w.Path); job != nil && !job.isDone() {
		return Work{}, fault.New(fault.Busy, "%s is still being set up. Wait for that, or interrupt it.", w.Name)
	}
	all, err := r.List(ctx)
	if err != nil {
		return Work{}, err
	}
	for _, other := range all {
		if other.Path != w.Path && realpath.Within(w.Path, other.Path) && !other.Missing {
			return Work{}, fault.New(fault.Conflict, "The worktree %s lies within %s. Remove that first.", other.Name, w.Name)
		}
	}
	if w.Locked && !force {
		return Work{}, fault.New(fault.Conflict, "%s is locked, perhaps by an agent that works there. To remove it anyway, use --force.",
			w.Name)
	}
	work, err := r.WorkIn(ctx, w)
	if err != nil {
		return work, err
	}
	if !w.Missing {
		if nested, err := r.nestedWork(ctx, w); err != nil || len(nested) > 0 {
			return work, cmp.Or[error](err, fault.New(fault.Conflict,
				"%s has work in repositories within it, which could not be kept: %s. Commit and push it, or delete it.", w.Name,
				some(nested)))
		}
	}
	if force || work.IsMerged() {
		return work, nil
	}
	var held []string
	if work.Commits > 0 {
		held = append(held, fmt.Sprintf("commits that %s lacks (%d)", cmp.Or(work.Base, "the main checkout"), work.Commits))
	}
	if work.Changed > 0 {
		held = append(held, "uncommitted changes to "+some(work.Uncommitted))
	}
	return work, fault.New(fault.Conflict,
		"%s has %s. Bring that in with deskrig worktree merge %[1]s, or use --force, which keeps a copy.", w.Name,
		strings.Join(held, ", and ")).
		With("files", work.Uncommitted).With("commits", work.Commits)
}

// Remove deletes a worktree, in which nothing may run. Work that is not merged is first
// committed under a ref of its own. erase must keep a copy of what is at or below the
// paths that it is given, and then call Erase.
func (r *Repository) Remove(ctx context.Context, name string, force bool, erase func(keep []string) error) (removed Removed, err error) {
	if err := r.changing.Lock(ctx); err != nil {
		return removed, err
	}
	defer r.changing.Unlock()
	w, err := r.Find(ctx, name)
	if err != nil {
		return removed, err
	}
	work, err := r.CheckRemovable(ctx, w, force)
	if err != nil {
		return removed, err
	}
	removed.Path, removed.Branch = w.Path, w.Branch
	if !work.IsMerged() {
		removed.Kept, err = r.keep(ctx, w, work)
		if err != nil {
			return removed, err
		}
	}
	deletesBranch := work.Commits == 0 && w.Branch != "" && w.Branch == w.record().Branch
	if !w.Missing {
		keep := []string{w.Path}
		if work.IsMerged() {
			keep, err = r.onlyHere(ctx, w)
		}
		if err := cmp.Or(err, r.keepSubmoduleCommits(ctx, w)); err != nil {
			return removed, err
		}
		if err := erase(keep); err != nil {
			return removed, err
		}
	}
	if deletesBranch {
		removed.Branch = ""
	}
	return removed, r.unregister(context.WithoutCancel(ctx), w, deletesBranch)
}

func (r *Repository) keep(ctx context.Context, w Worktree, work Work) (ref string, err error) {
	commit := w.head
	if work.Changed > 0 {
		tree, err := r.snapshot(ctx, w)
		if err != nil {
			return "", err
		}
		commit, err = r.git.scratchCommit(ctx, tree, w.head, "Uncommitted work of the worktree "+w.Name)
		if err != nil {
			return "", err
		}
	}
	const shortID = 10
	ref = "refs/deskrig/removed/" + commit[:shortID]
	_, err = r.git.run(ctx, "update-ref", ref, commit)
	return ref, err
}

// unregister has git forget a worktree whose folder is gone.
func (r *Repository) unregister(ctx context.Context, w Worktree, deleteBranch bool) error {
	g := r.git.in(r.Home) // the caller may have been in the worktree
	_, err := g.run(ctx, "worktree", "remove", "--force", "--force", w.Path)
	if err == nil && deleteBranch {
		_, err = g.run(ctx, "branch", "--delete", "--force", "--", w.Branch)
	}
	r.dropEmptyFolder(w.Path)
	return err
}

func (r *Repository) dropEmptyFolder(path string) {
	if parent := filepath.Dir(path); parent == r.defaultFolder() {
		_ = os.Remove(parent)
	}
}

// Erase deletes a checkout's folder. Its .git goes last, so that one which cannot be
// emptied is still a worktree.
func Erase(path string) error {
	entries, err := os.ReadDir(path)
	for _, entry := range entries {
		inner := filepath.Join(path, entry.Name())
		if entry.Name() == ".git" || os.RemoveAll(inner) == nil {
			continue
		}
		// Some tools, such as Go, leave folders that nobody may write to.
		_ = filepath.WalkDir(inner, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() {
				_ = os.Chmod(path, 0o700)
			}
			return nil
		})
		err = cmp.Or(err, os.RemoveAll(inner))
	}
	if err != nil {
		return err
	}
	return os.RemoveAll(path)
}
