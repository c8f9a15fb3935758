//go:build unix

package connect

import (
	"errors"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/deskrig/deskrig/internal/base/fault"
)

func TestLinksAndModeSurvive(t *testing.T) {
	for name, link := range map[string]func(string, string) error{"symbolic": os.Symlink, "hard": os.Link} {
		p := scratch(t)
		target := p.home("dotfiles/claude.json")
		save(t, target, "{}")
		if err := errors.Join(os.Chmod(target, 0o640), link(target, p.home(".claude.json"))); err != nil {
			t.Fatal(err)
		}
		backup, err := named(t, "claude").Connect(p, User, installed)[0].Apply()
		if err != nil {
			t.Fatal(err)
		}
		info, _ := os.Stat(target)
		if !strings.Contains(content(t, target), "deskrig") || !sameFile(target, p.home(".claude.json")) || info.Mode() != 0o640 {
			t.Errorf("%s link: mode %v, content %s", name, info.Mode(), content(t, target))
		}
		if info, _ := os.Stat(backup); content(t, backup) != "{}" || info.Mode() != 0o600 {
			t.Errorf("the backup has mode %v and holds %s", info.Mode(), content(t, backup))
		}
	}
}

func TestAPipeIsRefusedWithoutBlocking(t *testing.T) {
	p := scratch(t)
	if err := syscall.Mkfifo(p.home(".claude.json"), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := named(t, "claude").Connect(p, User, installed)[0].Err; err == nil || !strings.Contains(err.Error(), "not a regular file") {
		t.Errorf("got %v", err)
	}
}

func TestAReadOnlyFileIsLeftAlone(t *testing.T) {
	if os.Geteuid() == 0 {
		t.Skip("root may write any file")
	}
	p := scratch(t)
	if err := os.WriteFile(p.home(".claude.json"), []byte("{}"), 0o444); err != nil {
		t.Fatal(err)
	}
	if _, err := named(t, "claude").Connect(p, User, installed)[0].Apply(); !fault.Is(err, fault.PermissionDenied) || content(t, p.home(".claude.json")) != "{}" {
		t.Errorf("got %v", err)
	}
}
