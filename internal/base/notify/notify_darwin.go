package notify

import (
	"context"
	"slices"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/spawn"
)

// The texts travel as arguments, so they are never read as AppleScript.
const (
	osascript = "/usr/bin/osascript"

	notifyScript = `on run argv
	display notification (item 2 of argv) with title (item 1 of argv)
end run`

	dialogScript = `on run argv
	set labels to items 3 thru -1 of argv
	return button returned of (display dialog (item 2 of argv) with title (item 1 of argv) buttons labels default button (count of labels) with icon caution)
end run`
)

func send(ctx context.Context, env spawn.Env, m Message) error {
	if output, err := env.Command(ctx, osascript, "-e", notifyScript, "--", m.Title, m.Body).CombinedOutput(); err != nil {
		return fault.New(fault.Unavailable,
			"No notification can be shown (%w: %s). Log in at the Mac's screen, and allow notifications from Script Editor.", err, output)
	}
	return nil
}

func ask(ctx context.Context, env spawn.Env, m Message, buttons []string) (Wait, error) {
	if env.Get("SSH_CONNECTION") != "" {
		return nil, fault.New(fault.Unavailable, "No dialog can be shown from an SSH login. Start the agent at the Mac's screen.")
	}
	cmd := env.Command(ctx, osascript, append([]string{"-e", dialogScript, "--", m.Title, m.Body}, buttons...)...)
	return startDialog(cmd, func(output string, _ int) string {
		if slices.Contains(buttons, output) {
			return output
		}
		return ""
	})
}
