//go:build unix

// Package history tests that what changes a project can be seen and taken back.
package history

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/deskrig/deskrig/e2e"
)

type args = e2e.Args

const trusted = "[policy]\nmode = \"trusted\"\n"

// project is a rig whose folder is a repository with a little of everything.
type project struct {
	*e2e.Rig
}

func newProject(t *testing.T, config string) project {
	p := project{e2e.NewRig(t)}
	p.Config(trusted + config)
	p.Write(".gitignore", ".env\n*.local\nnode_modules/\ndist/\n*.log\n.idea/\n")
	p.Write("notes.txt", "one\ntwo\nthree\n")
	p.Write("crlf.txt", "\xef\xbb\xbfone\r\ntwo\r\n")
	p.Write("run.sh", "#!/bin/sh\necho hi\n")
	p.Write("src/a.go", numbered("a", 30))
	p.Write("src/b.go", numbered("b", 30))
	p.Write("src/deep/c.go", numbered("c", 30))
	p.Write("logo.png", "\x89PNG\x00\x01\x02"+strings.Repeat("\x00\xfe", 400))
	p.Write("名字 with spaces.md", "你好\n")
	p.Write("dist/tracked.js", "tracked, though ignored\n")
	p.sh(`git init -q -b main && git config user.name Test && git config user.email test@example.com
		ln -s notes.txt link && git add -A && git add -f dist/tracked.js && git commit -qm first`)
	p.Write(".env", "API_KEY=first-secret-value\n")
	p.Write(".idea/workspace.xml", "<settings/>\n")
	p.Write("draft.txt", "never added to git\n")
	p.Write("notes.txt", "one\ntwo\nthree\nnot committed\n")
	p.sh("chmod 600 .env && mkdir empty")
	return p
}

// watchedAndScanned runs a test with the watcher, and with the scan alone.
func watchedAndScanned(t *testing.T, test func(t *testing.T, config string)) {
	for name, config := range map[string]string{"watched": "", "scanned": "[history]\nwatch = false\n"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, config)
		})
	}
}

func numbered(name string, count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, "%s line %d\n", name, i+1)
	}
	return text.String()
}

// sh is the person at work in their own terminal.
func (p project) sh(script string) string {
	p.T.Helper()
	out := e2e.Run(p.T, p.Program("sh", "-ec", script))
	if out.Code != 0 {
		p.T.Fatalf("%s: %+v", script, out)
	}
	return out.Stdout
}

func run(a *e2e.Agent, command string) *e2e.Result {
	a.T.Helper()
	return a.Call("execute_command", args{"command": command, "shell": "sh"}).WantOK().WantField("exit_code", 0)
}

// tree maps each path to its mode and content.
type tree map[string]string

// treeOf leaves out what has one of these names.
func treeOf(t testing.TB, dir string, without ...string) tree {
	t.Helper()
	all := tree{}
	e2e.Must(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		if slices.Contains(without, info.Name()) && info.IsDir() {
			return filepath.SkipDir
		}
		content, err := os.Readlink(path)
		if err != nil && info.Mode().IsRegular() {
			data, _ := os.ReadFile(path)
			content = string(data)
		}
		all[path[len(dir):]] = info.Mode().String() + " " + content
		return nil
	}))
	return all
}

func (p project) tree() tree { return treeOf(p.T, p.Dir, ".git") }

func (p project) want(want tree, when string) {
	p.T.Helper()
	wantTree(p.T, p.tree(), want, when)
}

func wantTree(t testing.TB, got, want tree, when string) {
	t.Helper()
	all := maps.Clone(got)
	maps.Copy(all, want)
	for _, path := range slices.Sorted(maps.Keys(all)) {
		if got[path] != want[path] {
			t.Errorf("%s, %q is %.200q; want %.200q", when, path, got[path], want[path])
		}
	}
	if t.Failed() {
		t.FailNow()
	}
}

type change struct {
	ID                            string `json:"undo_id"`
	Action, Path, State, By, What string
	Likely                        bool
	Paths                         []string
}

func (p project) changes(flags ...string) []change {
	p.T.Helper()
	var listed struct{ Changes []change }
	e2e.Must(p.T, json.Unmarshal([]byte(p.MustCLI(append([]string{"undo", "--list", "--json"}, flags...)...)), &listed))
	return listed.Changes
}

type undone struct {
	ID       string `json:"undo_id"`
	Restored int
	Left     []struct{ Path, Reason string }
}

func (p project) undo(arguments ...string) (result undone) {
	p.T.Helper()
	e2e.Must(p.T, json.Unmarshal([]byte(p.MustCLI(append([]string{"undo", "--json"}, arguments...)...)), &result))
	return result
}

// refused runs a command that must fail with these words, and change nothing.
func (p project) refused(arguments []string, words ...string) {
	p.T.Helper()
	before := p.tree()
	out := p.CLI(arguments...)
	if out.Code == 0 {
		p.T.Fatalf("%v succeeded: %s", arguments, out.Stdout)
	}
	wantIn(p.T, out.Stderr, words...)
	p.want(before, "after a refusal")
}

func wantIn(t testing.TB, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Fatalf("%q is not in:\n%s", word, text)
		}
	}
}
