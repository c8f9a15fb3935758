//go:build linux && limits

package limits

import (
	"fmt"
	"strings"
	"testing"

	"github.com/deskrig/deskrig/e2e"
	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/link/client"
	"github.com/deskrig/deskrig/internal/tool"
)

// wantReview has a command run, and looks for texts in the review of what it changed.
func wantReview(l *trial, agent *e2e.Agent, command string, want ...string) {
	l.T.Helper()
	id := agent.Call("execute_command", e2e.Args{"command": command, "shell": "sh"}).WantOK().Str("undo_id")
	daemon := client.New(client.Running(config.Home(l.State)))
	defer daemon.Close()
	person := daemon.Open(tool.Claim{Via: tool.ViaCLI, Dir: l.Dir, Env: l.Env, Tools: []string{"all"}})
	reply := person.Call(l.T.Context(), tool.Request{Tool: "review_diff", Args: fmt.Appendf(nil, `{"undo_id":%q}`, id)})
	got := string(reply.Head())
	for _, text := range want {
		if !strings.Contains(got, text) {
			l.T.Fatalf("%q is not in the review of %s: %.500s", text, command, got)
		}
	}
}

func TestFilesInAReview(t *testing.T) {
	l := try(t, "Page", "Files in a diff: 2,000")
	agent := l.Agent()
	create := func(folder string, count int) string {
		return fmt.Sprintf("mkdir %[1]s; seq %[2]d | split -l 1 -a 4 -d - %[1]s/", folder, count)
	}
	l.at(func() { wantReview(l, agent, create("a", 2000), `"a/1999"`) })
	l.past("The rest are counted", func() { wantReview(l, agent, create("b", 2001), `"more_files":1`) })
}

func TestAFileInAReview(t *testing.T) {
	l := try(t, "Page", "A file in a diff: 8 MiB, or 250,000 lines")
	agent := l.Agent()
	l.at(func() {
		wantReview(l, agent, "{ seq 249999; head -c 8388608 /dev/zero | tr '\\0' x; } | head -c 8388608 > a", `"added":250000`)
		wantReview(l, agent, "sed -i '1~2s/.$/y/' a", `"deferred":true`)
	})
	l.past("Only its sizes are shown", func() {
		wantReview(l, agent, "printf x >> a", `"too_large":true`)
		wantReview(l, agent, "seq 250001 > b", `"too_large":true`)
	})
}
