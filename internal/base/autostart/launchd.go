package autostart

import (
	"context"
	"fmt"
	"html"
	"os"
	"regexp"
	"strings"

	"github.com/deskrig/deskrig/internal/base/spawn"
)

var programInPlist = regexp.MustCompile(`<key>ProgramArguments</key>\s*<array>\s*<string>([^<]*)</string>`)

// Kickstart has launchd start the daemon of a home folder, and reports whether it
// took the request. It does not if no agent is installed for that folder, its program
// is gone, or nobody is logged in at the screen.
func Kickstart(ctx context.Context, env spawn.Env, home string) bool {
	agent := launchAgent(env, "", home)
	installed, _ := os.ReadFile(agent.Path)
	program := programInPlist.FindSubmatch(installed)
	if program == nil || !strings.Contains(string(installed), fmt.Sprintf("<string>%s</string>", html.EscapeString(home))) {
		return false
	}
	if _, err := os.Stat(html.UnescapeString(string(program[1]))); err != nil {
		return false
	}
	words := agent.start[0]
	return env.With("PATH", env.Get("PATH")+":/bin").Command(ctx, words[0], words[1:]...).Run() == nil
}
