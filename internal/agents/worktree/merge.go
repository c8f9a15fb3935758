package worktree

import (
	"cmp"
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/services/projectfile"
)

// Merged tells what a merge did. Without a Commit, there was nothing to do.
type Merged struct {
	Into   string `json:"into"`
	Commit string `json:"commit,omitempty"`
	Files  int    `json:"files"`
}

// Target returns the branch that a worktree's work goes into, and where that is checked
// out. The checkout is nil if it is nowhere.
func (r *Repository) Target(ctx context.Context, w Worktree) (base string, checkout *Worktree, err error) {
	base, _, _ = r.originOf(ctx, w)
	if base == "" {
		return "", nil, fault.New(fault.NotFound, "The branch that %s came from is not known. Check one out in %s.", w.Name, r.Home)
	}
	all, err := r.List(ctx)
	hasBase := func(other Worktree) bool {
		// During a rebase, a checkout is on no branch.
		rebased := new(projectfile.Reader).Text(other.gitDir, filepath.Join("rebase-merge", "head-name"))
		return !other.Missing && (other.Branch == base || strings.TrimSpace(rebased) == "refs/heads/"+base)
	}
	if at := slices.IndexFunc(all, hasBase); at >= 0 {
		checkout = &all[at]
	}
	return base, checkout, err
}

// Merge brings a worktree's work into its base, and commits what was uncommitted. All is
// worked out in git's object store first, so that a conflict changes nothing. No commit
// hook runs. judged is the checkout that Target gave before.
func (r *Repository) Merge(ctx context.Context, name, message string, judged *Worktree) (merged Merged, err error) {
	if err := r.changing.Lock(ctx); err != nil {
		return merged, err
	}
	defer r.changing.Unlock()
	w, err := r.Find(ctx, name)
	if err != nil {
		return merged, err
	}
	base, checkout, err := r.Target(ctx, w)
	if err := cmp.Or(err, r.checkSettled(ctx, &w), r.checkSettled(ctx, checkout)); err != nil {
		return merged, err
	}
	if checkout != nil && (judged == nil || judged.Path != checkout.Path) {
		return merged, fault.New(fault.Busy, "%s has just been checked out in %s. Merge again.", base, checkout.Path)
	}
	merged.Into = base
	before := r.git.commit(ctx, "refs/heads/"+base)
	work, err := r.commitWork(ctx, w, message)
	if err != nil || r.git.isAncestor(ctx, work, before) {
		return merged, err
	}
	after, err := r.mergeCommit(ctx, w, base, before, work)
	if err != nil {
		return merged, err
	}
	changed, err := r.git.list(ctx, "diff-tree", "-r", "-z", "--name-only", before, after)
	if err != nil {
		return merged, err
	}
	// From here on, stopping half-way would be worse than finishing.
	ctx = context.WithoutCancel(ctx)
	if err := r.keepSubmoduleCommits(ctx, w); err != nil {
		return merged, err
	}
	move := move{branch: base, before: before, after: after, changed: changed, why: "deskrig: merge " + w.Name}
	if err := r.moveBranch(ctx, move, checkout); err != nil {
		return merged, err
	}
	merged.Commit, merged.Files = after, len(changed)
	if work != w.head {
		// Its files stay as they are, and are now committed.
		g := r.git.in(w.Path)
		_, err = g.run(ctx, "update-ref", "-m", move.why, "HEAD", work, w.head)
		if err == nil {
			_, err = g.run(ctx, "reset", "--quiet")
		}
	}
	if err != nil {
		err = fault.New(fault.OutcomeUnknown, "The work is in %s, but %s does not show it as committed: %w", base, w.Name, err)
	}
	return merged, err
}

// checkSettled refuses a checkout that git is in the middle of changing. It may be nil.
func (r *Repository) checkSettled(ctx context.Context, w *Worktree) error {
	if w == nil || w.Missing {
		return nil
	}
	underWay := projectfile.First(w.gitDir, "MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply")
	unresolved, err := r.git.in(w.Path).run(ctx, "ls-files", "--unmerged")
	if err == nil && underWay+unresolved != "" {
		err = fault.New(fault.Busy, "%s is in the middle of a merge or rebase. Finish or abort that first; git status says how.", w.Path)
	}
	return err
}

// commitWork returns a commit that has all of a worktree's work. No branch names it yet.
func (r *Repository) commitWork(ctx context.Context, w Worktree, message string) (string, error) {
	if w.Missing {
		return w.head, nil
	}
	if nested, err := r.nestedWork(ctx, w); err != nil || len(nested) > 0 {
		return "", cmp.Or[error](err, fault.New(fault.Conflict,
			"%s has work in repositories within it, which a commit cannot hold: %s. Commit in a submodule; move any other away.",
			w.Name, some(nested)))
	}
	tree, err := r.snapshot(ctx, w)
	if committed, _ := r.git.run(ctx, "rev-parse", w.head+"^{tree}"); err != nil || tree == committed {
		return w.head, err
	}
	return r.newCommit(ctx, tree, cmp.Or(message, "Work from the worktree "+w.Name), w.head)
}

// newCommit makes one as the person, signed if theirs are.
func (r *Repository) newCommit(ctx context.Context, tree, message string, parents ...string) (string, error) {
	args := []string{"commit-tree", "-m", message}
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	if signs, _ := r.git.run(ctx, "config", "--bool", "commit.gpgSign"); signs == "true" {
		args = append(args, "-S")
	}
	return r.git.run(ctx, append(args, tree)...)
}

// mergeCommit returns work itself, if the base has not moved on.
func (r *Repository) mergeCommit(ctx context.Context, w Worktree, base, baseHead, work string) (string, error) {
	if r.git.isAncestor(ctx, baseHead, work) {
		return work, nil
	}
	tree, conflicts, err := r.git.mergeTrees(ctx, baseHead, work)
	if len(conflicts) > 0 {
		return "", fault.New(fault.Conflict,
			"%s and %s have both changed %s. Nothing was changed. In %s, commit, run git merge %[2]s and resolve it; then merge again.",
			w.Name, base, some(conflicts), w.Path).With("files", conflicts)
	}
	if err != nil {
		return "", err
	}
	return r.newCommit(ctx, tree, "Merge the worktree "+w.Name, baseHead, work)
}

// mergeTrees merges two commits without touching any file. Conflicts come with an error.
func (g git) mergeTrees(ctx context.Context, ours, theirs string) (tree string, conflicts []string, err error) {
	const hasConflicts, badUsage = 1, 129
	fields, err := g.list(ctx, "merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", ours, theirs)
	switch {
	case err == nil:
		return fields[0], nil, nil
	case exitCode(err) == hasConflicts && len(fields) > 1:
		for _, name := range fields[1:] {
			// Where a file meets a folder, git names the file PATH~COMMIT.
			conflicts = append(conflicts, strings.TrimSuffix(strings.TrimSuffix(name, "~"+ours), "~"+theirs))
		}
	case exitCode(err) == badUsage:
		err = fault.New(fault.Unavailable, "This merge needs git 2.38 or later. Upgrade git, or use git merge.")
	}
	return "", conflicts, err
}

// move is a branch's step forward.
type move struct {
	branch, before, after, why string

	// changed are the paths that differ between the two commits.
	changed []string
}

// moveBranch takes the branch's checkout along, if it has one. What the person has staged
// there stays staged and what they have not stays unstaged, also within a changed file.
func (r *Repository) moveBranch(ctx context.Context, m move, checkout *Worktree) error {
	setBranch := func(from, to string) error {
		_, err := r.git.run(ctx, "update-ref", "-m", m.why, "refs/heads/"+m.branch, to, from)
		return err
	}
	if checkout == nil {
		return setBranch(m.before, m.after)
	}
	scratch, release, err := r.scratchIndex(*checkout)
	if err != nil {
		return err
	}
	defer release()
	scratch = scratch.writing(checkout.Path)
	staged, err := r.carry(ctx, scratch, m)
	if err != nil {
		return err
	}
	files, err := filesInTheWay(ctx, scratch, m.changed)
	if err != nil {
		return err
	}
	_, err = scratch.reading(files).run(ctx, "update-index", "--add", "--remove", "--replace", "--ignore-skip-worktree-entries", "-z",
		"--stdin")
	if err != nil {
		return err
	}
	unstaged, err := r.carry(ctx, scratch, m)
	if err != nil {
		return err
	}
	if _, err := scratch.run(ctx, "read-tree", "-m", "-u", "--dry-run", unstaged.before, unstaged.after); err != nil {
		return fault.New(fault.Conflict, "Files in %s are in the way. Nothing was changed. %w", checkout.Path, err)
	}
	// The two steps that can simply be taken back come first.
	index := r.git.in(checkout.Path)
	if _, err := index.run(ctx, "read-tree", "-m", "-i", staged.before, staged.after); err != nil {
		return err
	}
	defer func() { _, _ = index.run(ctx, "update-index", "-q", "--refresh") }()
	err = setBranch(m.before, m.after)
	if err == nil {
		err = writeFiles(ctx, scratch, unstaged)
		if err != nil {
			_ = setBranch(m.after, m.before)
		}
	}
	if err != nil {
		_, _ = index.run(ctx, "read-tree", "-m", "-i", staged.after, staged.before)
	}
	return err
}

// filesInTheWay returns the paths of a checkout that a change to these could touch: each
// itself, a file where its folder should be, or the files of a folder where it should be.
// Ignored ones count too, since git would overwrite them without a word.
func filesInTheWay(ctx context.Context, g git, changed []string) (files []string, err error) {
	for _, name := range changed {
		for above := path.Dir(name); above != "."; above = path.Dir(above) {
			if info, err := os.Lstat(filepath.Join(g.dir, above)); err == nil && !info.IsDir() {
				name = above
			}
		}
		found := []string{name}
		if info, err := os.Lstat(filepath.Join(g.dir, name)); err == nil && info.IsDir() {
			found, err = g.list(ctx, "--literal-pathspecs", "ls-files", "-z", "--others", "--", name)
			if err != nil {
				return nil, err
			}
		}
		files = append(files, slices.DeleteFunc(found, isRepository)...)
	}
	return files, nil
}

// carried is a checkout's index or files, as trees, before and after a move.
type carried struct{ before, after string }

// carry merges what g's index has beyond the branch with the move.
func (r *Repository) carry(ctx context.Context, g git, m move) (c carried, err error) {
	c.before, err = g.run(ctx, "write-tree")
	if err != nil {
		return c, err
	}
	if committed, _ := g.run(ctx, "rev-parse", m.before+"^{tree}"); committed == c.before {
		c.after = m.after
		return c, nil
	}
	persons, err := g.scratchCommit(ctx, c.before, m.before, "Uncommitted changes")
	if err != nil {
		return c, err
	}
	var conflicts []string
	c.after, conflicts, err = g.mergeTrees(ctx, persons, m.after)
	if len(conflicts) > 0 {
		err = fault.New(fault.Conflict,
			"The worktree's changes to %s clash with uncommitted ones in %s. Nothing was changed. Commit or stash those, then merge again.",
			some(conflicts), g.dir).With("files", conflicts)
	}
	return c, err
}

// writeFiles puts the files back if it cannot write them all, as on a full disk.
func writeFiles(ctx context.Context, g git, c carried) error {
	_, err := g.run(ctx, "read-tree", "-m", "-u", c.before, c.after)
	if err == nil {
		return nil
	}
	if strings.Contains(err.Error(), "not uptodate") { // git's check before it writes anything
		return fault.New(fault.Busy, "A file in %s was saved during the merge. Nothing was changed. Merge again.", g.dir)
	}
	if putBack(ctx, g, c) != nil {
		return fault.New(fault.OutcomeUnknown,
			"Some files in %s were changed and could not be put back. `git restore --source %s FILE` has each as it was. %w", g.dir,
			c.before, err)
	}
	return fault.New(fault.Unavailable, "The files in %s could not be written, and are as they were. Is the disk full? %w", g.dir, err)
}

// putBack first deletes all that the merge may have written, which makes the room for what
// was there. g's index still describes that.
func putBack(ctx context.Context, g git, c carried) error {
	written, err := g.list(ctx, "diff-tree", "-r", "-z", "--name-only", "--ignore-submodules", "--diff-filter=d", c.before, c.after)
	if err != nil {
		return err
	}
	wanted, err := g.list(ctx, "diff-tree", "-r", "-z", "--name-only", "--ignore-submodules", "--diff-filter=a", c.before, c.after)
	if err != nil {
		return err
	}
	top, err := os.OpenRoot(g.dir)
	if err != nil {
		return err
	}
	defer top.Close()
	for _, name := range written {
		for name != "." && top.Remove(name) == nil { // and the folders that this empties
			name = path.Dir(name)
		}
	}
	_, err = g.reading(wanted).run(ctx, "checkout-index", "--force", "-z", "--stdin")
	return err
}
