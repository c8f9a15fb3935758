//go:build linux

package windows

import (
	"bytes"
	"encoding/json"
	"os/exec"
	"strings"
	"testing"

	"github.com/deskrig/deskrig/e2e"
)

// TestUnitTestsPass runs those of the packages with code of their own for Windows.
func TestUnitTestsPass(t *testing.T) {
	needWine(t)
	// Wine's services would otherwise inherit, and keep open, a test's output.
	holder := exec.Command("wine", "cmd")
	holder.Env = goForWindows().Env
	input, err := holder.StdinPipe()
	e2e.Must(t, err)
	e2e.Must(t, holder.Start())
	defer func() { input.Close(); _ = holder.Wait() }()

	for pattern, packages := range map[string][]string{
		".": {"./internal/base/spawn", "./internal/base/machine", "./internal/base/nofollow", "./internal/base/usage", "./internal/agents/connect"},
		// The others need symbolic links, which Wine only pretends to make.
		"^TestWindows(ShellsAreJudged|Rules|ShellsObey)": {"./internal/guard/policy"},
	} {
		out := e2e.Run(t, goForWindows(append([]string{"test", "-json", "-count=1", "-vet=off", "-exec=wine", "-run", pattern}, packages...)...))
		// Wine 8 lacks the call with which the testing package removes a
		// temporary folder, so the verdicts are taken from what each test logged.
		said, ended := map[string]string{}, map[string]bool{}
		for decoder := json.NewDecoder(bytes.NewBufferString(out.Stdout)); decoder.More(); {
			var event struct{ Action, Package, Test, Output string }
			e2e.Must(t, decoder.Decode(&event))
			name, line := event.Package+" "+event.Test, strings.TrimSpace(event.Output)
			switch {
			case event.Action == "output" && line != "FAIL" && !strings.Contains(line, "TempDir RemoveAll cleanup") &&
				!strings.HasPrefix(line, "=== ") && !strings.HasPrefix(line, "--- ") && !strings.HasPrefix(line, "FAIL\t"):
				said[name] += event.Output
			case event.Action == "fail" && said[name] != "":
				t.Errorf("%s:\n%s", name, said[name])
			case event.Test != "" && (event.Action == "pass" || event.Action == "fail"):
				ended[event.Package] = true
			}
		}
		if len(ended) != len(packages) {
			t.Errorf("of %v, tests ran only in %v:\n%s%s", packages, ended, out.Stdout, out.Stderr)
		}
	}
}
