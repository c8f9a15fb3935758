package worktree

import (
	"cmp"
	"context"
	"crypto/sha256"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/deskrig/deskrig/internal/base/fault"
)

// pathsAtOnce is how many fit on git's command line, also on Windows.
const pathsAtOnce = 200

// onlyHere returns the files and folders of a worktree, and of its submodules, that git
// does not follow and that are not plain copies of the main checkout's.
func (r *Repository) onlyHere(ctx context.Context, w Worktree) (paths []string, err error) {
	look := func(below string, g git) {
		names, failure := unfollowed(ctx, g)
		err = cmp.Or(err, failure)
		for _, name := range names {
			if name = filepath.Join(below, name); !r.isCopy(w, name) {
				paths = append(paths, filepath.Join(w.Path, name))
			}
		}
	}
	look("", r.git.in(w.Path))
	r.eachSubmodule(ctx, w.Path, "", look)
	return paths, err
}

// unfollowed returns what is untracked, and the files whose changes git has been told to overlook.
func unfollowed(ctx context.Context, g git) (names []string, err error) {
	entries, err := g.list(ctx, "ls-files", "-z", "-v", "--cached", "--others", "--directory", "--no-empty-directory")
	for _, entry := range entries {
		const followed = "H "
		tag, name := entry[:len(followed)], entry[len(followed):]
		if tag == followed {
			continue
		}
		if _, missing := os.Lstat(filepath.Join(g.dir, name)); missing == nil { // as outside a sparse checkout
			names = append(names, name)
		}
	}
	return names, err
}

// CheckDispensable fails if the only copy of anything lies in what a removal cannot keep:
// the paths that history excludes, and the repositories in ignored folders.
func (r *Repository) CheckDispensable(ctx context.Context, w Worktree, excluded, repositories []string) error {
	var unique []string
	for paths := range slices.Chunk(excluded, pathsAtOnce) {
		args := []string{"--literal-pathspecs", "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--"}
		ignored, err := r.git.in(w.Path).list(ctx, append(args, paths...)...)
		if err != nil {
			return err
		}
		unique = append(unique, slices.DeleteFunc(ignored, func(name string) bool { return r.isCopy(w, name) })...)
	}
	if len(unique) > 0 {
		return fault.New(fault.Conflict,
			"%s was not removed, since git ignores and history excludes %s. Move or delete that first.", w.Name, some(unique))
	}
	for _, dir := range repositories {
		if hasOwnCommits(ctx, r.git.in(dir)) {
			return fault.New(fault.Conflict,
				"%s was not removed, since the repository in %s has commits that no remote has. Push them, or move or delete it.", w.Name, dir)
		}
	}
	return nil
}

// isCopy reports whether the main checkout has the same file.
func (r *Repository) isCopy(w Worktree, name string) bool {
	ours, theirs := filepath.Join(w.Path, name), filepath.Join(r.Home, name)
	size := sizeOf(ours)
	if size < 0 || size != sizeOf(theirs) {
		return false
	}
	sum := sumOf(ours)
	return sum != "" && sum == sumOf(theirs)
}

// sizeOf is -1 for all but a plain file.
func sizeOf(path string) int64 {
	info, err := os.Lstat(path)
	if err != nil || !info.Mode().IsRegular() {
		return -1
	}
	return info.Size()
}

// sumOf is "" for a file that cannot be read.
func sumOf(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return ""
	}
	return string(hash.Sum(nil))
}
