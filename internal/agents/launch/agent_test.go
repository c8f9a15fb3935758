//go:build unix

package launch

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/spawn"
)

func put(t *testing.T, path, text string) {
	t.Helper()
	if err := writeFile(path, []byte(text)); err != nil {
		t.Fatal(err)
	}
}

func prepare(t *testing.T, name string, launch Launch) Plan {
	t.Helper()
	kind, _ := Lookup(name)
	plan, err := kind.Prepare(launch)
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

func TestResumingNamesTheConversationOrTheLatest(t *testing.T) {
	for name, want := range map[string][2][]string{
		"claude":   {{"--resume", "c1"}, {"--continue"}},
		"codex":    {{"resume", "c1"}, {"resume", "--last"}},
		"gemini":   {{"--resume", "c1"}, {"--resume", "latest"}},
		"opencode": {{"--session", "c1"}, {"--continue"}},
	} {
		for i, launch := range []Launch{{Conversation: "c1"}, {Resume: true}} {
			launch.Folder, launch.Env = t.TempDir(), spawn.Env{"HOME=" + t.TempDir()}
			if args := prepare(t, name, launch).Args; !slices.Equal(args[len(args)-len(want[i]):], want[i]) {
				t.Errorf("%s: got %q, want it to end in %q", name, args, want[i])
			}
		}
	}
	if _, err := Kinds()[0].Prepare(Launch{Conversation: "--yolo"}); !fault.Is(err, fault.InvalidArgument) {
		t.Errorf("an option as a conversation gave %v", err)
	}
}

func TestOpenCodeKeepsSettingsGivenInTheEnvironment(t *testing.T) {
	env := spawn.Env{`OPENCODE_CONFIG_CONTENT={"model":"m","plugin":["theirs"],"mcp":{"other":{}}}`}
	plan := prepare(t, "opencode", Launch{Folder: t.TempDir(), Env: env, Server: map[string]any{}})
	var got struct {
		Model  string
		Plugin []string
		MCP    map[string]any
	}
	if err := json.Unmarshal([]byte(plan.Env.Get("OPENCODE_CONFIG_CONTENT")), &got); err != nil {
		t.Fatal(err)
	}
	if got.Model != "m" || len(got.Plugin) != 2 || got.Plugin[0] != "theirs" || len(got.MCP) != 2 {
		t.Fatalf("got %+v", got)
	}
}

func TestGeminiSeesTheUsersFilesAsTheyChange(t *testing.T) {
	home := t.TempDir()
	launch := Launch{Folder: t.TempDir(), Env: spawn.Env{"HOME=" + home}}
	want := func(name, text string) string {
		t.Helper()
		path := filepath.Join(prepare(t, "gemini", launch).Env.Get("GEMINI_CLI_HOME"), ".gemini", name)
		if got, _ := os.ReadFile(path); string(got) != text {
			t.Fatalf("%s holds %q, want %q", name, got, text)
		}
		return path
	}
	theirs := filepath.Join(home, ".gemini", "state.json")
	put(t, theirs, "first")
	put(t, filepath.Join(home, ".gemini", "extensions", "theirs", "x"), "extension")
	want("extensions/theirs/x", "extension")
	put(t, want("state.json", "first"), "saved over the link")
	want("state.json", "saved over the link")

	put(t, theirs, "newer")
	if err := os.Chtimes(theirs, time.Time{}, time.Now().Add(time.Hour)); err != nil {
		t.Fatal(err)
	}
	want("state.json", "newer")
	if entries, _ := os.ReadDir(filepath.Join(home, ".gemini", "extensions")); len(entries) != 1 {
		t.Fatalf("the user's extensions became %v", entries)
	}
}
