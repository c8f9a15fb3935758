//go:build unix

package core

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/deskrig/deskrig/e2e"
)

func TestTheSelfTestPassesAndLeavesNothing(t *testing.T) {
	for _, shell := range []string{"bash", "zsh", "fish", e2e.Tools("platforms", "pwsh", "bin", "pwsh")} {
		t.Run(filepath.Base(shell), func(t *testing.T) {
			t.Parallel()
			r := e2e.NewRig(t)
			r.Config("[policy]\nmode = \"read_only\"\n") // which must not matter
			r.Write(filepath.Join(r.Home, ".zshrc"), "")
			r.Env = r.Env.With("SHELL", e2e.Need(t, shell))
			out := r.CLI("doctor", "--self-test")
			for _, name := range []string{"daemon", "session", "prompt", "edit", "undo", "policy", "service", "clean-up"} {
				if out.Code != 0 || !strings.Contains(out.Stdout, "\nok    "+name) {
					t.Fatalf("%s did not pass: %+v", name, out)
				}
			}
			left, _ := filepath.Glob(filepath.Join(r.Env.Get("TMPDIR"), "deskrig*"))
			if state, _ := os.ReadDir(r.State); len(left) > 0 || len(state) != 1 {
				t.Errorf("it left %v, and the person's state is %v", left, state)
			}
		})
	}
}

func TestAFailedSelfTestIsFitToPaste(t *testing.T) {
	t.Parallel()
	r := e2e.NewRig(t)
	r.Env = r.Env.With("API_TOKEN", "plum-of-great-worth").With("USER", "annabel")
	r.Write(filepath.Join(r.Home, ".bashrc"), `echo "broken for $USER in $HOME with $API_TOKEN"; exit 1`)
	out := r.CLI("doctor", "--self-test")
	if out.Code != 1 || !strings.Contains(out.Stdout, "broken for NAME in ~ with ***") || !strings.Contains(out.Stdout, "ok    edit") {
		t.Errorf("got %+v", out)
	}
}
