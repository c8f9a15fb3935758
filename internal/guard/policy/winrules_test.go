package policy

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/deskrig/deskrig/internal/guard/policy/command"
	"github.com/deskrig/deskrig/internal/tool"
)

func (r *rig) wantIn(shell string, want Decision, text string) {
	r.t.Helper()
	cmd := r.command(text)
	cmd.Shell = shell
	if v := r.check(cmd); v.Decision() != want {
		r.t.Errorf("%s: %.200s: %s, want %s %v %v", shell, text, v.Decision(), want, v.Refusal, v.Concerns)
	}
}

// eachExample reads a shell's file of commands, which stand under their verdicts.
func eachExample(t testing.TB, shell string, use func(Decision, string)) {
	text, err := os.ReadFile("testdata/" + shell + ".txt")
	if err != nil {
		t.Fatal(err)
	}
	var want Decision
	for line := range strings.Lines(string(text)) {
		line = strings.TrimSpace(line)
		if heading, ok := map[string]Decision{"[allow]": Allow, "[ask]": Ask, "[deny]": Deny}[line]; ok {
			want = heading
		} else if line != "" {
			use(want, line)
		}
	}
}

func TestWindowsShellsAreJudged(t *testing.T) {
	r := newRig(t)
	for _, shell := range []string{"pwsh", "cmd"} {
		eachExample(t, shell, func(want Decision, text string) { r.wantIn(shell, want, text) })
	}
}

func TestWindowsRulesFitTheirExamples(t *testing.T) {
	r := newRig(t)
	for i := range windowsRules {
		rule := &windowsRules[i]
		if !slices.ContainsFunc(command.Text(rule.example, command.Setting{Shell: "pwsh"}).Runs, func(run command.Run) bool {
			return slices.ContainsFunc(rulesFor(run.Program),
				func(each compiledRule) bool { return each.rule == rule && each.matches(&run) })
		}) {
			t.Errorf("%q does not fit %q", rule.match, rule.example)
		}
		r.wantIn("pwsh", map[bool]Decision{true: Deny, false: Ask}[rule.catastrophic], rule.example)
		r.wantIn("pwsh", Allow, rule.harmless)
	}
}

func TestWindowsShellsObeyTheLists(t *testing.T) {
	r := newRig(t)
	r.cfg.Policy.DenyCommands = []string{"zap", "Invoke-WebRequest"}
	for _, text := range []string{
		"ZAP.cmd", `& ".\tools\zap.exe"`, "z''ap", "echo a,(zap)", "$a[(zap)]", "echo @(zap)", "@\"⏎$(zap)⏎\"@", "1 | % { zap }",
		"$a = $b = zap",
		"function f { zap }", "return zap", "[int]$(zap)", "saps zap", "iwr localhost", "echo a#b; zap", "foreach ($a in zap) {}",
		"do { } until (zap)",
	} {
		r.wantIn("pwsh", Deny, text)
	}
	for _, text := range []string{"& $x", "iex $x", "$x.Invoke()"} {
		r.wantIn("pwsh", Ask, text)
	}
	r.wantIn("pwsh", Allow, "Get-Date; echo zap; $zap = 'zap'.Trim()")
	for _, text := range []string{"(zap)", "dir & @zap", "call zap.bat", "for /f %a in ('zap') do echo %a", ">out zap"} {
		r.wantIn("cmd", Deny, text)
	}

	cmd := tool.Command{Text: "Tidy", Shell: "pwsh", Dir: r.caller.Dir, Env: r.caller.Env,
		Define: func(name string) (tool.Definition, bool) {
			return tool.Definition{Text: "if ($true) { zap }"}, name == "tidy"
		}}
	if got := r.check(cmd).Decision(); got != Deny {
		t.Errorf("a session's function: %s", got)
	}

	r.cfg.Policy.DenyCommands, r.cfg.Policy.AllowCommands = nil, []string{"git status", "Get-ChildItem"}
	r.wantIn("pwsh", Allow, "cd src; git status; gci")
	r.wantIn("pwsh", Deny, "gci | Remove-Item")
	r.wantIn("pwsh", Deny, "[IO.File]::Delete('README.md')")
}

func TestWindowsShellsBoundTheirWork(t *testing.T) {
	r := newRig(t)
	r.wantIn("pwsh", Allow, strings.Repeat("Write-Host \"line $i\" | Out-Null⏎", 20_000))
	r.wantIn("cmd", Allow, strings.Repeat("echo a line & dir⏎", 20_000))
	for _, text := range []string{strings.Repeat("(", 1<<20), strings.Repeat(`"$(`, 1<<18), strings.Repeat("$a=", 1<<18),
		"$x='ab'" + strings.Repeat(`; $x="$x$x"`, 100)} {
		r.wantIn("pwsh", Ask, text)
	}
	r.wantIn("cmd", Ask, "set x=ab"+strings.Repeat("⏎set x=%x%%x%", 100))
}

func FuzzWindowsShells(f *testing.F) {
	for _, shell := range []string{"pwsh", "cmd"} {
		eachExample(f, shell, func(_ Decision, text string) { f.Add(text, shell == "cmd") })
	}
	r := newRig(f)
	r.cfg.Policy.DenyCommands = []string{"zap"}
	f.Fuzz(func(t *testing.T, text string, isCmd bool) {
		cmd := r.command("zap\n" + text)
		if cmd.Shell = "pwsh"; isCmd {
			cmd.Shell = "cmd"
		}
		if r.check(cmd).Decision() == Allow {
			t.Errorf("%q hides the line before it", text)
		}
	})
}
