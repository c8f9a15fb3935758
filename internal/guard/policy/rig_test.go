package policy

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/tool"
)

// rig is a home folder with a project in it. Commands are judged, never run.
type rig struct {
	t      testing.TB
	home   string
	cfg    *config.Config
	caller *tool.Caller
	policy *Policy
}

func newRig(t testing.TB) *rig {
	base := realPath(t.TempDir())
	r := &rig{t: t, home: filepath.Join(base, "home"), cfg: config.Default()}
	project := filepath.Join(r.home, "project")
	r.caller = &tool.Caller{Project: project, Claim: tool.Claim{Via: tool.ViaStdio, Dir: project,
		Env: spawn.Env{"HOME=" + r.home, "USERPROFILE=" + r.home, "TMPDIR=" + filepath.Join(base, "tmp"), "PATH=" + os.Getenv("PATH")}}}
	r.policy = &Policy{State: config.Home(filepath.Join(r.home, ".deskrig")), Started: func(pid int) bool { return pid == 4242 }}
	for _, name := range []string{"project/.git/index", "project/src/main.go", "project/docs/a.md", "project/README.md",
		".deskrig/config.toml", "../tmp/a"} {
		r.write(name, "")
	}
	return r
}

// write makes a file in the home folder.
func (r *rig) write(name, content string) string {
	path := filepath.Join(r.home, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		r.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o755); err != nil {
		r.t.Fatal(err)
	}
	return path
}

func (r *rig) judge(effects tool.Effects) *Verdict {
	v := r.policy.Judge(context.Background(), r.cfg, r.caller, &effects)
	return &v
}

func (r *rig) command(text string) tool.Command {
	return tool.Command{Text: strings.ReplaceAll(text, "⏎", "\n"), Shell: "bash", Dir: r.caller.Dir, Env: r.caller.Env}
}

func (r *rig) check(cmd tool.Command) *Verdict {
	return r.judge(tool.Effects{Commands: []tool.Command{cmd}})
}

// want judges each line of commands.
func (r *rig) want(want Decision, commands string) {
	r.t.Helper()
	for line := range strings.Lines(commands) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			if v := r.check(r.command(line)); v.Decision() != want {
				r.t.Errorf("%.200s: %s, want %s %v %v", line, v.Decision(), want, v.Refusal, v.Concerns)
			}
		}
	}
}
