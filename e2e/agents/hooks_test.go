//go:build linux

package agents_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/deskrig/deskrig/e2e"
)

type change struct {
	By, What, Turn, Prompt string
	Paths                  []string
}

// changes returns the project's history, the newest first.
func changes(r *e2e.Rig) []change {
	r.T.Helper()
	var listed struct{ Changes []change }
	e2e.Must(r.T, json.Unmarshal([]byte(r.MustCLI("undo", "--list", "--json")), &listed))
	return listed.Changes
}

// wantChanges takes each as "who: file file". It leaves out the stand-in's own file.
func wantChanges(r *e2e.Rig, want ...string) {
	r.T.Helper()
	var got []string
	for _, each := range changes(r) {
		names := strings.ReplaceAll(strings.Join(each.Paths, " "), r.Dir+"/", "")
		if names != "arguments.json" {
			got = append(got, each.By+": "+names)
		}
	}
	if !slices.Equal(got, want) {
		r.T.Errorf("history has %q, want %q", got, want)
	}
}

// wantFiles takes "" for a file that must be missing.
func wantFiles(r *e2e.Rig, want map[string]string) {
	r.T.Helper()
	for name, text := range want {
		got, err := os.ReadFile(r.Path(name))
		if string(got) != text || (text == "" && err == nil) {
			r.T.Errorf("%s has %q (%v), want %q", name, got, err, text)
		}
	}
}

// hook runs one as Cursor does, and returns its answer. The test's own process is the editor.
func hook(r *e2e.Rig, name string, fields e2e.Args) string {
	r.T.Helper()
	fields["hook_event_name"] = name
	fields["cursor_version"] = "2"
	fields["workspace_roots"] = []string{r.Dir}
	input, err := json.Marshal(fields)
	e2e.Must(r.T, err)
	cmd := r.Command("hook", "cursor")
	cmd.Stdin = strings.NewReader(string(input))
	out := e2e.Run(r.T, cmd)
	if out.Code != 0 {
		r.T.Fatalf("the hook failed: %+v", out)
	}
	return out.Stdout
}

func TestATurnIsUndoneAsOneAndCountedOnce(t *testing.T) {
	r, lead := withStandIn(t, "")
	r.Write("notes.txt", "keep\n")
	prompt := "RUN rm notes.txt; deskrig call execute_command --command 'echo b > b.txt'; echo c > c.txt"
	done := settled(lead, lead.Call("agent_run", e2e.Args{"kind": "claude", "prompt": prompt})).WantField("changed", 3)
	wantChanges(r, "claude: c.txt notes.txt", "claude: b.txt")
	if latest := changes(r)[0]; latest.Prompt != prompt || latest.Turn != done.Str("undo_id") {
		t.Errorf("%+v is not under the prompt", latest)
	}
	lead.Call("undo", e2e.Args{"undo_id": done.Str("undo_id")}).WantOK()
	wantFiles(r, map[string]string{"notes.txt": "keep\n", "b.txt": "", "c.txt": ""})
}

func TestWhatThePersonEditsDuringAnApprovalStaysTheirs(t *testing.T) {
	r, lead := withStandIn(t, "")
	asking := lead.Call("agent_run", e2e.Args{"kind": "claude", "prompt": "ASK RUN echo a > its.txt; cat gate"})
	asking.WantField("status", "needs_person")
	r.Write("mine.txt", "mine\n")
	wantChanges(r, "outside: mine.txt")

	e2e.Run(t, r.Program("mkfifo", "gate"))
	press(t, keyboard(r, "claude"), "1")
	e2e.Eventually(t, "the command runs", func() bool { return strings.HasSuffix(changes(r)[0].Paths[0], "its.txt") })
	r.Write("gate", "")
	settled(lead, asking).WantField("changed", 1)
	r.MustCLI("undo", "--by", "claude")
	wantFiles(r, map[string]string{"mine.txt": "mine\n", "its.txt": ""})
}

func TestAnEditToolOwnsOnlyItsFile(t *testing.T) {
	t.Parallel()
	r := e2e.NewRig(t)
	const token = "ghp_0123456789abcdefghijklmnopqrstuvwxyz"
	hook(r, "beforeSubmitPrompt", e2e.Args{"prompt": "Use " + token})
	edit := e2e.Args{"tool_name": "Write", "tool_use_id": "1", "tool_input": e2e.Args{"file_path": "src/its.txt"}}
	hook(r, "preToolUse", edit)
	r.Write("mine.txt", "mine\n")
	wantChanges(r, "outside: mine.txt")
	r.Write("src/its.txt", "its\n")
	hook(r, "postToolUse", edit)
	wantChanges(r, "cursor: src/its.txt", "outside: mine.txt")
	if latest := changes(r)[0]; latest.What != "Write" || !strings.HasPrefix(latest.Prompt, "Use ") || strings.Contains(latest.Prompt, token) {
		t.Errorf("history has %+v", latest)
	}
	if logged := audit(r, "--tool", "Write"); len(logged) != 1 || !slices.Equal(logged[0].Paths, []string{"src/its.txt"}) {
		t.Errorf("the log has %+v", logged)
	}
}

func TestTheMountPointsOfCodexsSandboxAreNoChange(t *testing.T) {
	t.Parallel()
	r := e2e.NewRig(t)
	r.Write(".aws/config", "[default]\n")
	hook(r, "beforeSubmitPrompt", e2e.Args{"prompt": "Look around"})
	for _, command := range []string{"mkdir .agents .codex", "rmdir .agents .codex"} {
		r.MustCLI("run", "--", "sh", "-c", command)
	}
	wantChanges(r)
	r.MustCLI("run", "--", "mv", ".aws", ".codex")
	r.MustCLI("undo")
	wantFiles(r, map[string]string{".aws/config": "[default]\n", ".codex": ""})
}

func TestACommandAfterTheDaemonHasDiedIsStillRecorded(t *testing.T) {
	t.Parallel()
	r := e2e.NewRig(t)
	r.Write("notes.txt", "keep\n")
	hook(r, "beforeSubmitPrompt", e2e.Args{"prompt": "Tidy up"})
	r.KillDaemon() // no keeper runs, so nothing else starts another
	command := e2e.Args{"tool_name": "Shell", "tool_use_id": "1", "tool_input": e2e.Args{"command": "rm notes.txt"}}
	hook(r, "preToolUse", command)
	e2e.Must(t, os.Remove(r.Path("notes.txt")))
	hook(r, "postToolUse", command)
	r.MustCLI("undo", "--by", "cursor")
	wantFiles(r, map[string]string{"notes.txt": "keep\n"})
}

func TestAHookNeverStandsInTheWay(t *testing.T) {
	t.Parallel()
	r := e2e.NewRig(t)
	if answer := hook(r, "preToolUse", e2e.Args{"tool_name": "Read"}); answer != "" {
		t.Errorf("without a daemon, it answered %q", answer)
	}

	settings := filepath.Join(r.Home, ".gemini", "extensions", "deskrig", "hooks", "hooks.json")
	r.MustCLI("connect", "gemini")
	var installed struct {
		Hooks map[string][]struct{ Hooks []struct{ Command string } }
	}
	e2e.Must(t, json.Unmarshal([]byte(r.Read(settings)), &installed))
	command := installed.Hooks["BeforeTool"][0].Hooks[0].Command
	gone := strings.Replace(command, "deskrig' hook", "gone' hook", 1)
	for _, text := range []string{gone, "echo '{' | " + command} {
		if out := e2e.Run(t, r.Program("sh", "-c", text)); gone == command || out.Code != 0 || out.Stdout+out.Stderr != "" {
			t.Errorf("%s gave %+v", text, out)
		}
	}
}

func TestAHookTellsOfACrashedService(t *testing.T) {
	t.Parallel()
	r := e2e.NewRig(t)
	hook(r, "beforeSubmitPrompt", e2e.Args{"prompt": "Fix the API"})
	e2e.Run(t, r.Program("mkfifo", "gate"))
	r.MustCLI("call", "process_start", "--name", "api", "--command", "echo up; cat gate; exit 3", "--ready_log", "up")
	r.Write("gate", "no database\n")
	var answer string
	e2e.Eventually(t, "a hook has news", func() bool {
		answer = hook(r, "postToolUse", e2e.Args{"tool_name": "Read"})
		return answer != ""
	})
	wantIn(t, answer, `"additional_context"`, "The service api crashed with exit code 3", "no database")
}
