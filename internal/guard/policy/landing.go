package policy

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/base/realpath"
	"github.com/deskrig/deskrig/internal/guard/policy/command"
	"github.com/deskrig/deskrig/internal/tool"
)

// maxLooked bounds the search of one call's folders for a project's configs.
// It goes level by level, and those that take effect lie near the top.
const maxLooked = 20_000

// Landings returns the sensitive paths that a folder would fill if it were
// copied or moved. A tool that does so declares them as writes.
func (p *Policy) Landings(cfg *config.Config, c *tool.Caller, from, to string) (paths []string) {
	for _, each := range Chain(c) {
		paths = append(paths, p.placesOf(cfg, each).landings(from, to, new(int))...)
	}
	return paths
}

// overwritesNewer asks when a folder is copied over files that have changed since.
func (j *judge) overwritesNewer(t command.Touch) {
	for queue := []string{""}; len(queue) > 0 && j.looked < maxLooked; queue = queue[1:] {
		to := filepath.Join(t.Path, queue[0])
		if !j.places.holdsWork(command.Touch{Path: to, Access: command.RemoveTree}) || !exists(to) {
			continue
		}
		entries, _ := os.ReadDir(filepath.Join(t.From, queue[0]) + separator)
		j.looked += len(entries)
		for _, entry := range entries {
			target := filepath.Join(to, entry.Name())
			if entry.IsDir() {
				queue = append(queue, filepath.Join(queue[0], entry.Name()))
			} else if source, err := entry.Info(); err == nil && j.places.rootOf(target) != "" {
				if now, err := os.Lstat(target); err == nil && now.Size() != source.Size() && now.ModTime().After(source.ModTime()) && !generated(entry.Name()) {
					j.destructive("%s overwrites %s with an older file.", t.Program, target)
				}
			}
		}
	}
}

// isBackup reports whether a folder lies where nothing in it configures a project.
func (at *places) isBackup(dir string) bool {
	root := at.rootOf(dir)
	return generated(filepath.Base(dir)) || root == at.temp && !at.besideWork(dir) || root == "" && at.scratch(dir)
}

func (at *places) landings(from, to string, looked *int) (paths []string) {
	if info, err := os.Stat(from); err != nil || !info.IsDir() {
		return nil
	}
	prefix := strings.TrimSuffix(realpath.Key(to), separator) + separator
	for key, each := range at.special {
		if below, ok := strings.CutPrefix(key, prefix); ok && exists(filepath.Join(from, below)) {
			paths = append(paths, each.path)
		}
	}
	slices.Sort(paths)
	if at.isBackup(to) {
		return paths
	}
	for queue := []string{""}; len(queue) > 0 && *looked < maxLooked; queue = queue[1:] {
		entries, _ := os.ReadDir(filepath.Join(from, queue[0]) + separator) // the slash keeps a FIFO shut
		*looked += len(entries)
		dir := filepath.Join(to, queue[0])
		for _, entry := range entries {
			switch name := entry.Name(); {
			case configuresProject(dir, name):
				paths = append(paths, filepath.Join(dir, name))
			case generated(name):
			// A link may stand for a folder such as .claude or hooks.
			case entry.IsDir(), entry.Type() == os.ModeSymlink && (name[0] == '.' || name == "hooks"):
				queue = append(queue, filepath.Join(queue[0], name))
			}
		}
	}
	return paths
}
