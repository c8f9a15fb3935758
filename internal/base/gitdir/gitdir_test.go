package gitdir

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func git(t testing.TB, dir string, args ...string) string {
	t.Helper()
	cmd := exec.Command("git", append([]string{"-c", "user.name=t", "-c", "user.email=t@example.com", "-C", dir}, args...)...)
	cmd.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull)
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("git %v: %v", args, err)
	}
	return strings.TrimSpace(string(out))
}

func checkout(t testing.TB, format string) string {
	dir := t.TempDir()
	git(t, dir, "init", "--object-format="+format)
	long := strings.Repeat("x", 140)
	for _, name := range []string{"a", "12345678", "d/e/好", "d/" + long, "z"} {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil || os.WriteFile(path, []byte(name), 0o644) != nil {
			t.Fatal("cannot write", name)
		}
	}
	git(t, dir, "add", "a", "12345678", "d")
	git(t, dir, "commit", "-m", "first")
	git(t, dir, "add", "--intent-to-add", "z")
	return dir
}

func TestTheIndexIsReadAsGitListsIt(t *testing.T) {
	for _, format := range []string{"sha1", "sha256"} {
		dir := checkout(t, format)
		repo, _ := At(dir)
		for _, version := range []string{"3", "4"} {
			git(t, dir, "update-index", "--index-version", version)
			files, err := repo.Index()
			got := ""
			for _, file := range files {
				got += file.Object + " " + file.Path + "\x00"
			}
			if want := git(t, dir, "ls-files", "-z", "--format=%(objectname) %(path)"); got != want || err != nil {
				t.Fatalf("%s, version %s: got %q, %v, want %q", format, version, got, err, want)
			}
			if info, _ := os.Stat(filepath.Join(dir, "a")); !files[1].Matches(info) || files[0].Matches(info) {
				t.Errorf("a is %+v", files[1])
			}
		}
	}
}

func TestHeadAndObjectsInALinkedWorktree(t *testing.T) {
	main := checkout(t, "sha1")
	linked := filepath.Join(t.TempDir(), "linked")
	git(t, main, "worktree", "add", linked)
	repo, _ := At(linked)
	for _, step := range [][]string{{"commit", "--allow-empty", "-m", "next"}, {"pack-refs", "--all"}, {"checkout", "--detach", "HEAD~"}} {
		git(t, linked, step...)
		if got, want := repo.Head(), git(t, linked, "rev-parse", "HEAD"); got != want || !repo.IsLinkedWorktree() {
			t.Errorf("after %v HEAD is %q, want %s", step, got, want)
		}
	}
	got := map[int]string{}
	ids := []string{strings.Repeat("1", 40), git(t, linked, "rev-parse", ":a")}
	if err := repo.ReadObjects(t.Context(), ids, func(i int, content []byte) { got[i] = string(content) }); err != nil || len(got) != 1 || got[1] != "a" {
		t.Errorf("got %v, %v", got, err)
	}
}

func FuzzIndex(f *testing.F) {
	dir := checkout(f, "sha1")
	for _, version := range []string{"3", "4"} {
		git(f, dir, "update-index", "--index-version", version)
		data, _ := os.ReadFile(filepath.Join(dir, ".git", "index"))
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if files, _ := parseIndex(data, 20); len(files)*objectAt > len(data) {
			t.Errorf("%d bytes hold %d files", len(data), len(files))
		}
	})
}
