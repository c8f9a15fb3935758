package worktree

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/deskrig/deskrig/internal/base/project"
	"github.com/deskrig/deskrig/internal/services/projectfile"
)

type submodule struct{ name, path string }

func (g git) submodules(ctx context.Context) (all []submodule) {
	if !projectfile.Exists(g.dir, ".gitmodules") {
		return nil
	}
	entries, _ := g.list(ctx, "config", "-z", "--file", ".gitmodules", "--get-regexp", `^submodule\..*\.path$`)
	for _, entry := range entries {
		key, path, _ := strings.Cut(entry, "\n")
		if filepath.IsLocal(path) {
			all = append(all, submodule{strings.TrimSuffix(strings.TrimPrefix(key, "submodule."), ".path"), path})
		}
	}
	return all
}

// checkOutSubmodules clones each from the source checkout's copy, which needs no network
// and has the commits that were never pushed. One that the source has never fetched may
// fail, since the source does without it too.
func checkOutSubmodules(ctx context.Context, g git, source string, progress func(string)) error {
	for _, s := range g.submodules(ctx) {
		inner, local := g.in(filepath.Join(g.dir, s.path)), filepath.Join(source, s.path)
		if project.IsRepository(inner.dir) {
			continue
		}
		progress("Checking out the submodule " + s.path)
		update := []string{"submodule", "update", "--init", "--", s.path}
		isLocal := project.IsRepository(local)
		if isLocal {
			_, _ = g.run(ctx, "submodule", "init", "--", s.path)
			url, _ := g.run(ctx, "config", "submodule."+s.name+".url")
			_, _ = g.run(ctx, append([]string{"-c", "protocol.file.allow=always", "-c", "submodule." + s.name + ".url=" + local},
				update...)...)
			if project.IsRepository(inner.dir) && url != "" {
				_, _ = inner.run(ctx, "config", "remote.origin.url", url)
			}
		}
		// This has nothing left to do, unless the commit has to be fetched.
		_, err := g.run(ctx, update...)
		switch {
		case err == nil:
			err = checkOutSubmodules(ctx, inner, local, progress)
		case !isLocal && ctx.Err() == nil:
			progress("Left out the submodule " + s.path + ": " + err.Error())
			err = nil
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// eachSubmodule visits those that are checked out, however deep, by their path from the top.
func (r *Repository) eachSubmodule(ctx context.Context, top, below string, visit func(path string, g git)) {
	for _, s := range r.git.in(filepath.Join(top, below)).submodules(ctx) {
		if path := filepath.Join(below, s.path); s.path != "." && project.IsRepository(filepath.Join(top, path)) {
			visit(path, r.git.in(filepath.Join(top, path)))
			r.eachSubmodule(ctx, top, path, visit)
		}
	}
}

// nestedWork names the repositories within a worktree that hold what no other place can
// be given: uncommitted changes, or commits with no copy of the submodule to go to.
func (r *Repository) nestedWork(ctx context.Context, w Worktree) ([]string, error) {
	paths, err := r.untracked(ctx, w)
	paths = slices.DeleteFunc(paths, func(path string) bool { return !isRepository(path) })
	r.eachSubmodule(ctx, w.Path, "", func(path string, g git) {
		changes, _ := g.run(ctx, "status", "--porcelain", "--ignore-submodules=dirty")
		if changes != "" || (hasOwnCommits(ctx, g) && !project.IsRepository(filepath.Join(r.Home, path))) {
			paths = append(paths, path)
		}
	})
	return paths, err
}

func hasOwnCommits(ctx context.Context, g git) bool {
	first, _ := g.run(ctx, "rev-list", "-1", "HEAD", "--branches", "--not", "--remotes")
	return first != ""
}

// keepSubmoduleCommits gives the main checkout's submodules the commits that were made in
// a worktree's, which are repositories of their own and go with the worktree.
func (r *Repository) keepSubmoduleCommits(ctx context.Context, w Worktree) (err error) {
	r.eachSubmodule(ctx, w.Path, "", func(path string, g git) {
		if home := filepath.Join(r.Home, path); err == nil && project.IsRepository(home) && hasOwnCommits(ctx, g) {
			kept := "refs/deskrig/" + g.commit(ctx, "HEAD")
			_, err = g.in(home).run(ctx, "-c", "protocol.file.allow=always", "fetch", "--quiet", "--no-tags", "--no-recurse-submodules",
				g.dir, "+HEAD:"+kept+"/head", "+refs/heads/*:"+kept+"/branches/*")
		}
	})
	return err
}
