package deps

import (
	"encoding/json"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"go.yaml.in/yaml/v3"

	"github.com/deskrig/deskrig/internal/services/devserver"
	"github.com/deskrig/deskrig/internal/services/projectfile"
)

// maxMemberDepth is how many folders down a workspace's ** is followed.
const maxMemberDepth = 4

// Members returns the folders of the packages that a workspace lists, in order.
func Members(files *projectfile.Reader, root string) (members []string) {
	var included, excluded []string
	for _, pattern := range workspacePatterns(files, root) {
		if rest, negated := strings.CutPrefix(pattern, "!"); negated {
			excluded = append(excluded, path.Clean(rest))
		} else {
			included = append(included, path.Clean(pattern))
		}
	}
	for _, pattern := range included {
		base, _ := doublestar.SplitPattern(pattern + "/package.json")
		depth := strings.Count(pattern, "/") + 1
		if strings.Contains(pattern, "**") {
			depth += maxMemberDepth
		}
		_ = fs.WalkDir(os.DirFS(root), base, func(name string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.IsDir() || name == "." {
				return nil
			}
			if entry.Name() == "node_modules" || (name != base && strings.HasPrefix(entry.Name(), ".")) {
				return fs.SkipDir
			}
			matches := func(pattern string) bool { return doublestar.MatchUnvalidated(pattern, name) }
			if matches(pattern) && !slices.ContainsFunc(excluded, matches) && projectfile.Exists(root, name, "package.json") {
				members = append(members, filepath.Join(root, name))
			}
			if strings.Count(name, "/")+1 >= depth {
				return fs.SkipDir
			}
			return nil
		})
	}
	slices.Sort(members)
	return slices.Compact(members)
}

func workspacePatterns(files *projectfile.Reader, root string) []string {
	var listed struct {
		Packages []string `json:"packages" yaml:"packages"`
	}
	if text := files.Text(root, "pnpm-workspace.yaml"); text != "" {
		_ = yaml.Unmarshal([]byte(text), &listed)
	} else if workspaces := devserver.ReadPackage(files, root).Workspaces; json.Unmarshal(workspaces, &listed.Packages) != nil {
		_ = json.Unmarshal(workspaces, &listed)
	}
	return slices.DeleteFunc(listed.Packages, func(pattern string) bool { return !doublestar.ValidatePattern(pattern) })
}
