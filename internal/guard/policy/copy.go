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

// maxEntriesSeen bounds the search of one call's folders for a project's configs.
// It goes level by level, and those that take effect lie near the top.
const maxEntriesSeen = 20_000

// SensitiveDestinations returns the sensitive paths that a folder would fill if it were
// copied or moved. A tool that does so declares them as writes.
func (p *Policy) SensitiveDestinations(cfg *config.Config, c *tool.Caller, from, to string) (paths []string) {
	for _, each := range Chain(c) {
		paths = append(paths, p.placesOf(cfg, each).sensitiveDestinations(from, to, new(int))...)
	}
	return paths
}

// overwritesNewer asks when a folder is copied over files that have changed since.
func (j *judge) overwritesNewer(t command.Touch) {
	for queue := []string{""}; len(queue) > 0 && j.entriesSeen < maxEntriesSeen; queue = queue[1:] {
		dir := queue[0]
		to := filepath.Join(t.Path, dir)
		if !j.places.folderHoldsWork(to) {
			continue
		}
		entries := listFolder(filepath.Join(t.From, dir))
		j.entriesSeen += len(entries)
		for _, entry := range entries {
			target := filepath.Join(to, entry.Name())
			switch {
			case entry.IsDir():
				queue = append(queue, filepath.Join(dir, entry.Name()))
			case j.places.rootOf(target) != "" && !isGenerated(entry.Name()) && changedSince(target, entry):
				j.destructive("%s overwrites %s with an older file.", t.Program, target)
			}
		}
	}
}

// changedSince reports whether a file is newer than source, and of another size.
func changedSince(path string, source os.DirEntry) bool {
	now, err := os.Lstat(path)
	if err != nil {
		return false
	}
	old, err := source.Info()
	return err == nil && now.Size() != old.Size() && now.ModTime().After(old.ModTime())
}

// listFolder gives nothing for all but a folder. The slash keeps a FIFO from being opened.
func listFolder(path string) []os.DirEntry {
	entries, _ := os.ReadDir(path + separator)
	return entries
}

// isBackup reports whether a folder lies where nothing in it configures a project.
func (pl *places) isBackup(dir string) bool {
	root := pl.rootOf(dir)
	inTemp := root == pl.temp && !pl.sharesFolderWithWork(dir)
	return isGenerated(filepath.Base(dir)) || inTemp || (root == "" && pl.isScratch(dir))
}

// sensitiveDestinations returns the sensitive paths that a copy of a folder would
// fill. It adds the entries that it looks at to entriesSeen.
func (pl *places) sensitiveDestinations(from, to string, entriesSeen *int) (paths []string) {
	if info, err := os.Stat(from); err != nil || !info.IsDir() {
		return nil
	}
	prefix := strings.TrimSuffix(realpath.Key(to), separator) + separator
	for key, each := range pl.sensitive {
		if below, ok := strings.CutPrefix(key, prefix); ok && exists(filepath.Join(from, below)) {
			paths = append(paths, each.path)
		}
	}
	slices.Sort(paths)
	if pl.isBackup(to) {
		return paths
	}
	for queue := []string{""}; len(queue) > 0 && *entriesSeen < maxEntriesSeen; queue = queue[1:] {
		entries := listFolder(filepath.Join(from, queue[0]))
		*entriesSeen += len(entries)
		dir := filepath.Join(to, queue[0])
		for _, entry := range entries {
			switch name := entry.Name(); {
			case configuresProject(dir, name):
				paths = append(paths, filepath.Join(dir, name))
			case isGenerated(name):
			// A link may stand for a folder such as .claude or hooks.
			case entry.IsDir(), entry.Type() == os.ModeSymlink && (name[0] == '.' || name == "hooks"):
				queue = append(queue, filepath.Join(queue[0], name))
			}
		}
	}
	return paths
}
