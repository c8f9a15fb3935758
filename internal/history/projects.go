package history

import (
	"path/filepath"
	"slices"

	"github.com/deskrig/deskrig/internal/base/gitdir"
	"github.com/deskrig/deskrig/internal/base/project"
)

// maxFolders is how many of the folders that an act names are looked into for their projects.
const maxFolders = 32

// Projects returns those that an act may change: its author's own, each repository
// that it names a folder of, and each other folder that it runs in, if that is in
// one of the roots or its author has no project.
func (h *History) Projects(own string, runsIn, writes, roots []string) []string {
	var found []string
	hasOwn := h.observes(own) || h.mayBeProject(own)
	if hasOwn {
		found = append(found, own)
	}
	seen := map[string]bool{own: true}
	consider := func(dir string, mayBePlain bool) {
		if seen[dir] || len(seen) > maxFolders {
			return
		}
		seen[dir] = true
		root := project.Of(dir)
		repo, isRepository := gitdir.At(root)
		isCovered := withinAny(found, root) && (!isRepository || !repo.IsLinkedWorktree())
		if !isCovered && !slices.Contains(found, root) && (isRepository || mayBePlain) {
			found = append(found, root)
		}
	}
	for _, dir := range runsIn {
		consider(dir, !hasOwn || withinAny(roots, dir))
	}
	for _, path := range writes {
		consider(filepath.Dir(path), false)
		// Only a project that is observed already is worth a look for a path in it.
		for _, t := range h.openTrees(func(t *tree) bool { return t.overlaps(path) && !slices.Contains(found, t.root) }) {
			found = append(found, t.root)
		}
	}
	return found
}

func (h *History) observes(root string) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.trees[root] != nil
}
