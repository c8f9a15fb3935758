package history

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestAPathIsSpelledAsTheIndexHasIt(t *testing.T) {
	docs := &folder{items: []item{{name: "Notes.txt"}}}
	top := &folder{items: []item{{name: "A"}, {name: "Docs", inside: docs}, {name: "a"}}}
	root := filepath.FromSlash("/project")
	for given, want := range map[string]string{
		"docs/NOTES.txt": "Docs/Notes.txt",
		"DOCS/new/File":  "Docs/new/File",
		"a":              "a",
	} {
		path := filepath.Join(root, given)
		if got := spelledIn(top, root, path, strings.ToLower); got != filepath.Join(root, want) {
			t.Errorf("%s is spelled %s", given, got)
		}
		if got := spelledIn(top, root, path, strings.Clone); got != path {
			t.Errorf("where case matters, %s is spelled %s", given, got)
		}
	}
}
