//go:build linux && limits

package limits

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/deskrig/deskrig/e2e"
)

// inSession opens sh, and returns a way to call a tool on it.
func inSession(agent *e2e.Agent) func(tool string, args e2e.Args) *e2e.Result {
	agent.Call("session_create", e2e.Args{"name": "s", "shell": "sh"}).WantOK()
	return func(tool string, args e2e.Args) *e2e.Result {
		agent.T.Helper()
		args["session_id"] = "s"
		return agent.Call(tool, args)
	}
}

func TestSessionCount(t *testing.T) {
	l := try(t, "Terminal", "Sessions: 2,000")
	agent := l.Agent()
	l.at(func() {
		for i := range 2000 {
			agent.Call("session_create", e2e.Args{"name": fmt.Sprint(i), "shell": "sh"}).WantOK()
		}
		agent.Call("session_execute", e2e.Args{"session_id": "0", "command": "echo hi"}).WantBody("hi\n")
	})
	l.past("`BUSY`", func() { agent.Call("session_create", e2e.Args{"shell": "sh"}).WantError("BUSY", "session_close") })
}

func TestSessionText(t *testing.T) {
	l := try(t, "Terminal", "Text kept for one session: 256 MiB")
	agent := l.Agent()
	dropped := func(size int) any {
		got := agent.Call("execute_command", e2e.Args{"command": fmt.Sprint("yes 0123456789abcdef | head -c ", size), "wait": 0})
		id := got.Str("session_id")
		for got.Str("status") == "running" {
			got = agent.Call("session_read_output", e2e.Args{"session_id": id, "offset": 0, "wait": 30_000})
		}
		defer agent.Call("session_close", e2e.Args{"session_id": id})
		return got.Fields["dropped"]
	}
	l.at(func() {
		if lost := dropped(256 << 20); lost != nil {
			t.Fatalf("%v bytes were dropped", lost)
		}
	})
	l.past("The oldest is `dropped`", func() {
		if lost, _ := dropped(290 << 20).(float64); lost < 16<<20 || lost > 34<<20 {
			t.Fatalf("%v bytes were dropped", lost)
		}
	})
}

func TestEndedSessions(t *testing.T) {
	l := try(t, "Terminal", "Ended sessions: 100")
	agent := l.Agent()
	end := func() e2e.Args {
		return e2e.Args{"session_id": agent.Call("execute_command", e2e.Args{"command": "echo hi", "limit": 1}).Str("session_id"), "offset": 0}
	}
	var first, second e2e.Args
	l.at(func() {
		first, second = end(), end()
		for range 98 {
			end()
		}
		if listed := agent.Call("session_list", nil).Text; strings.Count(listed, "sess_") != 100 {
			t.Fatalf("the sessions are %s", listed)
		}
	})
	l.past("The oldest goes within 10 s", func() {
		end()
		e2e.Eventually(t, "the oldest is gone", func() bool {
			_, err := os.Stat(filepath.Join(l.State, "sessions", first["session_id"].(string)))
			return err != nil
		})
		agent.Call("session_read_output", first).WantError("NOT_FOUND")
		agent.Call("session_read_output", second).WantBody("hi\n")
	})
}

func TestSessionHistory(t *testing.T) {
	l := try(t, "Terminal", "History: 200 commands, 300 bytes of each")
	call := inSession(l.Agent())
	command := func(i int) string { return fmt.Sprintf(": %0298d", i) }
	want := func(first, last string) {
		var listed struct{ History []struct{ Command string } }
		call("session_list", e2e.Args{}).Decode(&listed)
		if got := listed.History; len(got) != 200 || got[0].Command != first || got[199].Command != last {
			t.Fatalf("%d commands, from %s to %s", len(got), got[0], got[len(got)-1])
		}
	}
	l.at(func() {
		for i := range 200 {
			call("session_execute", e2e.Args{"command": command(i)}).WantOK()
		}
		want(command(0), command(199))
	})
	l.past("The oldest goes; the record is cut", func() {
		call("session_execute", e2e.Args{"command": command(200) + "0"}).WantOK()
		want(command(1), command(200)+"…")
	})
}

func TestUnreadInput(t *testing.T) {
	l := try(t, "Terminal", "Input that a program has not read: 4 MiB")
	call := inSession(l.Agent())
	text := strings.Repeat(strings.Repeat("x", 1023)+"\n", 4096)
	call("session_execute", e2e.Args{"command": "wc -c"}).WantField("status", "waiting_input")
	l.past("`TOO_LARGE`", func() { call("session_send_input", e2e.Args{"text": text + "x"}).WantError("TOO_LARGE", "4 MiB") })
	l.at(func() {
		call("session_send_input", e2e.Args{"text": text}).WantOK()
		call("session_send_input", e2e.Args{"keys": []string{"ctrl+d"}}).WantInBody("4194304\n")
	})
}

func TestKeysInOneCall(t *testing.T) {
	l := try(t, "Terminal", "Keys in one call: 1,000")
	call := inSession(l.Agent())
	keys := append(strings.Split(strings.Repeat("x", 998), ""), "enter", "ctrl+d")
	call("session_execute", e2e.Args{"command": "wc -c"}).WantField("status", "waiting_input")
	l.past("`INVALID_ARGUMENT`", func() {
		call("session_send_input", e2e.Args{"keys": append(keys, "x")}).WantError("INVALID_ARGUMENT", "1000")
	})
	l.at(func() { call("session_send_input", e2e.Args{"keys": keys}).WantBody("999\n") })
}

func TestTerminalSize(t *testing.T) {
	l := try(t, "Terminal", "Terminal size: 1,000 columns, 500 rows")
	call := inSession(l.Agent())
	l.at(func() {
		call("session_resize", e2e.Args{"cols": 1000, "rows": 500}).WantOK()
		call("session_execute", e2e.Args{"command": "seq -f %01000g 2000; stty size"}).WantInBody("\n500 1000\n")
		call("session_read_output", e2e.Args{"screen": true, "limit": 1 << 20}).WantInBody(fmt.Sprintf("%01000d\n%01000d\n", 1510, 1511))
	})
	l.past("`INVALID_ARGUMENT`", func() {
		call("session_resize", e2e.Args{"cols": 1001, "rows": 500}).WantError("INVALID_ARGUMENT", "cols")
		call("session_resize", e2e.Args{"cols": 1000, "rows": 501}).WantError("INVALID_ARGUMENT", "rows")
	})
}

func TestViewers(t *testing.T) {
	l := try(t, "Terminal", "Viewers of one session: 32")
	call := inSession(l.Agent())
	call("session_execute", e2e.Args{"command": "echo shown"}).WantOK()
	l.at(func() {
		for range 32 {
			viewer := l.Command("attach", "--read-only", "s")
			out, err := viewer.StdoutPipe()
			e2e.Must(t, err)
			e2e.Must(t, viewer.Start())
			t.Cleanup(func() { _, _ = viewer.Process.Kill(), viewer.Wait() })
			if line, _ := bufio.NewReader(out).ReadString('\n'); !strings.Contains(line, "shown") {
				t.Fatalf("a viewer got %q", line)
			}
		}
		// None of them reads on.
		call("session_execute", e2e.Args{"command": "seq 500000"}).WantField("status", "done")
	})
	l.past("`BUSY`", func() {
		if got := l.CLI("attach", "--read-only", "s"); got.Code == 0 || !strings.Contains(got.Stderr, "32 viewers") {
			t.Fatalf("got %+v", got)
		}
	})
}

func TestSessionName(t *testing.T) {
	l := try(t, "Terminal", "A session's name: 64 characters")
	agent, name := l.Agent(), strings.Repeat("n", 64)
	l.at(func() { agent.Call("session_create", e2e.Args{"name": name, "shell": "sh"}).WantOK() })
	l.past("`INVALID_ARGUMENT`", func() { agent.Call("session_create", e2e.Args{"name": name + "n"}).WantError("INVALID_ARGUMENT", "64") })
}

func TestUntilPattern(t *testing.T) {
	l := try(t, "Terminal", "`until`: 4,096 bytes")
	call, pattern := inSession(l.Agent()), strings.Repeat("0", 4096)
	call("session_execute", e2e.Args{"command": "seq 100000; printf '%04096d' 0"}).WantOK()
	l.at(func() {
		call("session_read_output", e2e.Args{"offset": 0, "until": pattern}).WantField("matched", true)
	})
	l.past("`TOO_LARGE`", func() { call("session_read_output", e2e.Args{"until": pattern + "0"}).WantError("TOO_LARGE") })
}

func TestScriptPipedToRun(t *testing.T) {
	l := try(t, "Terminal", "A script piped to `deskrig run`: 8 MiB")
	script := strings.Repeat("#"+strings.Repeat("x", 1022)+"\n", 8<<10)[:8<<20-9] + "\necho hi\n"
	pipe := func(input string) e2e.Output {
		cmd := l.Command("run", "sh")
		cmd.Stdin = strings.NewReader(input)
		return e2e.Run(t, cmd)
	}
	l.at(func() {
		if got := pipe(script); got != (e2e.Output{Stdout: "hi\n"}) {
			t.Fatalf("got %+v", got)
		}
	})
	l.past("`TOO_LARGE`", func() {
		if got := pipe(script + "\n"); got.Code == 0 || !strings.Contains(got.Stderr, "8 MiB") {
			t.Fatalf("got %+v", got)
		}
	})
}
