package spawn

import (
	"os"
	"strings"
	"testing"
)

func TestClientsThatStripTheEnvironment(t *testing.T) {
	// The MCP SDKs pass on little more than this.
	stripped := Env(os.Environ()).Only("SystemRoot", "USERPROFILE").With("PATH", `C:\client`)
	login := FindLogin(t.Context(), stripped)
	for _, client := range []Env{stripped, append(stripped, "PATHEXT=.CPL", "WINDIR=")} {
		got := login.Complete(client)
		parts := map[string]string{"PATHEXT": ".EXE", "WINDIR": `:\`, "PROGRAMDATA": `:\`, "OS": "WINDOWS_NT", "PATH": "SYSTEM32"}
		for name, part := range parts {
			if !strings.Contains(strings.ToUpper(got.Get(name)), part) {
				t.Errorf("%s is %q", name, got.Get(name))
			}
		}
		if !strings.HasPrefix(got.Get("PATH"), `C:\client;`) {
			t.Errorf("PATH is %q", got.Get("PATH"))
		}
	}
}
