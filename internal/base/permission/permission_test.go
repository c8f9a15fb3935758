package permission

import (
	"strings"
	"testing"
)

func TestTheAdviceFitsHowTheDaemonWasStarted(t *testing.T) {
	const bundled, bare = "/Applications/Deskrig.app/Contents/MacOS/deskrig", "/Users/ann/go/bin/deskrig"
	for _, c := range []struct {
		pane      Pane
		program   string
		byLaunchd bool
		want      string
	}{
		{Microphone, bundled, true, "Microphone, allow Deskrig"},
		{Screen, bare, true, "Screen Recording, add " + bare},
		{Microphone, bare, true, "only to an app"},
		{Accessibility, bundled, false, "allow the terminal or editor"},
		{Screen, bare, false, "Claude Desktop passes no permission on: for it, first run deskrig daemon install,"},
		{Microphone, bare, false, "install from Deskrig.app"},
	} {
		if got := advice(c.pane, c.program, c.byLaunchd); !strings.Contains(got, c.want) {
			t.Errorf("for %+v the advice is %q", c, got)
		}
	}
}
