// Package gitloss tells what a git command would take for good: edits, untracked
// files, commits. It writes nothing, and runs none of a repository's hooks, filters
// or monitors. It knows nothing of what is allowed.
package gitloss

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/deskrig/deskrig/internal/base/realpath"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/guard/policy/command"
)

// patience is how long a question may be held up for its list.
const patience = 5 * time.Second

// Loss is what a command would take, as the checkout stands now.
type Loss struct {
	// Files are absolute paths, in order. Commits are each an id and a subject, the newest first.
	Files, Commits []string

	// Partial says that it may take more.
	Partial bool
}

// IsNothing reports whether the command is known to take nothing.
func (l *Loss) IsNothing() bool { return !l.Partial && len(l.Files)+len(l.Commits) == 0 }

// Of takes the words after "git", which must be literal, and the environment that they would run in.
func Of(ctx context.Context, dir string, env spawn.Env, words []string) Loss {
	for len(words) > 2 && words[0] == "-C" {
		dir = from(dir, words[1])
		words = words[2:]
	}
	elsewhere := len(env.Only("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")) > 0
	if len(words) == 0 || subcommands[words[0]].look == nil || elsewhere {
		return Loss{Partial: true}
	}
	sub := subcommands[words[0]]
	var a arguments
	words = words[1:]
	if dashes := slices.Index(words, "--"); dashes >= 0 {
		a.hasDashes = true
		a.paths = words[dashes+1:]
		words = words[:dashes]
	}
	a.flags, a.operands = command.Options(words, sub.valueFlags)
	known := strings.Fields(sub.flags + " -q --quiet " + sub.valueFlags)
	if slices.ContainsFunc(slices.Collect(maps.Keys(a.flags)), func(flag string) bool { return !slices.Contains(known, flag) }) {
		return Loss{Partial: true}
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	c := open(ctx, dir, environment(env))
	sub.look(c, a)
	if c.err != nil {
		return Loss{Partial: true}
	}
	slices.Sort(c.loss.Files)
	c.loss.Files = slices.Compact(c.loss.Files)
	return c.loss
}

func from(dir, path string) string {
	if !filepath.IsAbs(path) {
		path = dir + string(filepath.Separator) + path
	}
	resolved, _ := realpath.Resolve(path)
	return cmp.Or(resolved, path)
}

// environment has only the user's settings of the caller's, so that no agent chooses the program.
func environment(callers spawn.Env) spawn.Env {
	env := spawn.Scrubbed(os.Environ()).WithAll(map[string]string{
		"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none", "LC_ALL": "C",
	})
	for _, name := range []string{"HOME", "XDG_CONFIG_HOME"} {
		if value := callers.Get(name); value != "" {
			env = env.With(name, value)
		}
	}
	return env
}

// arguments are a subcommand's. paths are those after "--".
type arguments struct {
	flags           map[string][]string
	operands, paths []string
	hasDashes       bool
}

func (a arguments) has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return a.flags[name] != nil })
}

// value returns that of the last use of one of these flags.
func (a arguments) value(names ...string) (value string) {
	for _, name := range names {
		if values := a.flags[name]; values != nil {
			value = values[len(values)-1]
		}
	}
	return value
}

// operand returns one, or else the fallback.
func (a arguments) operand(i int, fallback string) string {
	if i < len(a.operands) {
		return a.operands[i]
	}
	return fallback
}

// subcommands lists the flags that are understood. With any other, nothing is known.
var subcommands = map[string]struct {
	flags, valueFlags string
	look              func(*checkout, arguments)
}{
	"reset":    {"--hard", "", reset},
	"checkout": {"-f --force", "-B", checkOut},
	"switch":   {"-f --force --discard-changes", "-C --force-create", checkOut},
	"restore":  {"-S --staged -W --worktree", "-s --source", restore},
	"clean":    {"-f --force -d -x -X", "-e --exclude", clean},
	"rm":       {"-f --force -r", "", remove},
	"branch":   {"-D -d --delete -f --force", "", branch},
	"stash":    {"", "", stash},
	"push":     {"-f --force --force-with-lease --force-if-includes -u --set-upstream --no-verify -d --delete", "", push},
	"worktree": {"-f --force", "", worktree},
}

// everything is a pathspec for the whole checkout, from any folder in it.
var everything = []string{":/"}

// replace adds what goes when the index and the files are set to a commit's.
func (c *checkout) replace(commit string, paths []string) {
	c.loseStaged(paths)
	c.loseInTheWay(commit, paths)
	c.loseEdits(paths)
}

func reset(c *checkout, a arguments) {
	target := c.mustCommit(a.operand(0, "HEAD"))
	c.replace(target, everything)
	c.loseUnmerged([]string{"HEAD"}, []string{c.branch()}, target)
}

func checkOut(c *checkout, a arguments) {
	forced := a.has("-f", "--force", "--discard-changes")
	if name := a.value("-B", "-C", "--force-create"); name != "" {
		start := c.mustCommit(a.operand(0, "HEAD"))
		c.moveBranch(name, start)
		if forced {
			c.replace(start, everything)
		}
		return
	}
	source := ""
	paths := slices.Concat(a.operands, a.paths)
	if len(a.operands) > 0 {
		source = c.commit(a.operands[0])
		// It may be a tree, or a remote's branch.
		_, err := os.Lstat(filepath.Join(c.dir, a.operands[0]))
		c.loss.Partial = source == "" && (err != nil || a.hasDashes || forced)
	}
	if source != "" {
		paths = paths[1:]
	}
	switch {
	case len(paths) == 0:
		c.replace(cmp.Or(source, "HEAD"), everything)
	case source != "":
		c.replace(source, paths)
	case c.loseEdits(paths) == 0:
		c.loss.Partial = true
	}
}

func restore(c *checkout, a arguments) {
	paths := slices.Concat(a.operands, a.paths)
	source := a.value("-s", "--source")
	switch {
	case a.has("-S", "--staged"):
		c.replace(c.mustCommit(cmp.Or(source, "HEAD")), paths)
	case source != "":
		c.loseInTheWay(c.mustCommit(source), paths)
		fallthrough
	default:
		c.loseEdits(paths)
	}
}

func clean(c *checkout, a arguments) {
	var flags []string
	for name, values := range a.flags {
		for _, value := range values {
			switch name {
			case "-q", "--quiet": // which would hide the list
			case "-e", "--exclude":
				flags = append(flags, "--exclude="+value)
			default:
				flags = append(flags, name)
			}
		}
	}
	c.loseUntracked(flags, slices.Concat(a.operands, a.paths))
}

func remove(c *checkout, a arguments) {
	paths := slices.Concat(a.operands, a.paths)
	c.loseStaged(paths)
	c.loseEdits(paths)
	c.loss.Partial = true // the files themselves go too
}

func (c *checkout) moveBranch(name, start string) {
	if tip := c.commit("refs/heads/" + name); tip != "" {
		c.loseUnmerged([]string{tip}, []string{name}, start)
	}
	c.loss.Partial = c.loss.Partial || !isPlainName(name)
}

// isPlainName is false for shorthands such as @{-1}.
func isPlainName(name string) bool {
	return name != "" && name[0] != '-' && !strings.Contains(name, "@")
}

func branch(c *checkout, a arguments) {
	if !a.has("-D", "-d", "--delete") {
		c.moveBranch(a.operand(0, ""), c.mustCommit(a.operand(1, "HEAD")))
		return
	}
	names := slices.Concat(a.operands, a.paths)
	var tips []string
	for _, name := range names {
		tips = append(tips, c.mustCommit("refs/heads/"+name))
		c.loss.Partial = c.loss.Partial || !isPlainName(name)
	}
	c.loseUnmerged(tips, names)
}

func stash(c *checkout, a arguments) {
	if c.commit("refs/stash") == "" {
		return
	}
	c.loseCommits("%h %s", "--walk-reflogs", "refs/stash")
	if a.operand(0, "") == "drop" {
		entry := a.operand(1, "0")
		if !strings.HasPrefix(entry, "stash") {
			entry = "stash@{" + entry + "}"
		}
		c.loss.Commits = nil
		c.loseCommits("%h %s", "--no-walk", c.mustCommit(entry), "--max-count=1")
	}
}

// push goes by what was last fetched.
func push(c *checkout, a arguments) {
	c.loss.Partial = true
	if len(a.operands) < 2 {
		c.loseCommits("%h %s", c.mustCommit("@{push}"), "--not", "HEAD")
		return
	}
	for _, refspec := range a.operands[1:] {
		source, name, hasBoth := strings.Cut(strings.TrimPrefix(refspec, "+"), ":")
		if !hasBoth {
			name = source
		}
		if name == "HEAD" {
			name = c.branch()
		}
		name = strings.TrimPrefix(name, "refs/heads/")
		tip := c.commit("refs/remotes/" + a.operands[0] + "/" + name)
		switch {
		case tip == "":
		case source == "" || a.has("-d", "--delete"):
			c.loseUnmerged([]string{tip}, []string{name})
		default:
			c.loseCommits("%h %s", tip, "--not", c.mustCommit(source))
		}
	}
}

func worktree(c *checkout, a arguments) {
	dir := from(c.dir, a.operand(1, ""))
	*c = *open(c.ctx, dir, c.env)
	if c.root != dir {
		c.err = errUnknown
	}
	c.replace("HEAD", everything)
	c.loseUntracked([]string{"-d"}, nil)
	c.loss.Partial = true // its ignored files go too
}
