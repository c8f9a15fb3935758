package deps

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/deskrig/deskrig/internal/services/devserver"
	"github.com/deskrig/deskrig/internal/services/projectfile"
)

// Copy gives the checkout f.Top the node_modules of another, if both have the same
// lockfile. complete says that the install then has nothing left to do.
//
// That is for npm and Yarn 1. pnpm writes its checkout's path into its scripts, as Prisma
// and a Python environment do; and it and Bun install as fast as a copy is made.
func (f Finder) Copy(ctx context.Context, install Install, other string) (copied, complete bool) {
	relative, _ := filepath.Rel(f.Top, install.Dir)
	source := filepath.Join(other, relative)
	isNPM := install.Command == npmFromLockfile
	canCopy := install.Creates == "node_modules" && (isNPM || install.Why == "yarn.lock") && sameFile(source, install.Dir, install.Why)
	if !canCopy || projectfile.Exists(install.Dir, "node_modules") || !projectfile.Exists(source, "node_modules") ||
		projectfile.First(filepath.Join(source, "node_modules"), ".prisma", ".pnpm", ".bun") != "" {
		return false, false
	}
	complete = isNPM && install.Why != "package.json"
	if complete && !isInSync(source, install.Why) {
		return false, false
	}
	var folders []string
	for _, dir := range append(Members(f.Files, install.Dir), install.Dir) {
		inner, _ := filepath.Rel(f.Top, dir)
		if projectfile.Exists(other, inner, "node_modules") {
			folders = append(folders, filepath.Join(inner, "node_modules"))
		}
		scripts := devserver.ReadPackage(f.Files, dir).Scripts
		runsOnInstall := slices.ContainsFunc([]string{"preinstall", "install", "postinstall", "prepare"}, func(name string) bool {
			return scripts[name] != ""
		})
		complete = complete && !runsOnInstall && sameFile(filepath.Join(other, inner), dir, "package.json")
	}
	if err := copyFolders(ctx, other, f.Top, folders); err != nil {
		if top, err := os.OpenRoot(f.Top); err == nil {
			defer top.Close()
			for _, folder := range folders {
				_ = top.RemoveAll(folder)
			}
		}
		return false, false
	}
	return true, complete
}

// isInSync compares npm's lockfile with what is installed, which is behind after a pull.
func isInSync(dir, lockfile string) bool {
	type locked struct {
		Version, Integrity string
		Optional, Link     bool
	}
	var wanted, installed struct{ Packages map[string]locked }
	if json.Unmarshal(readLockfile(dir, lockfile), &wanted) != nil || len(wanted.Packages) == 0 ||
		json.Unmarshal(readLockfile(dir, "node_modules/.package-lock.json"), &installed) != nil {
		return false
	}
	for path, want := range wanted.Packages {
		if _, isThere := installed.Packages[path]; !isThere && !want.Optional && strings.Contains(path, "node_modules/") {
			return false
		}
	}
	for path, have := range installed.Packages {
		want, isWanted := wanted.Packages[path]
		if !isWanted || have.Version != want.Version || have.Integrity != want.Integrity {
			return false
		}
		// npm install --package-lock-only updates its record, and installs nothing.
		if !have.Link && !bytes.Contains(readLockfile(dir, path+"/package.json"), []byte(have.Version+`"`)) {
			return false
		}
	}
	return true
}

func sameFile(dir, other, name string) bool {
	content := readLockfile(dir, name)
	return content != nil && bytes.Equal(content, readLockfile(other, name))
}

// readLockfile returns nil for what is no plain file of a lockfile's size.
func readLockfile(dir, name string) []byte {
	const maxSize = 64 << 20
	path := filepath.Join(dir, name)
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxSize {
		return nil
	}
	content, _ := os.ReadFile(path)
	return content
}
