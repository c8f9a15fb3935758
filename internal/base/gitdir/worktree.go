package gitdir

import (
	"path/filepath"
	"strings"
)

// Linked returns the linked worktree whose top is this real folder, with real paths.
// Anybody who can write to a folder can give it a .git file that names any other, so
// it counts only if the repository names the folder in turn.
func Linked(root string) (Repository, bool) {
	repo, ok := At(root)
	if !ok || !repo.IsLinkedWorktree() {
		return Repository{}, false
	}
	dir, _ := filepath.EvalSymlinks(repo.Dir)
	namedBack, _ := filepath.EvalSymlinks(from(dir, firstLine(filepath.Join(dir, "gitdir"))))
	if filepath.Base(filepath.Dir(dir)) != "worktrees" || namedBack != filepath.Join(root, ".git") {
		return Repository{}, false
	}
	return Repository{Root: root, Dir: dir, Common: filepath.Dir(filepath.Dir(dir))}, true
}

// Home returns the folder that all worktrees of a project are grouped under: the main
// checkout, or a bare repository. Any other project is its own.
func Home(project string) string {
	repo, linked := Linked(project)
	switch {
	case !linked:
		return project
	case filepath.Base(repo.Common) == ".git":
		return filepath.Dir(repo.Common)
	}
	return repo.Common
}

// WorktreesSuffix names the folder beside a repository in which Deskrig makes its worktrees.
// Inside it, a worktree would find the main checkout's node_modules, and its watchers the worktree.
const WorktreesSuffix = ".worktrees"

// WorktreesOf returns that folder, from what Home gave.
func WorktreesOf(home string) string { return strings.TrimSuffix(home, ".git") + WorktreesSuffix }
