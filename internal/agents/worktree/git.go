package worktree

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os/exec"
	"runtime"
	"slices"
	"strings"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/secret"
	"github.com/deskrig/deskrig/internal/base/spawn"
)

// maxOutput holds the paths of about a million files.
const maxOutput = 64 << 20

// git runs the real git in one folder, as the caller would: with its environment and
// in its sandbox, since a repository's config can name any program as a hook or filter.
type git struct {
	dir     string
	env     spawn.Env
	confine func(words []string, own ...string) ([]string, error)

	// writable are the folders that it may change besides the sandbox's own.
	writable []string
	input    string

	// limit is the most bytes of output, after which git is ended.
	limit int
}

func newGit(env spawn.Env, confine func([]string, ...string) ([]string, error)) git {
	// A hook that calls Deskrig has these set for its own checkout.
	env = env.Without("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX", "GIT_OBJECT_DIRECTORY")
	return git{confine: confine, limit: maxOutput,
		env: env.WithAll(map[string]string{"GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0"})}
}

func (g git) in(dir string) git {
	g.dir = dir
	return g
}

func (g git) writing(folders ...string) git {
	g.writable = slices.Concat(g.writable, folders)
	return g
}

func (g git) with(variable, value string) git {
	g.env = g.env.With(variable, value)
	return g
}

// reading gives it paths on its standard input, for -z.
func (g git) reading(paths []string) git {
	g.input = strings.Join(append(slices.Clip(paths), ""), "\x00")
	return g
}

// run returns the output without its last line end, also beside an error.
func (g git) run(ctx context.Context, args ...string) (string, error) {
	words := []string{"git", "-c", "core.fsmonitor=false", "-c", "submodule.recurse=false"}
	if runtime.GOOS == "windows" {
		// A worktree's paths are longer than the main checkout's, and git stops at 260 characters.
		words = append(words, "-c", "core.longpaths=true")
	}
	words = append(words, args...)
	if g.confine != nil {
		var err error
		words, err = g.confine(words, g.writable...)
		if err != nil {
			return "", err
		}
	}
	stdout, stderr := bounded{room: g.limit}, bounded{room: maxOutput}
	cmd := g.env.Command(ctx, words[0], words[1:]...)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = g.dir, strings.NewReader(g.input), &stdout, &stderr
	err := cmd.Run()
	output := strings.TrimSuffix(stdout.String(), "\n")
	switch {
	case err == nil:
		return output, nil
	case ctx.Err() != nil:
		return output, ctx.Err()
	case stdout.room == 0:
		return output, fault.New(fault.TooLarge, "git names too many files in %s. Add what is generated to .gitignore.", g.dir)
	case exitCode(err) < 0:
		return output, fault.New(fault.Unavailable, "git could not be run (%w). Worktrees need it on PATH.", err)
	}
	command := args[max(slices.IndexFunc(args, func(word string) bool { return word != "-c" && !strings.Contains(word, "=") }), 0)]
	said := secret.Text(strings.TrimSpace(cmp.Or(stderr.String(), stdout.String())))
	return output, fault.New(fault.Unavailable, "git %s failed in %s (%w): %.2000s", command, g.dir, err, said)
}

// bounded keeps the start of an output, and then fails, which closes the program's pipe.
type bounded struct {
	strings.Builder
	room int
}

func (b *bounded) Write(data []byte) (int, error) {
	n, _ := b.Builder.Write(data[:min(len(data), b.room)])
	b.room -= n
	if n < len(data) {
		return n, io.ErrShortWrite
	}
	return n, nil
}

// list runs a command that has -z.
func (g git) list(ctx context.Context, args ...string) ([]string, error) {
	output, err := g.run(ctx, args...)
	return strings.FieldsFunc(output, func(r rune) bool { return r == 0 }), err
}

// commit returns the commit that a name stands for, or "".
func (g git) commit(ctx context.Context, name string) string {
	id, _ := g.run(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", name+"^{commit}")
	return id
}

func (g git) isAncestor(ctx context.Context, ancestor, of string) bool {
	_, err := g.run(ctx, "merge-base", "--is-ancestor", ancestor, of)
	return err == nil
}

// scratchCommit makes a commit for Deskrig's own use, which needs no identity of the person's.
func (g git) scratchCommit(ctx context.Context, tree, parent, message string) (string, error) {
	return g.run(ctx, "-c", "user.name=Deskrig", "-c", "user.email=deskrig@localhost", "commit-tree", "-p", parent, "-m", message, tree)
}

// exitCode returns -1 for an error that is no program's exit.
func exitCode(err error) int {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	}
	return -1
}
