//go:build linux

package agents_test

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"

	"github.com/deskrig/deskrig/e2e"
	"github.com/deskrig/deskrig/e2e/connect/scripted"
)

// shown is a command of the guide, and the lines that the guide says it prints.
type shown struct {
	command string
	lines   []string
}

func readGuide(t *testing.T) (all []shown) {
	text, err := os.ReadFile(filepath.Join(e2e.Checkout(), "docs", "guide.md"))
	e2e.Must(t, err)
	for _, block := range regexp.MustCompile("(?s)```console\n(.*?)\n```").FindAllStringSubmatch(string(text), -1) {
		for line := range strings.SplitSeq(block[1], "\n") {
			if command, isCommand := strings.CutPrefix(line, "$ "); isCommand {
				all = append(all, shown{command: command})
			} else if line != "…" {
				all[len(all)-1].lines = append(all[len(all)-1].lines, line)
			}
		}
	}
	return all
}

// varying is ids, commits, clock times, and the milliseconds after an outcome.
var varying = regexp.MustCompile(`\b(undo|turn)_\w+|\b[0-9a-f]{10,}\b|[\d:-]{8,}|\bok +[\d.]+`)

func withoutWhatVaries(line string) string {
	return strings.Join(strings.Fields(varying.ReplaceAllString(line, "*")), " ")
}

// startInTerminal is the person opening another terminal.
func startInTerminal(r *e2e.Rig, dir, command string) {
	cmd := r.Program("sh", "-c", "exec "+command)
	cmd.Dir = dir
	cmd.SysProcAttr = nil
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: 120, Rows: 30})
	e2e.Must(r.T, err)
	r.T.Cleanup(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		_ = cmd.Wait()
		terminal.Close()
	})
	go func() { _, _ = io.Copy(io.Discard, terminal) }()
}

func TestTheGuideCanBeFollowed(t *testing.T) {
	t.Parallel()
	r := e2e.NewRig(t)
	home := func(name string) string { return filepath.Join(r.Home, name) }
	r.Dir = home("shop")
	e2e.Must(t, os.Mkdir(r.Dir, 0o755))
	model := scripted.NewModel(t, "", nil)
	model.Install(r)
	scripted.OfferPatches(r)
	t.Cleanup(func() { e2e.Run(t, r.Program("codex", "app-server", "daemon", "stop")) })
	// The person has a name in git, and says yes to the clients' own questions.
	r.Write(home(".gitconfig"), "[user]\nname = Test\nemail = test@example.com\n")
	r.Write(home(".claude/settings.json"), `{"permissions":{"defaultMode":"acceptEdits"}}`)
	r.Write(home(".claude.json"), fmt.Sprintf(`{"hasCompletedOnboarding":true,"projects":{%[1]q:%[3]s,%[2]q:%[3]s}}`,
		r.Dir, home("shop.worktrees/cake"), `{"hasTrustDialogAccepted":true}`))

	turns := []struct{ agent, cue string }{
		{"claude", model.Script("tea", scripted.Shell("echo 'tea 4' > prices.txt"), scripted.Shell("rm notes.txt"))},
		{"claude-2", model.Script("cake", scripted.Shell("echo 'cake 5' >> prices.txt"))},
		{"codex", model.Script("hours", scripted.Write(home("shop.worktrees/hours/hours.txt"), "9 to 5"))},
	}
	dir := r.Home
	for _, step := range readGuide(t) {
		if folder, isMove := strings.CutPrefix(step.command, "cd "); isMove {
			dir = filepath.Join(dir, folder)
			continue
		}
		if strings.HasPrefix(step.command, "claude ") || strings.HasPrefix(step.command, "deskrig agent ") {
			startInTerminal(r, dir, step.command+"' "+turns[0].cue+"'")
			wantState(r, turns[0].agent, "finished")
			turns = turns[1:]
			continue
		}
		cmd := r.Program("sh", "-c", "exec 2>&1; "+step.command)
		cmd.Dir = dir
		out := e2e.Run(t, cmd)
		printed := regexp.MustCompile(` cue:\w+:`).ReplaceAllString(strings.ReplaceAll(out.Stdout, r.Home, "~"), "")
		t.Logf("$ %s\n%s", step.command, printed)
		rest := strings.Split(printed, "\n")
		for _, line := range step.lines {
			at := slices.IndexFunc(rest, func(got string) bool { return withoutWhatVaries(got) == withoutWhatVaries(line) })
			if at < 0 {
				t.Errorf("it does not print %q", line)
			}
			rest = rest[at+1:]
		}
		if out.Code != 0 {
			t.Fatalf("it ends with %d", out.Code)
		}
	}
	if len(turns) > 0 {
		t.Errorf("the guide never starts %s", turns[0].agent)
	}
}
