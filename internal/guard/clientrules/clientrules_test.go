package clientrules

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/deskrig/deskrig/internal/base/spawn"
)

func newPlace(t testing.TB) Place {
	home, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	project := filepath.Join(home, "project")
	return Place{Env: spawn.Env{"HOME=" + home, "USERPROFILE=" + home}, Project: project, Dir: project}
}

func write(t testing.TB, place Place, name, text string) string {
	path := filepath.Join(place.Env.Home(), name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func onCommand(sets []*Set, command string) (decision Decision) {
	for _, set := range sets {
		if rule := set.Command(Text{command, Given}, Use{}); rule != nil {
			decision = max(decision, rule.Decision)
		}
	}
	return decision
}

// samples each deny or ask about git push, and nothing about ls.
var samples = []struct{ client, file, text string }{
	{"claude", ".claude/settings.json", "{\n\"permissions\": {\"deny\": [\"Bash(git push:*)\", \"Read(./.env)\", \"Edit(//a/**)\"]}\n}\n"},
	{"codex", ".codex/rules/a.rules", "# née\nfor verb in ['push']:\n  prefix_rule(\n    pattern=['git', verb], decision='forbidden')\n"},
	{"gemini", ".gemini/policies/a.toml", "[[rule]]\ntoolName = 'run_shell_command'\ncommandRegex = 'git push'\ndecision = 'deny'\n"},
	{"gemini", ".gemini/settings.json", `{"tools": {"exclude": ["run_shell_command(git push)"], "core": ["read_file"]}}`},
	{"opencode", "project/opencode.json", "{\n// née\n" + `"permission": {"bash": {"git push *": "deny"}, "read": {"~/a": "ask"},}}`},
	{"cursor", "project/.cursor/cli.json", `{"permissions": {"deny": ["Shell(git:push*)", "Read(**/*.{a,b})"]}}`},
	{"vscode", "project/.vscode/settings.json", `{"chat.tools.terminal.autoApprove": {"/^git push/i": false}}`},
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	utf16 := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder()
	for _, sample := range samples {
		windows := strings.ReplaceAll(sample.text, "\n", "\r\n")
		wide, _ := utf16.String(windows)
		for i, text := range []string{sample.text, windows, "\uFEFF" + windows, wide, strings.ReplaceAll(sample.text, "é", "\xe9")} {
			place := newPlace(t)
			write(t, place, sample.file, text)
			sets := (&Source{Top: place.Project}).For(Signs{Names: []string{sample.client}}, place)
			if onCommand(sets, "git push") == Allow || onCommand(sets, "ls") != Allow {
				t.Errorf("form %d of %s is misread", i, sample.file)
			}
		}
	}
}

func TestAChangeCountsAtOnce(t *testing.T) {
	place := newPlace(t)
	source := Source{Top: place.Project}
	want := func(decision Decision) {
		t.Helper()
		if got := onCommand(source.For(Signs{Names: []string{"codex"}}, place), "mv a b"); got != decision {
			t.Errorf("got %d, want %d", got, decision)
		}
	}
	want(Allow)
	path := write(t, place, ".codex/rules/a.rules", `prefix_rule(["rm"], "forbidden")`)
	want(Allow)
	write(t, place, ".codex/rules/a.rules", `prefix_rule(["mv"], "forbidden")`)
	want(Deny)
	long := time.Now().Add(-time.Hour)
	if os.Chtimes(path, long, long) != nil || os.Chtimes(filepath.Dir(path), long, long) != nil {
		t.Fatal("the times cannot be set")
	}
	want(Deny)
	write(t, place, "other/rules/b.rules", `prefix_rule(["mv"], "prompt")`)
	place.Env = place.Env.With("CODEX_HOME", filepath.Join(place.Env.Home(), "other"))
	want(Ask)
}

func TestClaudesPathsOnWindows(t *testing.T) {
	r := newReader(Place{Env: spawn.Env{"HOME=H", "USERPROFILE=H"}}, "windows", "")
	for pattern, want := range map[string]string{
		`//c/**/.env`: "|c:/**/.env", `//**/.env`: "|**/.env", `C:\keys\*`: "|C:/keys/*", `~\.ssh\**`: "H|.ssh/**", `/docs/a`: "T|docs/a",
	} {
		if rule := r.claudeAnchored(Rule{}, pattern, "T"); rule.Base+"|"+rule.Glob != want {
			t.Errorf("%s is %+v", pattern, rule)
		}
	}
}

func TestIgnoreFilesAgreeWithGit(t *testing.T) {
	place := newPlace(t)
	paths := []string{"a/a/a", "a/a/b.c", "a/b", "a/b.c", "b/a", "b/b/b", "b.c"}
	for _, path := range paths {
		write(t, place, "project/"+path, "")
	}
	git := func(args ...string) *exec.Cmd {
		cmd := place.Env.With("PATH", os.Getenv("PATH")).Command(t.Context(), "git", args...)
		cmd.Dir = place.Project
		return cmd
	}
	if err := git("init", "-q").Run(); err != nil {
		t.Skip("git: ", err)
	}
	name := `(a|b|\*|\*\*|\*\.c|\?|\[ab\])`
	rapid.Check(t, func(rt *rapid.T) {
		lines := rapid.SliceOfN(rapid.StringMatching(`!?/?`+name+`(/`+name+`){0,2}/?`), 1, 4).Draw(rt, "lines")
		write(t, place, "project/.gitignore", strings.Join(lines, "\n"))
		ignored, _ := git(append([]string{"check-ignore"}, paths...)...).Output()
		r := newReader(place, runtime.GOOS, "")
		r.ignoreFile(place.Project, ".gitignore", Read)
		set := newSet("", "", r.lists, place)
		for _, path := range paths {
			want := slices.Contains(strings.Fields(string(ignored)), path)
			if got := set.Path(Read, filepath.Join(place.Project, path), Use{}) != nil; got != want {
				rt.Fatalf("%s: got %v", path, got)
			}
		}
	})
}

func TestPastTheLimitEverythingAsks(t *testing.T) {
	place := newPlace(t)
	for count, want := range map[int]Decision{maxRules: Allow, maxRules + 1: Ask} {
		var text strings.Builder
		for i := range count {
			fmt.Fprintf(&text, `"Bash(tool%d *)",`, i)
		}
		write(t, place, ".claude/settings.json", `{"permissions": {"deny": [`+text.String()+`]}}`)
		if got := onCommand((&Source{Top: place.Project}).For(Signs{Names: []string{"claude"}}, place), "ls"); got != want {
			t.Errorf("with %d rules: got %d", count, got)
		}
	}
}

// Whatever a file holds, reading it ends, and another host comes to the same decisions.
func FuzzFiles(f *testing.F) {
	all := append(slices.Clone(samples), []struct{ client, file, text string }{
		{"codex", ".codex/config.toml", "default_permissions='p'\n[permissions.p]\nextends=':workspace'\n" +
			"filesystem={':workspace_roots'={'*.a'='deny'}}"},
		{"codex", "project/etc/codex/requirements.toml", "rules.prefix_rules=[{pattern=[{any_of=['a']}],decision='prompt'}]\n" +
			"permissions.filesystem.deny_read=['a']"},
		{"cursor", "project/.cursorignore", "a/\n!b*\n/[c-d]/**\n"},
	}...)
	for i, sample := range all {
		f.Add(uint8(i), sample.text, "git push")
	}
	place := newPlace(f)
	f.Fuzz(func(t *testing.T, which uint8, text, subject string) {
		sample := all[int(which)%len(all)]
		defer os.Remove(write(t, place, sample.file, text))
		source := Source{Top: place.Project}
		here := source.For(Signs{Names: []string{sample.client}}, place)
		there := source.Forwarded(Encode(here), place)
		if len(here) != len(there) || onCommand(here, subject) != onCommand(there, subject) {
			t.Fatal("the hosts differ on the command")
		}
		for i, set := range here {
			set.Command(Text{subject, Start}, Use{})
			path := filepath.Join(place.Project, subject)
			if (set.Path(Read, path, Use{}) == nil) != (there[i].Path(Read, path, Use{}) == nil) {
				t.Fatal("the hosts differ on the path")
			}
		}
	})
}

func TestCaseAndTheEncodingOfAccentsDoNotMatter(t *testing.T) {
	place := newPlace(t)
	const composed, decomposed = "cl\u00e9s", "CLE\u0301S"
	for _, names := range [][2]string{{composed, decomposed}, {decomposed, composed}} {
		write(t, place, "project/opencode.json", `{"permission": {"read": {"`+names[0]+`/*": "deny"}}}`)
		write(t, place, "project/.cursorignore", names[0])
		sets := (&Source{Top: place.Project}).For(Signs{Names: []string{"opencode", "cursor"}}, place)
		misses := func(set *Set) bool { return set.Path(Read, filepath.Join(place.Project, names[1], "a"), Use{}) == nil }
		if len(sets) != 2 || slices.ContainsFunc(sets, misses) {
			t.Errorf("a rule for %q misses %q", names[0], names[1])
		}
	}
}

func FuzzStarlark(f *testing.F) {
	f.Add(samples[1].text)
	f.Add("def f(a, *b):\n  if a: prefix_rule(*b, decision=a + 'x')\nx, y = [1], ('a',)\nwhile x: x += [z for z in y]\n")
	f.Add("a = 'b'" + strings.Repeat("+a", 5000))
	f.Fuzz(func(t *testing.T, text string) {
		for _, rule := range codexRules("a.rules", text) {
			if rule.Decision == Allow || (rule.Regexp == "" && rule.Problem == "") {
				t.Errorf("it gives %+v", rule)
			}
		}
	})
}

// The shortcuts of a matcher must never hide a match.
func FuzzPatterns(f *testing.F) {
	f.Add("git * --force*", "git push --force")
	f.Add(`"file_path":"a/b|\.env"`, "a/b")
	f.Add("**/[a-c]{x,y}\\*/**", "q/ax*/b")
	f.Fuzz(func(t *testing.T, pattern, subject string) {
		for _, rule := range []Rule{
			claudeCommand(Rule{Acts: Run}, pattern),
			{Acts: Run, Regexp: pattern, Argument: "command"},
			{Acts: Read, Regexp: pattern, Argument: "file_path"},
			{Acts: Read, Regexp: openCodeWildcard(pattern), Base: "/nowhere/p", Climbs: true},
			Rule{Acts: Read}.onGlob("/nowhere", pattern),
		} {
			rule.Decision = Deny
			set := newSet("", "", []List{{Rules: []Rule{rule}, Inherited: true}}, Place{})
			covers := func() bool {
				return set.Command(Text{subject, Given}, Use{}) != nil || set.Path(Read, filepath.Join("/nowhere", subject), Use{}) != nil
			}
			quickly := covers()
			for _, m := range set.lists[0].matchers {
				m.literal = ""
			}
			isASCII := !strings.ContainsFunc(pattern+subject, func(r rune) bool { return r >= utf8.RuneSelf })
			if isASCII && covers() != quickly {
				t.Errorf("%+v", rule)
			}
		}
	})
}
