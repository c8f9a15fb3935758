//go:build unix

package core

import (
	"strings"
	"testing"

	"github.com/deskrig/deskrig/e2e"
)

func TestCommandLine(t *testing.T) {
	t.Parallel()
	rig := e2e.NewRig(t)
	for _, c := range []struct {
		args []string
		code int
		want string
	}{
		{[]string{"call", "execute_command", "--command", `echo "$A$B"; exit 4`, "--env", "A=1", "--env", "B==2", "--wait=9000"}, 0, "\n1=2\n"},
		{[]string{"call", "execute_command", "--json", `{"command":"cat"}`, "--stdin", "-- a comment"}, 0, "\n-- a comment"},
		{[]string{"call", "execute_command", "--command", "5"}, 0, `"exit_code":127`},
		{[]string{"call", "execute_command", "--command", "sleep 60", "--max-wait", "200ms"}, 0, `"status":"running"`},
		{[]string{"call", "execute_command", "--command", "true", "--wait", "soon"}, 1, `must be an integer`},
		{[]string{"call", "execute_command", "--comand", "true"}, 1, `Did you mean \"command\"`},
		{[]string{"call", "execute_command", "--json", `{"command":`}, 1, `INVALID_ARGUMENT`},
		{[]string{"call", "execute_command", "--json", `{"command","true"}`}, 1, `INVALID_ARGUMENT`},
		{[]string{"call", "file_write", "--path", "a", "--content", "caf\xe9"}, 1, `not UTF-8`},
		{[]string{"call", "execute_command", "--help"}, 0, "--command"},
		{[]string{"call", "session_close", "--session_id", "sess_9", "--force"}, 1, `NOT_FOUND`},
		{[]string{"tools"}, 0, "session_execute"},
		{[]string{"__complete", "call", ""}, 0, "session_execute\t"},
		{[]string{"completion", "zsh"}, 0, "#compdef deskrig"},
		{[]string{"daemon", "dance"}, 1, ""},
	} {
		if out := rig.CLI(c.args...); out.Code != c.code || !strings.Contains(out.Stdout, c.want) {
			t.Errorf("%q: want exit %d and %q, got %+v", c.args, c.code, c.want, out)
		}
	}
}

func TestJSONOnStandardInputMayHaveAByteOrderMark(t *testing.T) {
	t.Parallel()
	rig := e2e.NewRig(t)
	for _, input := range []string{"\ufeff{\"names\":[\"HOME\"]}\r\n", "\xff\xfe{\x00}\x00"} {
		cmd := rig.Command("call", "env_get", "--json", "-")
		cmd.Stdin = strings.NewReader(input)
		if out := e2e.Run(t, cmd); !strings.Contains(out.Stdout, rig.Home) {
			t.Errorf("%q gave %+v", input, out)
		}
	}
}
