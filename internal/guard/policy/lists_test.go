//go:build unix

package policy

import (
	"slices"
	"testing"
)

func TestAnEntrysQuotesAreReadAsAShellReadsThem(t *testing.T) {
	for entry, want := range map[string][]string{
		`"git push"`:                 {"git", "push"},
		`“git push”`:                 {"git", "push"},
		`git "push" '--force'`:       {"git", "push", "--force"},
		`psql -c "DROP TABLE *"`:     {"psql", "-c", "DROP TABLE *"},
		`git commit --message='a b'`: {"git", "commit", "--message=a b"},
		`'psql -c "DROP TABLE"'`:     {"psql", "-c", "DROP TABLE"},
		`"C:\Program Files\zap.exe"`: {`C:\Program Files\zap.exe`},
		`say it's`:                   {"say", "it's"},
		`""`:                         nil,
	} {
		if got := wordsOf(entry); !slices.Equal(got, want) {
			t.Errorf("%s is %q, not %q", entry, got, want)
		}
	}
}

func TestQuotedEntriesMatch(t *testing.T) {
	r := newRig(t)
	r.cfg.Policy.DenyCommands = []string{`"zap now"`, `zop -c "all of it*"`}
	r.want(Deny, "zap now\nzop -c 'all of it, please'")
	r.want(Allow, "zap later\nzop -c 'some of it'")
}
