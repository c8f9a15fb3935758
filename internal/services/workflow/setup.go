package workflow

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/deskrig/deskrig/internal/services/deps"
	"github.com/deskrig/deskrig/internal/services/detect"
	"github.com/deskrig/deskrig/internal/services/proc"
)

// SetUp is the workflow of the files that ForSetUp and ForInstalls return.
const SetUp = "(setup)"

// WorktreeSettings is the [worktree] table of a deskrig.toml.
type WorktreeSettings struct {
	// Setup has the names of steps, or commands. It is nil if it is not given.
	Setup []string `toml:"setup"`

	// Folder holds the new worktrees.
	Folder string `toml:"folder"`
}

// TopFile returns the deskrig.toml of a checkout's top folder, or an empty one.
func TopFile(in deps.Finder) (*File, error) {
	f, err := load(in, filepath.Join(in.Top, TOMLName))
	if f == nil {
		f = &File{Dir: in.Top}
	}
	return f, err
}

// Folders returns the cwd of each unit, as written.
func (f *File) Folders() (dirs []string) {
	for _, e := range f.entries {
		dirs = append(dirs, filepath.Clean(e.Cwd))
	}
	return dirs
}

// ForSetUp returns the file as it is in another checkout, with its setup as a workflow
// in which each step waits for the one before.
func (f *File) ForSetUp(dir string) *File {
	moved := &File{Path: f.Path, Dir: dir, entries: maps.Clone(f.entries), workflows: map[string][]string{SetUp: {}}}
	previous := ""
	for i, item := range distinct(slices.Clone(f.Worktree.Setup)) {
		e := entry{Settings: proc.Settings{Name: fmt.Sprint("setup-", i+1), Command: item, Step: true}}
		if named := f.entries[item]; named != nil {
			e = *named
		}
		earlier, _ := moved.order(moved.workflows[SetUp])
		if previous != "" && !slices.Contains(earlier, e.Name) {
			e.Needs = append(slices.Clip(e.Needs), previous)
		}
		moved.entries[e.Name] = &e
		moved.workflows[SetUp] = append(moved.workflows[SetUp], e.Name)
		previous = e.Name
	}
	return moved
}

// ForInstalls returns a file whose steps are these installs, side by side.
func ForInstalls(dir string, installs []deps.Install) *File {
	f := &File{Dir: dir, entries: map[string]*entry{}, workflows: map[string][]string{SetUp: {}}}
	var steps []detect.Unit
	for _, install := range installs {
		step := detect.InstallStep(install, steps)
		steps = append(steps, step)
		f.addDetected(step)
		f.workflows[SetUp] = append(f.workflows[SetUp], step.Name)
	}
	return f
}
