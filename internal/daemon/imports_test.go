package daemon

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// layers lists the folders of internal/ from the top down. A package may import
// its own layer and those below it.
var layers = [][]string{
	{"cli"},
	{"daemon"},
	{"serve"},
	{"link"},
	{"tools"},
	{"pipeline"},
	{"guard"},
	{"tool"},
	{"agents", "companion", "desktop", "files", "history", "services", "terminal"},
	{"base"},
}

// layerOf returns -1 for a folder that belongs to no layer.
func layerOf(folder string) int {
	top, _, _ := strings.Cut(folder, "/")
	return slices.IndexFunc(layers, func(layer []string) bool { return slices.Contains(layer, top) })
}

// Files are parsed, not built, so that every system's are checked.
func TestImportsPointDownward(t *testing.T) {
	err := filepath.WalkDir("..", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		folder := strings.TrimPrefix(filepath.ToSlash(filepath.Dir(path)), "../")
		if layerOf(folder) < 0 {
			t.Errorf("%s is in no layer; move it into one of the folders of internal/", path)
		}
		for _, spec := range file.Imports {
			imported := strings.Trim(spec.Path.Value, `"`)
			if ours, ok := strings.CutPrefix(imported, "github.com/deskrig/deskrig/internal/"); ok && layerOf(ours) < layerOf(folder) {
				t.Errorf("%s imports %s, which is above it", path, ours)
			}
			if strings.Contains(imported, "modelcontextprotocol") && folder != "serve/mcp" {
				t.Errorf("%s imports the MCP SDK; only serve/mcp may", path)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

// Importing Wails would cost every command the loading of a webview.
func TestOnlyTheOverlayImportsItsWindow(t *testing.T) {
	imported, err := exec.Command("go", "list", "-deps", "-tags", "purego,gtk3", "../../cmd/deskrig", "../../cmd/deskrig-speech").Output()
	if err != nil {
		t.Fatal(err)
	}
	for name := range strings.Lines(string(imported)) {
		if strings.Contains(name, "wailsapp") || strings.Contains(name, "internal/companion/overlay/") {
			t.Errorf("deskrig or deskrig-speech imports %s", name)
		}
	}
}

// What these packages need to know of a tool, its declaration says.
func TestGenericPackagesNameNoTool(t *testing.T) {
	var names []string
	for _, declared := range standalone(t).core.pipeline.Tools() {
		if strings.Contains(declared.Name, "_") {
			names = append(names, `\b`+declared.Name+`\b`)
		} else { // a plain word
			names = append(names, `"`+declared.Name+`"`)
		}
	}
	anyName := regexp.MustCompile(strings.Join(names, "|"))
	for _, folder := range strings.Fields("tool pipeline link/* guard/audit guard/consent serve/mcp serve/socket serve/loopback serve/page") {
		paths, _ := filepath.Glob(filepath.Join("..", folder, "*.go"))
		if len(paths) == 0 {
			t.Errorf("%s has no source", folder)
		}
		for _, path := range paths {
			source, _ := os.ReadFile(path)
			if name := anyName.Find(source); name != nil && !strings.HasSuffix(path, "_test.go") {
				t.Errorf("%s names %s", path, name)
			}
		}
	}
}
