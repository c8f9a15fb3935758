package gitloss

import (
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/deskrig/deskrig/internal/base/gitdir"
	"github.com/deskrig/deskrig/internal/base/spawn"
)

// checkout looks at one working tree. After the first failure its answers are empty, and err is set.
type checkout struct {
	ctx context.Context
	env spawn.Env

	// dir is where the command runs, in the checkout whose top is root.
	dir, root string

	loss Loss
	err  error
}

var errUnknown = errors.New("what the command would do is not known")

func open(ctx context.Context, dir string, env spawn.Env) *checkout {
	c := &checkout{ctx: ctx, dir: dir, env: env}
	c.root = filepath.FromSlash(strings.TrimSuffix(c.git("rev-parse", "--show-toplevel"), "\n"))
	repository, ok := gitdir.At(c.root)
	// Even reading a split index sets the time of its shared part.
	entries, _ := os.ReadDir(repository.Dir)
	if !ok || slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return strings.HasPrefix(entry.Name(), "sharedindex.") }) {
		c.err = errUnknown
	}
	return c
}

// git runs a command that compares no file of the working tree, since that would
// run the repository's filters, and that writes nothing.
func (c *checkout) git(args ...string) string {
	if c.err != nil {
		return ""
	}
	settings := []string{"-c", "core.fsmonitor=false", "-c", "core.quotePath=false", "-c", "index.sparse=false"}
	cmd := c.env.Command(c.ctx, "git", append(settings, args...)...)
	cmd.Dir = c.dir
	output, err := cmd.Output()
	c.err = err
	return string(output)
}

// commit returns the id of what a revision names, or "".
func (c *checkout) commit(revision string) string {
	if c.err != nil || strings.HasPrefix(revision, "-") {
		return ""
	}
	id := c.git("rev-parse", "--verify", "--quiet", revision+"^{commit}")
	if exit, ok := errors.AsType[*exec.ExitError](c.err); ok && exit.ExitCode() == 1 {
		c.err = nil
	}
	return strings.TrimSpace(id)
}

func (c *checkout) mustCommit(revision string) string {
	id := c.commit(revision)
	if id == "" {
		c.err = errUnknown
	}
	return id
}

// branch returns the name of the one that is checked out, or HEAD.
func (c *checkout) branch() string {
	return strings.TrimPrefix(strings.TrimSpace(c.git("rev-parse", "--symbolic-full-name", "HEAD")), "refs/heads/")
}

func (c *checkout) loseFile(name string) {
	c.loss.Files = append(c.loss.Files, filepath.Join(c.root, filepath.FromSlash(name)))
}

func fields(output string) []string {
	return strings.FieldsFunc(output, func(r rune) bool { return r == 0 })
}

// loseEdits adds the tracked files that differ from the index, and returns how many it looked at.
func (c *checkout) loseEdits(paths []string) int {
	entries := fields(c.git(append([]string{"ls-files", "--stage", "--full-name", "-z", "--"}, paths...)...))
	repository, _ := gitdir.At(c.root)
	index, indexErr := os.Stat(repository.IndexPath())
	if c.err != nil || indexErr != nil {
		return 0
	}
	tracked, _ := repository.Index() // without it, each file is read
	for _, entry := range entries {
		about, name, _ := strings.Cut(entry, "\t")
		mode, about, _ := strings.Cut(about, " ")
		id, stage, _ := strings.Cut(about, " ")
		i, known := slices.BinarySearchFunc(tracked, name, func(t gitdir.Tracked, name string) int { return strings.Compare(t.Path, name) })
		// A file that was written in the same tick as the index may have changed since.
		asIndexed := func(info fs.FileInfo) bool {
			return known && tracked[i].Matches(info) && info.ModTime().Before(index.ModTime())
		}
		switch {
		case c.ctx.Err() != nil:
			c.err = c.ctx.Err()
			return 0
		case mode == "160000": // a submodule, into which git may be set to go on
			c.loss.Partial = true
		case stage != "0" || differs(filepath.Join(c.root, name), mode, id, asIndexed):
			c.loseFile(name)
		}
	}
	return len(entries)
}

// differs takes a file that is only equal after a filter for changed, unless git has seen it as it is.
func differs(path, mode, id string, asIndexed func(fs.FileInfo) bool) bool {
	const maxHashed = 256 << 20
	info, err := os.Lstat(path)
	switch {
	case err != nil:
		return !errors.Is(err, fs.ErrNotExist)
	case info.Mode().IsRegular() && runtime.GOOS != "windows" && (info.Mode()&0o100 != 0) != (mode == "100755"):
		return true
	case asIndexed(info):
		return false
	case info.Mode().Type() == fs.ModeSymlink:
		target, _ := os.Readlink(path)
		return !isBlob(id, strings.NewReader(target), int64(len(target)))
	case !info.Mode().IsRegular() || info.Size() > maxHashed:
		return true
	}
	file, err := os.Open(path)
	if err != nil {
		return true
	}
	defer file.Close()
	return !isBlob(id, file, info.Size())
}

func isBlob(id string, content io.Reader, size int64) bool {
	hash := sha1.New()
	if len(id) == 2*sha256.Size {
		hash = sha256.New()
	}
	fmt.Fprintf(hash, "blob %d\x00", size)
	_, err := io.Copy(hash, content)
	return err == nil && hex.EncodeToString(hash.Sum(nil)) == id
}

// compare returns the paths that differ between a commit and the index in one of these ways.
func (c *checkout) compare(commit, ways string, paths []string) []string {
	args := []string{"diff-index", "--cached", "--name-only", "--no-renames", "--ignore-submodules", "-z", "--diff-filter=" + ways}
	return fields(c.git(slices.Concat(args, []string{commit, "--"}, paths)...))
}

// loseStaged adds the files whose staged content is in no commit.
func (c *checkout) loseStaged(paths []string) {
	for _, name := range c.compare(c.mustCommit("HEAD"), "d", paths) {
		c.loseFile(name)
	}
}

// loseInTheWay adds the untracked files that lie where a commit has one of its own.
func (c *checkout) loseInTheWay(commit string, paths []string) {
	for _, name := range c.compare(commit, "D", paths) {
		if _, err := os.Lstat(filepath.Join(c.root, name)); err == nil || errors.Is(err, syscall.ENOTDIR) {
			c.loseFile(name)
		}
	}
}

// loseUntracked adds what git clean would remove with these flags.
func (c *checkout) loseUntracked(flags, paths []string) {
	for line := range strings.Lines(c.git(slices.Concat([]string{"clean", "--dry-run"}, flags, []string{"--"}, paths)...)) {
		name, removes := strings.CutPrefix(strings.TrimSuffix(line, "\n"), "Would remove ")
		if plain, err := strconv.Unquote(name); err == nil && name[0] == '"' {
			name = plain
		}
		if removes {
			c.loss.Files = append(c.loss.Files, filepath.Join(c.dir, name))
		}
	}
}

// loseCommits adds those that git rev-list selects with these arguments.
func (c *checkout) loseCommits(format string, args ...string) {
	const most = "--max-count=1000"
	for line := range strings.Lines(c.git(slices.Concat([]string{"rev-list", most, "--format=>" + format}, args, []string{"--"})...)) {
		if commit, ok := strings.CutPrefix(strings.TrimSpace(line), ">"); ok {
			c.loss.Commits = append(c.loss.Commits, commit)
		}
	}
}

// loseUnmerged adds the commits of tips that neither kept holds, nor any branch or tag but
// those named. A branch's own copy on a remote does not count: it may be gone by now.
func (c *checkout) loseUnmerged(tips, names []string, kept ...string) {
	var local, remote []string
	for _, name := range names {
		local = append(local, "--exclude="+name)
		remote = append(remote, "--exclude=*/"+name)
	}
	others := slices.Concat(local, []string{"--branches", "--tags", "--exclude=*/HEAD"}, remote, []string{"--remotes"})
	c.loseCommits("%h %s", slices.Concat(tips, []string{"--not"}, kept, others)...)
}
