// Package project tells which project a folder belongs to. It runs no git.
package project

import (
	"os"
	"path/filepath"
)

// Of returns the git root of dir, or else dir, as a real path. A home folder
// that is a repository of dotfiles does not make one project of all below it.
func Of(dir string) string {
	if real, err := filepath.EvalSymlinks(dir); err == nil {
		dir = real
	}
	home, _ := os.UserHomeDir()
	home, _ = filepath.EvalSymlinks(home)
	for folder := dir; folder != home && folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if IsRepository(folder) {
			return folder
		}
	}
	return dir
}

// IsRepository reports whether a folder is the top of a git checkout. Sandboxes
// leave an empty .git, file or folder, where they have protected that name.
func IsRepository(folder string) bool {
	git := filepath.Join(folder, ".git")
	info, err := os.Stat(git)
	if err != nil {
		return false
	}
	if !info.IsDir() { // a worktree's or a submodule's names the real folder
		return info.Mode().IsRegular() && info.Size() > 0
	}
	_, err = os.Lstat(filepath.Join(git, "HEAD"))
	return err == nil
}
