//go:build linux

package agents_test

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"

	"github.com/deskrig/deskrig/e2e"
	"github.com/deskrig/deskrig/e2e/connect/scripted"
)

var kinds = []string{"claude", "codex", "gemini", "opencode"}

// withRealClients returns a connected rig. Each client may edit files, and asks before most commands.
func withRealClients(t *testing.T, connect ...string) (*e2e.Rig, *scripted.Model) {
	r := e2e.NewRig(t)
	model := scripted.NewModel(t, "", nil)
	model.Install(r)
	scripted.OfferPatches(r)
	home := func(name string) string { return filepath.Join(r.Home, name) }
	r.Write(home(".claude/settings.json"), `{"permissions":{"defaultMode":"acceptEdits"}}`)
	// Codex gives its servers few variables, so a child of its own gets these from a profile.
	var variables strings.Builder
	for _, entry := range r.Env {
		name, value, _ := strings.Cut(entry, "=")
		fmt.Fprintf(&variables, "%s='%s'\n", name, value)
	}
	r.Write(home("model.env"), variables.String())
	r.Config(trusted + `
[profiles.claude]
kind = "claude"
env_file = "~/model.env"
[profiles.gemini]
kind = "gemini"
args = ["--approval-mode", "auto_edit"]
env_file = "~/model.env"
`)
	e2e.Run(t, r.Program("git", "init", "-q"))
	r.MustCLI(append([]string{"connect"}, connect...)...)
	return r, model
}

func headless(r *e2e.Rig, kind, prompt string) string {
	r.T.Helper()
	words := scripted.Headless(kind, prompt)
	out := e2e.Run(r.T, r.Program(words[0], words[1:]...))
	if out.Code != 0 {
		r.T.Fatalf("%s: exit %d\n%s%s", kind, out.Code, out.Stdout, out.Stderr)
	}
	return out.Stdout
}

func TestAPlainAgentsOwnToolsAreOnRecordAndItDelegates(t *testing.T) {
	for i, kind := range kinds {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			r, model := withRealClients(t)
			child := kinds[(i+1)%len(kinds)]
			r.Write("notes.txt", "keep\n")
			r.Write(".env", "KEY=1\n")
			damage := "rm notes.txt; echo lost > .env; " + e2e.Binary(t) + " token add mine"
			review := model.Script("review", scripted.Say("Looks\n\nfine, 好."))
			cue := model.Script("work",
				scripted.Shell(damage), scripted.Write(r.Path("new.txt"), "hello"),
				scripted.Call("file_write", e2e.Args{"path": "ours.txt", "content": "a"}),
				scripted.Call("agent_run", e2e.Args{"kind": child, "prompt": review}),
				scripted.Call("agent_wait", e2e.Args{})) // on a busy machine, the child may be slow to start
			wantIn(t, headless(r, kind, cue), scripted.Answer)
			wantIn(t, model.Results(), `Looks\n\nfine, 好.`, `\"agent\":\"`+child+`\"`)
			if _, err := os.Stat(filepath.Join(r.State, "tokens.json")); err == nil {
				t.Error("its shell has made a token")
			}

			var got []string
			entries := audit(r, "--client", kind)
			for _, e := range entries {
				if e.Outcome == "POLICY_DENIED" {
					continue
				}
				what := fmt.Sprint(e.Arguments["prompt"], e.Arguments["command"], e.Arguments["path"])
				got = append(got, e.Via+" "+strings.TrimSpace(strings.NewReplacer("<nil>", "", r.Dir+"/", "").Replace(what)))
				if e.Agent != kind || e.Turn == "" || e.Turn != entries[0].Turn {
					t.Errorf("%+v is not in the turn of %s", e, kind)
				}
			}
			slices.Sort(got)
			if want := []string{"hook " + cue, "hook new.txt", "hook " + damage, "stdio " + review, "stdio ours.txt"}; !slices.Equal(got, want) {
				t.Errorf("the log has %q, want %q", got, want)
			}

			wantChanges(r, kind+": ours.txt", kind+": new.txt", kind+": .env notes.txt", "outside: .env notes.txt")
			for _, change := range changes(r)[:3] {
				if change.Turn != entries[0].Turn || change.Prompt != cue {
					t.Errorf("%+v is not under the prompt", change)
				}
			}
			r.MustCLI("undo", "--by", kind)
			wantFiles(r, map[string]string{"notes.txt": "keep\n", ".env": "KEY=1\n", "new.txt": "", "ours.txt": ""})
		})
	}
}

// pressUntil presses more than once, since clients ignore a key that comes just after their question.
func pressUntil(t *testing.T, keys io.Writer, key string, taken func() bool) {
	t.Helper()
	pressed := time.Now()
	e2e.Eventually(t, "the agent takes "+strconv.Quote(key), func() bool {
		done := taken()
		if !done && time.Since(pressed) > time.Second {
			press(t, keys, key)
			pressed = time.Now().Add(4 * time.Second)
		}
		return done
	})
}

func TestARealAgentWorksForAnother(t *testing.T) {
	for _, kind := range kinds {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			r, model := withRealClients(t, kind)
			r.Write(filepath.Join(r.Home, ".codex/rules/ask.rules"), `prefix_rule(pattern=["mkfifo"], decision="prompt")`)
			r.Write("opencode.json", `{"permission":{"bash":{"mkfifo *":"ask"}}}`)
			r.Write("secret.txt", "plum-42\n")
			lead := r.Agent("--client", "lead")
			run := func(prompt string) *e2e.Result {
				return lead.Call("agent_run", e2e.Args{"agent": kind, "prompt": prompt})
			}
			echoes := func(name, text string) {
				t.Helper()
				cue := scripted.Cue(name)
				settled(lead, run(text+" "+cue)).WantField("status", "done").WantBody(scripted.Echo(cue))
			}

			long := "The reply."
			for i := range 100 { // Gemini CLI would take equal lines for a loop
				long += fmt.Sprintf("\nLine %d is %x.", i, sha256.Sum256([]byte{byte(i)}))
			}
			first := model.Script("first", scripted.Write(r.Path("new.txt"), "hello"), scripted.Say(long))
			started := settled(lead, lead.Call("agent_run", e2e.Args{"kind": kind, "prompt": "--help " + first})).WantBody(long)
			session := started.WantField("changed", 1).Str("session_id")
			t.Cleanup(func() {
				if t.Failed() {
					t.Log(screenOf(r, session))
				}
			})

			echoes("text", "!touch ran\n/quit\n@secret.txt")
			wantIn(t, model.Requests(), `!touch ran\n/quit\n`, "An agent sent this")
			if _, err := os.Stat(r.Path("ran")); err == nil || strings.Contains(model.Requests(), "plum-42") {
				t.Error("the prompt did not stay text")
			}

			settled(lead, run(model.Script("fail", scripted.Step{Fail: true}))).WantField("status", "failed").WantInBody("turn failed")
			wantState(r, kind, "failed")

			keys := keyboard(r, kind)
			asking := run(model.Script("ask", scripted.Shell("mkfifo asked"))).WantField("status", "needs_person")
			wantState(r, kind, "waiting_approval")
			press(t, keys, "x")
			e2e.Eventually(t, "the question shows", func() bool { return strings.Contains(screenOf(r, session), "mkfifo asked") })
			lead.Call("agent_wait", e2e.Args{"wait": 300}).WantField("status", "needs_person")
			press(t, keys, "\x15") // Claude Code puts an early key into its input box, where the answer would follow it
			no := map[string]string{"claude": "4", "codex": "n", "gemini": "3", "opencode": "\x1b"}[kind]
			pressUntil(t, keys, no, func() bool { return liveAgents(r)[kind].State != "waiting_approval" })
			settled(lead, asking).WantField("status", "failed").WantInBody("refused")
			wantState(r, kind, "waiting_input")

			hang := model.Script("hang", scripted.Step{Until: make(chan struct{})})
			hanging := lead.Call("agent_run", e2e.Args{"agent": kind, "prompt": "two\nlines " + hang, "wait": 0})
			e2e.Eventually(t, "the model is asked", func() bool { return strings.Contains(model.Requests(), hang) })
			if kind == "opencode" { // the first Esc only asks for a second
				press(t, keys, "\x1b")
				e2e.Eventually(t, "it asks", func() bool { return strings.Contains(screenOf(r, session), "again to interrupt") })
				wantState(r, kind, "working")
			}
			r.MustCLI("tasks", "--cancel", hanging.Str("task_id"))
			echoes("after", "Go on.")
			if prompts := audit(r, "--tool", "prompt"); strings.Contains(fmt.Sprint(prompts[len(prompts)-1]), hang) {
				t.Errorf("the cancelled prompt was sent again: %v", prompts[len(prompts)-1])
			}

			largest := strings.Repeat("0123456789abcde\n", 16<<10-1)
			echoes("large", largest)
			wantIn(t, model.Requests(), strings.ReplaceAll(largest, "\n", `\n`))
		})
	}
}

func TestTwoPlainCodexTerminalsAreToldApart(t *testing.T) {
	t.Parallel()
	r, model := withRealClients(t, "codex")
	config := filepath.Join(r.Home, ".codex", "config.toml")
	r.Write(config, strings.Replace(r.Read(config), "[mcp_servers.deskrig]", "[mcp_servers.deskrig]\ndefault_tools_approval_mode = \"approve\"", 1))
	t.Cleanup(func() {
		var updater struct{ PID int }
		record, _ := os.ReadFile(filepath.Join(r.Home, ".codex", "app-server-daemon", "daemon-updater.pid"))
		if json.Unmarshal(record, &updater) == nil && updater.PID > 1 { // it would outlive the server
			_ = syscall.Kill(updater.PID, syscall.SIGKILL)
		}
		e2e.Run(t, r.Program("codex", "app-server", "daemon", "stop"))
	})
	// These are the person's own terminals, not Deskrig's.
	for _, name := range []string{"codex", "codex-2"} {
		cue := model.Script(name, scripted.Shell("echo a > shell-"+name), scripted.Call("file_write", e2e.Args{"path": "ours-" + name, "content": "a"}))
		cmd := r.Program("codex", cue)
		cmd.SysProcAttr = nil
		terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: 120, Rows: 30})
		e2e.Must(t, err)
		t.Cleanup(func() {
			_ = cmd.Process.Kill()
			_ = cmd.Wait()
			terminal.Close()
		})
		go func() { _, _ = io.Copy(io.Discard, terminal) }()
		wantState(r, name, "finished")
	}
	for _, name := range []string{"codex", "codex-2"} {
		var got []string
		for _, e := range audit(r) {
			if e.Agent == name && e.Tool != "prompt" {
				got = append(got, fmt.Sprint(e.Tool, " ", cmp.Or(e.Arguments["command"], e.Arguments["path"])))
			}
		}
		if want := []string{"Bash echo a > shell-" + name, "file_write ours-" + name}; !slices.Equal(got, want) {
			t.Errorf("%s did %q, want %q", name, got, want)
		}
	}
	if servers := e2e.Run(t, r.Program("codex", "app-server", "daemon", "version")); !strings.Contains(servers.Stdout, "running") {
		t.Errorf("they shared no server: %+v", servers)
	}
}
