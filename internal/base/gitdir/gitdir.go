// Package gitdir reads what git keeps of a checkout: its index and HEAD. It
// writes nothing, and runs none of a repository's hooks or filters.
package gitdir

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/deskrig/deskrig/internal/base/project"
)

// Repository is a checkout.
type Repository struct {
	// Root is its top folder. Dir holds its own index and HEAD, and Common what
	// all worktrees share. In the main worktree, both are Root's .git.
	Root, Dir, Common string
}

// At returns the checkout whose top is this folder.
func At(root string) (Repository, bool) {
	if !project.IsRepository(root) {
		return Repository{}, false
	}
	repo := Repository{Root: root, Dir: filepath.Join(root, ".git")}
	if linked, ok := strings.CutPrefix(firstLine(repo.Dir), "gitdir: "); ok {
		repo.Dir = from(root, linked)
	}
	repo.Common = from(repo.Dir, firstLine(filepath.Join(repo.Dir, "commondir")))
	return repo, true
}

// IsLinkedWorktree reports whether git worktree add made this checkout.
func (r Repository) IsLinkedWorktree() bool { return r.Dir != r.Common }

// Head returns the id of the commit that is checked out, or "" if there is none
// or the references are in a reftable.
func (r Repository) Head() string {
	head := firstLine(filepath.Join(r.Dir, "HEAD"))
	branch, onBranch := strings.CutPrefix(head, "ref: ")
	if !onBranch {
		return head
	}
	if id := firstLine(filepath.Join(r.Common, branch)); id != "" {
		return id
	}
	for line := range strings.Lines(text(filepath.Join(r.Common, "packed-refs"))) {
		if id, name, _ := strings.Cut(strings.TrimSpace(line), " "); name == branch {
			return id
		}
	}
	return ""
}

// idSize is the bytes of an object's id.
func (r Repository) idSize() int {
	if regexp.MustCompile(`(?im)^\s*objectformat\s*=\s*sha256`).MatchString(text(filepath.Join(r.Common, "config"))) {
		return 32
	}
	return 20
}

func from(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

func firstLine(path string) string {
	line, _, _ := strings.Cut(text(path), "\n")
	return strings.TrimSpace(line)
}

func text(path string) string {
	data, _ := read(path)
	return string(data)
}

// read looks first, since opening a FIFO would wait for its writer.
func read(path string) ([]byte, error) {
	const maxSize = 512 << 20
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > maxSize {
		return nil, errUnreadable
	}
	return os.ReadFile(path)
}
