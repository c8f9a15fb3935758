package terminal

import "github.com/deskrig/deskrig/internal/base/spawn"

// Environment returns base as a session gets it: pagers off and TERM set. Add
// the variables that a caller asked for afterwards, so that they win.
func Environment(base spawn.Env) spawn.Env {
	return AttendedEnvironment(base).WithAll(map[string]string{
		"PAGER": "cat", "GIT_PAGER": "cat", "MANPAGER": "cat", "SYSTEMD_PAGER": "cat",
		"GH_PAGER": "cat", "PSQL_PAGER": "cat", "BAT_PAGER": "cat", "AWS_PAGER": "",
	})
}

// AttendedEnvironment is Environment for a person, who can use a pager.
func AttendedEnvironment(base spawn.Env) spawn.Env {
	// These describe the terminal that the caller itself runs in.
	base = base.Without("COLUMNS", "LINES", "TMUX", "TMUX_PANE", "STY", "TERM_PROGRAM", "TERM_SESSION_ID", "OLDPWD", spawn.HelperVariable)
	return base.With("TERM", "xterm-256color")
}
