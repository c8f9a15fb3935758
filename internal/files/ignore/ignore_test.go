package ignore

import (
	"flag"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"
	"pgregory.net/rapid"

	"github.com/deskrig/deskrig/internal/base/realpath"
	"github.com/deskrig/deskrig/internal/base/spawn"
)

// The seed is fixed, unless -rapid.seed gives another.
func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	m.Run()
}

// rig is a home folder with a repository in work/app.
type rig struct {
	t         testing.TB
	home, dir string
	env       spawn.Env
}

func newRig(t testing.TB, initFlags ...string) *rig {
	if _, err := exec.LookPath("git"); err != nil && os.Getenv("CI") == "" {
		t.Skip(err)
	}
	home, _ := realpath.Resolve(t.TempDir())
	r := &rig{t: t, home: home, dir: filepath.Join(home, "work", "app")}
	r.env = spawn.Env{"HOME=" + home, "USERPROFILE=" + home, "GIT_CONFIG_SYSTEM=" + filepath.Join(home, "system")}
	for _, name := range []string{"main.go", "a.log", "B.LOG", "out/a.js", "out/deep/b.js", "out/deep/c.js"} {
		r.write(name, "")
	}
	r.write("~/logs", "*.log\n")
	r.git(append([]string{"-c", "init.defaultBranch=topic/a", "init", "-q"}, initFlags...)...)
	return r
}

func (r *rig) write(name, content string) {
	path := relativeTo(r.dir, expandHome(name, r.env))
	if os.MkdirAll(filepath.Dir(path), 0o755) != nil || os.WriteFile(path, []byte(content), 0o644) != nil {
		r.t.Fatalf("cannot write %s", path)
	}
}

func (r *rig) git(words ...string) string {
	cmd := exec.Command("git", words...)
	cmd.Dir = r.dir
	cmd.Env = r.env
	out, err := cmd.Output()
	if err != nil {
		r.t.Fatalf("git %s: %v", words, err)
	}
	return string(out)
}

// listings returns the files that the rules keep, and those that git lists.
func (r *rig) listings() (ours, gits []string) {
	var walk func(dir, prefix string, rules *Rules)
	walk = func(dir, prefix string, rules *Rules) {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			switch path := Join(dir, entry.Name()); {
			case entry.Name() == ".git", rules.Ignores(path, entry.IsDir()):
			case entry.IsDir():
				walk(path, prefix+entry.Name()+"/", rules.Enter(path, nil))
			default:
				ours = append(ours, prefix+entry.Name())
			}
		}
	}
	walk(r.dir, "", In(r.dir, Options{Env: r.env}))
	listed := r.git("ls-files", "-z", "--cached", "--others", "--exclude-standard")
	gits = strings.FieldsFunc(listed, func(c rune) bool { return c == 0 })
	slices.Sort(ours)
	slices.Sort(gits)
	return ours, gits
}

func (r *rig) wantAsGit(wantsLog bool) {
	r.t.Helper()
	ours, gits := r.listings()
	if !slices.Equal(ours, gits) || slices.Contains(gits, "a.log") != wantsLog {
		r.t.Errorf("got %q\ngit has %q", ours, gits)
	}
}

func TestRulesAreFoundWhereGitFindsThem(t *testing.T) {
	const setting = "[core]\n\texcludesFile = ~/logs\n"
	includeIf := func(condition string) func(*rig) {
		return func(r *rig) {
			r.write("~/.gitconfig", "[includeIf \""+condition+"\"]\n\tpath = more\n")
			r.write("~/more", setting)
			r.git("remote", "add", "origin", "https://example.com/team/app.git")
		}
	}
	for name, prepare := range map[string]func(*rig){
		"the default file":  func(r *rig) { r.write("~/.config/git/ignore", "*.log\n") },
		"the user's config": func(r *rig) { r.write("~/.gitconfig", "\uFEFF[Core] ExcludesFile = \"~/logs\" ; mine\r\n") },
		"the XDG config":    func(r *rig) { r.write("~/.config/git/config", setting) },
		"the system's":      func(r *rig) { r.write("~/system", setting) },
		"the repository's":  func(r *rig) { r.git("config", "core.excludesFile", "../../logs") },
		"gitdir":            includeIf("gitdir:~/work/"),
		"gitdir, relative":  includeIf("gitdir:work/app/.git"),
		"gitdir, any case":  includeIf("gitdir/i:./WORK/"),
		"onbranch":          includeIf("onbranch:topic/"),
		"hasconfig":         includeIf("hasconfig:remote.*.url:https://example.com/team/**"),
		"the variables": func(r *rig) {
			r.env = append(r.env, "GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=core.excludesFile", "GIT_CONFIG_VALUE_0=~/logs")
		},
		"an include": func(r *rig) {
			r.write("~/.gitconfig", "[include]\n\tpath = dotfiles/git\n")
			r.write("~/dotfiles/git", setting)
		},
		"GIT_CONFIG_GLOBAL": func(r *rig) {
			r.write("~/other", setting)
			r.env = r.env.With("GIT_CONFIG_GLOBAL", filepath.Join(r.home, "other"))
		},
		"any letter case": func(r *rig) {
			r.git("config", "core.ignoreCase", "true")
			r.write(".gitignore", "*.Log\nOUT/\n")
		},
		"a linked work tree": func(r *rig) {
			r.git("-c", "user.name=a", "-c", "user.email=a@example.com", "commit", "--allow-empty", "-qm", "first")
			r.git("worktree", "add", "-q", "../linked")
			r.git("config", "extensions.worktreeConfig", "true")
			r.write(".git/info/exclude", "*.tmp\n")
			r.dir = filepath.Join(r.home, "work", "linked")
			r.git("config", "--worktree", "core.excludesFile", "~/logs")
			for _, name := range []string{"a.log", "a.tmp", "main.go"} {
				r.write(name, "")
			}
		},
		"above an empty .git": func(r *rig) {
			r.write(".gitignore", "*.log\n*.js\n")
			_ = os.Mkdir(filepath.Join(r.dir, "out", ".git"), 0o755)
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			prepare(r)
			r.wantAsGit(false)
		})
	}
	for name, prepare := range map[string]func(*rig){
		"another folder":  includeIf("gitdir:~/play/"),
		"another branch":  includeIf("onbranch:main"),
		"another section": func(r *rig) { r.write("~/.gitconfig", "[other]\n\texcludesFile = ~/logs\n") },
		"a linked file":   func(r *rig) { _ = os.Symlink(filepath.Join(r.home, "logs"), filepath.Join(r.dir, ".gitignore")) },
		"switched off": func(r *rig) {
			r.write("~/.config/git/ignore", "*.log\n")
			r.git("config", "core.excludesFile", "")
		},
	} {
		t.Run("not from "+name, func(t *testing.T) {
			r := newRig(t)
			prepare(r)
			r.wantAsGit(true)
		})
	}
}

func TestATrackedFileIsNeverIgnored(t *testing.T) {
	r := newRig(t)
	r.write(".gitignore", "*.log\nout/\n!c.js\n")
	r.git("add", "-f", "out/deep/b.js")
	r.git("add", "-f", "--intent-to-add", "a.log")
	r.wantAsGit(true)
}

func TestPatternsMeanWhatTheyDoToGit(t *testing.T) {
	r := newRig(t)
	r.write("~/.gitconfig", "[core]\n\texcludesFile = ~/logs\n")
	for _, folder := range []string{"", "a/", "a/b/", "a/b/a/", "b/", "b/x.log/"} {
		for _, name := range []string{"f.log", "1.c", "ab", "{a,b}", "#n", "!n"} {
			r.write(folder+name, "")
		}
	}
	r.git("add", "-f", "a/b/f.log")
	part := rapid.SampledFrom([]string{
		"a", "b", "*", "**", "*.log", "?.c", "[!a]*", "[[:digit:]].c", "{a,b}", "a*", `\#n`, "#n", `\!n`, "ab  ",
	})
	line := rapid.Custom(func(t *rapid.T) string {
		pick := func(options ...string) string { return rapid.SampledFrom(options).Draw(t, "affix") }
		return pick("", "", "!", "/", "!/") + strings.Join(rapid.SliceOfN(part, 1, 3).Draw(t, "parts"), "/") + pick("\n", "/\n", "\r\n")
	})
	rapid.Check(t, func(t *rapid.T) {
		for _, name := range []string{".gitignore", "a/.gitignore", ".git/info/exclude", "~/logs"} {
			r.write(name, strings.Join(rapid.SliceOfN(line, 0, 3).Draw(t, "rules"), ""))
		}
		if ours, gits := r.listings(); !slices.Equal(ours, gits) {
			t.Fatalf("got %q\nwant %q", ours, gits)
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add("!/a/**/[[:alpha:]]{x}\\ \r\n", "a/b/c{x} ")
	f.Fuzz(func(t *testing.T, text, relative string) {
		if path.Clean(relative) != relative || !utf8.ValidString(text) || !utf8.ValidString(relative) {
			return
		}
		for _, l := range parse(text) {
			// The plain ends are only a short cut, and must never change the answer.
			if l.Matches(relative, relative) != doublestar.MatchUnvalidated(l.glob, relative) {
				t.Fatalf("%q on %q", l.glob, relative)
			}
		}
	})
}

const oddConfig = "# note\n[old.Style]\nflag\n[url \"a]\\\"b\"] insteadOf = \" x;y \" z \\\n w\\t ; note\n[alias]\nq = \"!f() { a; }\"\n"

func TestAConfigReadsAsGitReadsIt(t *testing.T) {
	r := newRig(t)
	r.write("odd", oddConfig)
	var got strings.Builder
	for _, s := range parseConfig(oddConfig) {
		name := strings.ReplaceAll(s.section+"."+s.subsection+"."+s.key, "..", ".")
		got.WriteString(strings.TrimSuffix(name+"="+s.value, "=true") + "\n")
	}
	if want := r.git("config", "--file", "odd", "--list"); got.String() != want {
		t.Errorf("got %q\nwant %q", &got, want)
	}
}

// No text keeps a later setting from being read.
func FuzzConfig(f *testing.F) {
	f.Add(oddConfig)
	f.Fuzz(func(t *testing.T, text string) {
		settings := parseConfig(text + "\n\n[core]\nkey = value\n")
		if len(settings) == 0 || settings[len(settings)-1] != (setting{"core", "", "key", "value"}) {
			t.Errorf("%q gave %q", text, settings)
		}
	})
}
