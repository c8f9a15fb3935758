package worktree

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/gitdir"
	"github.com/deskrig/deskrig/internal/base/realpath"
	"github.com/deskrig/deskrig/internal/services/deps"
	"github.com/deskrig/deskrig/internal/services/workflow"
)

const maxName = 100

func (r *Repository) defaultFolder() string { return gitdir.WorktreesOf(r.Home) }

// Addition is a worktree that is yet to be made, or made ready.
type Addition struct {
	// Path is its folder. Elsewhere says that the project's file has chosen the place.
	Path      string
	Elsewhere bool

	// Preview has the commands of its set-up, as they would run in the caller's checkout.
	Preview *workflow.Plan

	repository *Repository
	caller     workflow.Caller
	name, from string
	exists     bool
	madeBranch bool
	file       *workflow.File

	// ignored are the caller's checkout's such files and folders. installDirs, relative
	// to it, may have dependencies.
	ignored, installDirs []string
}

// PlanAdd works out how to make a worktree, and changes nothing. One that has this name
// already is only given what it lacks.
func (r *Repository) PlanAdd(ctx context.Context, c workflow.Caller, name, from string) (*Addition, error) {
	a := &Addition{repository: r, caller: c, name: name, from: from}
	var err error
	a.file, err = workflow.TopFile(a.finder(c.Project))
	if err != nil {
		return nil, err
	}
	if err := a.locate(ctx); err != nil {
		return nil, err
	}
	a.ignored, err = r.git.list(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	if err != nil {
		return nil, err
	}
	a.installDirs = a.findInstallDirs()
	preview := workflow.ForInstalls(c.Project, a.installsIn(c.Project))
	if a.file.Worktree.Setup != nil {
		preview = a.file.ForSetUp(c.Project)
	}
	a.Preview, err = r.registry.runner.Plan(ctx, c, preview, workflow.SetUp)
	return a, err
}

func (a *Addition) finder(top string) deps.Finder {
	return deps.Finder{Files: a.caller.Files, Top: top, Env: a.caller.Env}
}

func (a *Addition) locate(ctx context.Context) error {
	r := a.repository
	if err := r.changing.Lock(ctx); err != nil { // git cannot list a worktree that is half made
		return err
	}
	all, err := r.List(ctx)
	r.changing.Unlock()
	if err != nil {
		return err
	}
	w, found := pick(all, a.name)
	switch {
	case found && w.Main && w.Branch == a.name:
		return fault.New(fault.AlreadyExists, "The branch %s is checked out in %s. Choose another name, with --from %[1]s.", a.name, w.Path)
	case found && w.Missing:
		return errMissing(w)
	case found && !w.Main:
		a.Path, a.exists = w.Path, true
		if a.from != "" && r.registry.jobFor(w.Path) == nil {
			return fault.New(fault.AlreadyExists, "The worktree %s exists, in %s. Leave out --from, or choose another name.", a.name,
				w.Path)
		}
		return nil
	}
	_, err = r.git.run(ctx, "check-ref-format", "refs/heads/"+a.name)
	if err != nil || strings.HasPrefix(a.name, "-") || a.name == "HEAD" || a.name == "@" || len(a.name) > maxName {
		return fault.New(fault.InvalidArgument, "%.120q cannot name a branch. Use up to %d letters, digits, '-', '_' and '/'.", a.name,
			maxName)
	}
	if err := r.checkLetterCase(ctx, a.name); err != nil {
		return err
	}
	folder := r.defaultFolder()
	if given := a.file.Worktree.Folder; given != "" {
		folder = a.caller.Abs(r.Home, given)
	}
	leaf := strings.ReplaceAll(a.name, "/", "-")
	a.Path, err = realpath.Resolve(folder + string(filepath.Separator) + leaf)
	if err != nil {
		return err
	}
	a.Elsewhere = a.Path != filepath.Join(r.defaultFolder(), leaf)
	return nil
}

// checkLetterCase refuses "Main" beside "main". On Windows and macOS the two would be one
// branch, which git lets two worktrees move.
func (r *Repository) checkLetterCase(ctx context.Context, name string) error {
	output, err := r.git.run(ctx, "for-each-ref", "--format=%(refname:strip=2)", "refs/heads")
	branches := strings.Fields(output)
	at := slices.IndexFunc(branches, func(branch string) bool { return strings.EqualFold(branch, name) })
	if at >= 0 && !slices.Contains(branches, name) {
		return fault.New(fault.AlreadyExists, "The branch %s differs from %s only in letter case. Choose another name.", branches[at], name)
	}
	return err
}

// add makes the worktree ready. If it cannot, it takes back a new one.
func (a *Addition) add(ctx context.Context, job *Job) error {
	r := a.repository
	w, err := a.create(ctx, job.tell)
	if err == nil {
		job.worktree, job.existed = w, a.exists
		job.output, err = a.prepare(ctx, w, job.tell)
	}
	if err == nil || a.exists || w.Path == "" {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	r.registry.runner.Down(ctx, workflow.Teardown{Project: w.Path, Workflow: workflow.Everything, Force: true}, func(string) {})
	r.registry.runner.Forget(w.Path)
	_ = r.changing.Lock(ctx)
	defer r.changing.Unlock()
	if leftover := a.takeBack(ctx, w); leftover != nil {
		return fault.New(fault.From(err).Code, "%w The worktree could not be removed again: %w", err, leftover)
	}
	return fault.New(fault.From(err).Code, "%w The worktree was not made.", err)
}

// create has git check the worktree out. Beside an error it returns one whose Path is
// set, if there is anything to take back.
func (a *Addition) create(ctx context.Context, progress func(string)) (w Worktree, err error) {
	r := a.repository
	if err := r.changing.Lock(ctx); err != nil {
		return w, err
	}
	defer r.changing.Unlock()
	// Another call may have made it since this one was planned.
	if found, err := r.Find(ctx, a.Path); a.exists || (err == nil && !found.Missing) {
		a.exists = true
		return found, err
	}
	args, known, err := a.checkoutArgs(ctx)
	if err != nil {
		return w, err
	}
	perm := r.owner.Env.Umask().Narrow(0o777)
	if err := os.MkdirAll(filepath.Dir(a.Path), perm); err != nil {
		return w, fault.New(fault.From(err).Code,
			"The worktree's folder cannot be made (%w). Name another place as folder under [worktree] in deskrig.toml.", err)
	}
	if err := os.Mkdir(a.Path, perm); errors.Is(err, fs.ErrExist) {
		return w, fault.New(fault.AlreadyExists, "%s exists, and is no worktree of this repository. Move it, or choose another name.",
			a.Path)
	} else if err != nil {
		return w, err
	}
	a.madeBranch = known.Branch != ""
	progress("Checking out " + a.name + " in " + a.Path)
	_, err = r.git.writing(a.Path).run(ctx, args...)
	if err == nil {
		w, err = r.Find(ctx, a.Path)
	}
	if err != nil {
		return Worktree{Path: a.Path, Branch: a.name}, err
	}
	return w, w.recordFile().Write(known)
}

// checkoutArgs takes the branch of that name if there is one, here or on origin, and else
// makes it.
func (a *Addition) checkoutArgs(ctx context.Context) (args []string, known record, err error) {
	g := a.repository.git
	current, _ := g.run(ctx, "symbolic-ref", "--quiet", "HEAD")
	known.Base = strings.TrimPrefix(current, "refs/heads/")
	if g.commit(ctx, "refs/heads/"+a.name) != "" {
		if a.from != "" {
			return nil, known, fault.New(fault.AlreadyExists, "The branch %s exists. Leave out --from to use it, or choose another name.",
				a.name)
		}
		return []string{"worktree", "add", "--quiet", "--", a.Path, a.name}, known, nil
	}
	known.Branch = a.name
	if remote := "refs/remotes/origin/" + a.name; a.from == "" {
		known.Start = g.commit(ctx, remote)
		if known.Start != "" {
			return []string{"worktree", "add", "--quiet", "--track", "-b", a.name, "--", a.Path, remote}, known, nil
		}
	}
	known.Start = g.commit(ctx, cmp.Or(a.from, "HEAD"))
	switch {
	case known.Start == "" && a.from == "":
		return nil, known, fault.New(fault.NotFound, "%s has no commit yet. Make a first one.", g.dir)
	case known.Start == "":
		return nil, known, fault.New(fault.NotFound, "%.80q is no branch, tag or commit here. See git branch --all.", a.from)
	}
	from := branchesFor(a.from)
	if at := slices.IndexFunc(from, func(name string) bool { return name != "" && g.commit(ctx, "refs/heads/"+name) != "" }); at >= 0 {
		known.Base = from[at]
	}
	return []string{"worktree", "add", "--quiet", "-b", a.name, "--", a.Path, known.Start}, known, nil
}

// takeBack removes whatever create has made of a new worktree.
func (a *Addition) takeBack(ctx context.Context, w Worktree) error {
	r := a.repository
	if err := Erase(w.Path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	_, _ = r.git.run(ctx, "worktree", "remove", "--force", "--force", w.Path) // git may not have come to list it
	r.dropEmptyFolder(w.Path)
	if !a.madeBranch || r.git.commit(ctx, "refs/heads/"+a.name) == "" {
		return nil
	}
	_, err := r.git.run(ctx, "branch", "--delete", "--force", "--", a.name)
	return err
}
