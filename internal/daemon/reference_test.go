package daemon

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/tool"
)

var update = flag.Bool("update", false, "rewrite the tool reference and the schema snapshots")

func standalone(t *testing.T) *Daemon {
	t.Setenv("HOME", t.TempDir())
	d, err := Standalone(config.Home(t.TempDir()))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(d.Close)
	return d
}

func toolsets(t *testing.T) map[string][]tool.Info {
	tools, err := standalone(t).Service().Open(tool.Claim{Via: tool.ViaCLI, Dir: t.TempDir(), Tools: []string{"all"}}).List(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	sets := map[string][]tool.Info{}
	for _, info := range tools {
		sets[info.Toolset] = append(sets[info.Toolset], info)
	}
	return sets
}

func TestReferenceAndSnapshotsMatchTheDeclarations(t *testing.T) {
	for name, tools := range toolsets(t) {
		snapshot, err := json.MarshalIndent(tools, "", "  ")
		if err != nil {
			t.Fatal(err)
		}
		golden(t, filepath.Join("testdata", name+".json"), string(snapshot)+"\n")
		golden(t, filepath.Join("..", "..", "docs", "tools", name+".md"), reference(name, tools))
	}
}

func golden(t *testing.T, path, want string) {
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, _ := os.ReadFile(path); string(got) != want {
		t.Errorf("%s is out of date: run make generate, and review the change", path)
	}
}

func reference(toolset string, tools []tool.Info) string {
	var page strings.Builder
	fmt.Fprintf(&page, "<!-- Generated from the tools' declarations by `make generate`. -->\n\n# The `%s` toolset\n\n", toolset)
	page.WriteString("`*` marks a required argument. [Results and errors](../results.md) have the same form for every tool.\n")
	for _, info := range tools {
		fmt.Fprintf(&page, "\n## %s\n\n%s\n", info.Name, info.Description)
		if info.OptIn {
			page.WriteString("\nOff until it is named in `--tools`.\n")
		}
		if len(info.Schema.Order) > 0 {
			page.WriteString("\n| Argument | Type | Meaning |\n|---|---|---|\n")
			argumentRows(&page, "", info.Schema)
		}
	}
	return page.String()
}

func argumentRows(page *strings.Builder, prefix string, object *tool.Schema) {
	for _, name := range object.Order {
		property, mark := object.Properties[name], ""
		if slices.Contains(object.Required, name) {
			mark = "*"
		}
		fmt.Fprintf(page, "| `%s%s%s` | %s | %s |\n", prefix, name, mark, property.TypeName(), strings.ReplaceAll(property.Description, "|", `\|`))
		argumentRows(page, prefix+name+".", property)
		if property.Items != nil {
			argumentRows(page, prefix+name+"[].", property.Items)
		}
	}
}
