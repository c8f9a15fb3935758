package proc

import (
	"strings"
	"testing"
)

func TestAVariableFollowsAPortThatMoved(t *testing.T) {
	peers := []Peer{{Name: "api", Preferred: 8000, Port: 21417, Auto: true}, {Name: "db", Preferred: 5432, Port: 5432}}
	for assignment, want := range map[string]string{
		"VITE_BACKEND=http://localhost:8000/v1":       "http://localhost:21417/v1",
		"ORIGINS=http://[::1]:8000,http://a.io:8000":  "http://[::1]:21417,http://a.io:8000",
		"BACKEND_PORT=8000":                           "21417",
		"API_URL=http://127.0.0.1:9999/x":             "http://127.0.0.1:21417/x",
		"API_URL=https://staging.example:8000":        "https://staging.example:8000",
		"TIMEOUT=8000":                                "8000",
		"OTHER=http://localhost:80001":                "http://localhost:80001",
		"DB_URL=postgres://ann:pw@localhost:5433/app": "postgres://ann:pw@localhost:5433/app",
	} {
		name, value, _ := strings.Cut(assignment, "=")
		if got := follow(peers, name, value); got != want {
			t.Errorf("%s became %s", assignment, got)
		}
	}
}

func TestAQuestionIsToldFromAPrompt(t *testing.T) {
	// The cursor is on the last line.
	for screen, want := range map[string]string{
		"Need to install:\nvite@7\nOk to proceed? (y) ": "Ok to proceed? (y)",
		"Overwrite [y/N] ":                       "Overwrite [y/N]",
		"Enter PEM pass phrase:":                 "Enter PEM pass phrase:",
		"hello\n\n? Which one\n> a\n  b\n":       "? Which one\n> a\nb",
		"Python 3\n>>> ":                         "",
		"GET /a?b=1 200\n":                       "",
		"Did you know?\n\nWatching for files\n":  "",
		"› Press ? │ show all commands\nready\n": "",
	} {
		lines := strings.Split(screen, "\n")
		if got := questionIn(lines, len(lines)-1); got != want {
			t.Errorf("%q: %q", screen, got)
		}
	}
}
