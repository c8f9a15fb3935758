// Package worktree makes git worktrees that are ready to run, brings their work back
// and removes them. `git worktree list` is the only registry, so those that git or an
// agent made count too. It knows nothing of tools, policy or history.
package worktree

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/gitdir"
	"github.com/deskrig/deskrig/internal/base/lock"
	"github.com/deskrig/deskrig/internal/base/realpath"
	"github.com/deskrig/deskrig/internal/base/store"
	"github.com/deskrig/deskrig/internal/services/proc"
	"github.com/deskrig/deskrig/internal/services/workflow"
)

// Registry is the work under way on all repositories.
type Registry struct {
	ctx    context.Context
	runner *workflow.Runner
	work   sync.WaitGroup

	mu sync.Mutex

	// locks let one change at a time be made to each repository's list and branches.
	locks map[string]*lock.Mutex

	// jobs are by the folder that they make.
	jobs map[string]*Job
}

// NewRegistry returns a registry that works until ctx ends.
func NewRegistry(ctx context.Context, runner *workflow.Runner) *Registry {
	return &Registry{ctx: ctx, runner: runner, locks: map[string]*lock.Mutex{}, jobs: map[string]*Job{}}
}

// Wait returns when all work has ended, which it soon does once ctx has.
func (r *Registry) Wait() { r.work.Wait() }

// Busy reports whether a worktree is being made.
func (r *Registry) Busy() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, job := range r.jobs {
		if !job.isDone() {
			return true
		}
	}
	return false
}

// Repository is a git repository, as one caller sees it from one of its checkouts.
type Repository struct {
	// Home is the main checkout, or the bare repository.
	Home string

	registry *Registry
	owner    proc.Owner
	git      git
	changing *lock.Mutex
}

// Open returns the repository of an owner's project.
func (r *Registry) Open(owner proc.Owner) (*Repository, error) {
	if _, isCheckout := gitdir.At(owner.Project); !isCheckout {
		return nil, fault.New(fault.NotFound, "%s is not in a git repository. Run git init there, and make a first commit.", owner.Project)
	}
	home := gitdir.Home(owner.Project)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.locks[home] == nil {
		r.locks[home] = &lock.Mutex{}
	}
	g := newGit(owner.Env, owner.Confine).in(owner.Project)
	return &Repository{Home: home, registry: r, owner: owner, git: g, changing: r.locks[home]}, nil
}

// Worktree is one checkout of a repository.
type Worktree struct {
	Name   string `json:"name"`
	Path   string `json:"path"`
	Branch string `json:"branch,omitempty"`
	Main   bool   `json:"main,omitempty"`
	Locked bool   `json:"locked,omitempty"`

	// Missing says that git lists it, but its folder is gone or is not this repository's.
	Missing bool `json:"missing,omitempty"`

	head string

	// gitDir is where git keeps its index.
	gitDir string
}

// List returns the checkouts, the main one first.
func (r *Repository) List(ctx context.Context) ([]Worktree, error) {
	output, err := r.git.run(ctx, "worktree", "list", "--porcelain")
	if err != nil {
		return nil, err
	}
	var all []Worktree
	for i, block := range strings.Split(output, "\n\n") {
		w := Worktree{Main: i == 0}
		for line := range strings.Lines(block) {
			switch key, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " "); key {
			case "worktree":
				w.Path, _ = realpath.Resolve(filepath.FromSlash(value))
			case "HEAD":
				w.head = value
			case "branch":
				w.Branch = strings.TrimPrefix(value, "refs/heads/")
			case "locked":
				w.Locked = true
			}
		}
		if w.head == "" { // a bare repository
			continue
		}
		repo, isOurs := gitdir.Linked(w.Path)
		if w.Main {
			w.Path = r.Home
			repo, isOurs = gitdir.At(r.Home)
		}
		w.gitDir = repo.Dir
		w.Missing = !isOurs || gitdir.Home(w.Path) != r.Home
		all = append(all, w)
	}
	for i := range all {
		all[i].Name = nameOf(all[i], all)
	}
	return all, nil
}

// nameOf is the folder's name. Codex gives each the repository's, in a folder of its own.
func nameOf(w Worktree, all []Worktree) string {
	name := filepath.Base(w.Path)
	isShared := slices.ContainsFunc(all, func(other Worktree) bool { return other.Path != w.Path && filepath.Base(other.Path) == name })
	if isShared && !w.Main {
		return filepath.Base(filepath.Dir(w.Path)) + "/" + name
	}
	return name
}

// Find returns the linked worktree that has this name, or else this branch or path.
func (r *Repository) Find(ctx context.Context, name string) (Worktree, error) {
	all, err := r.List(ctx)
	if err != nil {
		return Worktree{}, err
	}
	w, found := pick(all, name)
	switch {
	case found && w.Main:
		return w, fault.New(fault.InvalidArgument, "%s is the main checkout. Name another; see deskrig worktree list.", name)
	case found:
		return w, nil
	}
	var names []string
	for _, w := range all {
		if !w.Main {
			names = append(names, w.Name)
		}
	}
	if len(names) == 0 {
		return w, fault.New(fault.NotFound, "%s has no worktrees. Make one with deskrig worktree add.", r.Home)
	}
	return w, fault.New(fault.NotFound, "%s has no worktree %.80q. %s", r.Home, name, fault.Suggest(name, names))
}

func pick(all []Worktree, name string) (Worktree, bool) {
	path := ""
	if filepath.IsAbs(name) {
		path, _ = realpath.Resolve(name)
	}
	for _, matches := range []func(Worktree) bool{
		func(w Worktree) bool { return w.Name == name },
		func(w Worktree) bool { return w.Path == path || (w.Branch == name && name != "") },
		func(w Worktree) bool {
			return filepath.Base(w.Path) == name && strings.HasSuffix(filepath.Dir(w.Path), gitdir.WorktreesSuffix)
		},
	} {
		if at := slices.IndexFunc(all, matches); at >= 0 {
			return all[at], true
		}
	}
	return Worktree{}, false
}

// record is what Deskrig knows of a worktree beyond git. It lies in git's own folder for
// the worktree, and so goes with it.
type record struct {
	// Base is the branch that it came from.
	Base string `json:"base,omitempty"`

	// Branch was made for the worktree, at the commit Start. Both are empty if it took
	// a branch that was there.
	Branch string `json:"branch,omitempty"`
	Start  string `json:"start,omitempty"`

	// Prepared says that its set-up has run to the end.
	Prepared bool `json:"prepared,omitempty"`

	// Copied has the digest of each file that was copied in although git does not ignore
	// it. While it is unchanged, it is not the worktree's work.
	Copied map[string]string `json:"copied,omitempty"`
}

func (w Worktree) recordFile() store.Value[record] {
	return store.Value[record]{Path: filepath.Join(w.gitDir, "deskrig.json"), Version: 1, NoSync: true}
}

// record is empty for a worktree that Deskrig did not make.
func (w Worktree) record() (known record) {
	if !w.Missing {
		known, _ = w.recordFile().Read()
	}
	return known
}
