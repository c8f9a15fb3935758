package workbench

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/deskrig/deskrig/internal/base/project"
	"github.com/deskrig/deskrig/internal/tool"
)

// The page looks for stacks every few seconds, so it looks only at the folders nearest the top.
const (
	maxStackDepth   = 4
	maxStackFolders = 2000
	maxStacks       = 50
)

// stackFolder is a folder that describes a stack. Changed is when that description was last saved.
type stackFolder struct {
	Dir     string    `json:"dir"`
	Changed time.Time `json:"changed"`
}

type stackFolders struct {
	Folders []stackFolder `json:"folders"`
}

// StackFolders returns stack_folders.
func StackFolders() tool.Tool {
	return tool.Define(tool.Spec[tool.None, stackFolders]{
		Name:        "stack_folders",
		Description: "List the project's folders that have a deskrig.toml or a Procfile, from the top down.",
		ReadOnly:    true,
		Effects:     tool.PersonOnly[tool.None],
		Run: func(ctx context.Context, c *tool.Caller, _ *tool.None) (*stackFolders, error) {
			depth := maxStackDepth
			if c.Project == c.Env.Home() {
				depth = 0 // what lies below is other projects
			}
			return &stackFolders{findStacks(c.Project, depth)}, ctx.Err()
		},
	})
}

func findStacks(root string, depth int) []stackFolder {
	found := []stackFolder{}
	level := []string{root}
	budget := maxStackFolders
	for range depth + 1 {
		level = level[:min(len(level), budget)]
		budget -= len(level)
		var next []string
		for _, dir := range level {
			if dir != root && project.IsRepository(dir) {
				continue // it is a workspace of its own
			}
			changed, folders := lookIn(dir)
			if !changed.IsZero() && len(found) < maxStacks {
				found = append(found, stackFolder{dir, changed})
			}
			next = append(next, folders...)
		}
		level = next
	}
	return found
}

// lookIn returns when a folder's own description last changed, and the folders in it that may have one.
func lookIn(dir string) (changed time.Time, folders []string) {
	descriptions := []string{"deskrig.toml", "Procfile.dev", "Procfile"}
	foreign := []string{"node_modules", "vendor", "venv", "target", "dist", "build", "testdata", "__pycache__"}
	entries, _ := os.ReadDir(dir) // a folder that cannot be read offers no stack
	for _, entry := range entries {
		name := entry.Name()
		if entry.IsDir() && !strings.HasPrefix(name, ".") && !slices.Contains(foreign, name) {
			folders = append(folders, filepath.Join(dir, name))
		}
		if !slices.Contains(descriptions, name) {
			continue
		}
		if info, err := os.Stat(filepath.Join(dir, name)); err == nil && info.ModTime().After(changed) {
			changed = info.ModTime()
		}
	}
	return changed, folders
}
