package clipboard_test

import (
	"os"
	"strings"
	"testing"

	"github.com/deskrig/deskrig/e2e/xrig"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/desktop/clipboard"
)

func TestTextComesBackExactly(t *testing.T) {
	xrig.Need(t, "xclip")
	env := xrig.Bare(t).Env()
	if got, err := clipboard.Read(t.Context(), env); got != "" || err != nil {
		t.Fatalf("an empty clipboard gave %q, %v", got, err)
	}
	for _, text := range []string{"你好 🙂\r\nline\n", "", "-n", strings.Repeat("large é ", 300_000)} {
		if err := clipboard.Write(t.Context(), env, text); err != nil {
			t.Fatal(err)
		}
		if got, err := clipboard.Read(t.Context(), env); got != text || err != nil {
			t.Errorf("wrote %.20q, read %.20q, %v", text, got, err)
		}
	}
}

func TestFailuresNameTheRemedy(t *testing.T) {
	for remedy, env := range map[string]spawn.Env{
		"Set DISPLAY":          {"PATH=" + os.Getenv("PATH")},
		"Install xclip":        {"DISPLAY=unused"},
		"Install wl-clipboard": {"WAYLAND_DISPLAY=unused"},
	} {
		err := clipboard.Write(t.Context(), env, "x")
		if !fault.Is(err, fault.Unavailable) || !strings.Contains(err.Error(), remedy) {
			t.Errorf("got %v, want %q", err, remedy)
		}
	}
}
