//go:build linux && limits

package limits

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/deskrig/deskrig/e2e"
	"github.com/deskrig/deskrig/e2e/connect/scripted"
)

// sender returns a function that queues a task over HTTP, and returns the reply.
func sender(l *trial) func(text string) string {
	post := poster(l)
	return func(text string) string {
		for {
			if response, reply := post("/agent/chat", "", fmt.Sprintf(`{"text":%q,"timeout_sec":0}`, text)); response.status != 429 {
				return reply
			}
		}
	}
}

func wantPart(t *testing.T, got any, part string) {
	t.Helper()
	if text := fmt.Sprint(got); !strings.Contains(text, part) {
		t.Fatalf("%q is missing from %.300s", part, text)
	}
}

func TestOpenTasks(t *testing.T) {
	for limit, c := range map[string]struct {
		count, size, past int
		code              string
	}{
		"A task: 256 KiB":           {1, 256 << 10, 256<<10 + 1, "TOO_LARGE"},
		"Open tasks: 5,000":         {5000, 100, 100, "BUSY"},
		"Open tasks: 32 MiB in all": {127, 256 << 10, 256 << 10, "BUSY"},
	} {
		t.Run(limit, func(t *testing.T) {
			l := try(t, "Relay", limit)
			send := sender(l)
			l.at(func() {
				for range c.count {
					wantPart(t, send(strings.Repeat("x", c.size)), `"queued"`)
				}
			})
			l.past("`"+c.code+"`", func() { wantPart(t, send(strings.Repeat("x", c.past)), c.code) })
		})
	}
}

func TestAgentsWords(t *testing.T) {
	for limit, c := range map[string]struct {
		tool, argument string
		size           int
		more           e2e.Args
	}{
		"A reply: 1 MiB":    {"companion_task_complete", "reply", 1 << 20, e2e.Args{"auto_wait": false}},
		"A message: 16 KiB": {"companion_task_progress", "message", 16 << 10, e2e.Args{}},
	} {
		t.Run(limit, func(t *testing.T) {
			l := try(t, "Relay", limit)
			agent := l.Agent("--tools", "companion")
			say := func(size int) *e2e.Result {
				c.more[c.argument] = strings.Repeat("x", size)
				return agent.Call(c.tool, c.more)
			}
			l.MustCLI("ask", "--no-wait", "build it")
			agent.Call("companion_socket_wait", nil).WantField("task_received", true)
			l.past("`TOO_LARGE`", func() { say(c.size + 1).WantError("TOO_LARGE") })
			l.at(func() { say(c.size).WantOK() })
		})
	}
}

func TestEndedTasks(t *testing.T) {
	for limit, c := range map[string]struct{ count, size int }{
		"Ended tasks: 1,000":         {1000, 10},
		"Ended tasks: 16 MiB in all": {16, 1<<20 - 1000},
	} {
		t.Run(limit, func(t *testing.T) {
			l := try(t, "Relay", limit)
			send, agent := sender(l), l.Agent("--tools", "companion")
			finish := func(count int) {
				for range count {
					send("build it")
					agent.Call("companion_socket_wait", nil).WantField("task_received", true)
					agent.Call("companion_task_complete", e2e.Args{"reply": strings.Repeat("x", c.size), "auto_wait": false}).WantOK()
				}
				if kept := strings.Count(l.MustCLI("tasks", "--json", "-n", "9999"), `"state":"done"`); kept != c.count {
					t.Errorf("%d are kept", kept)
				}
			}
			l.at(func() { finish(c.count) })
			l.past("The oldest is dropped", func() { finish(1) })
		})
	}
}

func TestBridgeLine(t *testing.T) {
	l := try(t, "Bridge", "A line: 64 MiB")
	program := l.Bridge(l.Token("script"), "")
	const write = `{"type":"tool.invoke","name":"file_write","arguments":{"path":"big","content":"…"}}`
	l.at(func() {
		_, _ = io.WriteString(program, filled(write, 64<<20)+"\n")
		wantPart(t, program.Await("tool.result"), "append") // the tool has a lower limit of its own
	})
	l.past("`TOO_LARGE`", func() {
		_, _ = io.WriteString(program, filled(write, 64<<20+1)+"\n")
		wantPart(t, program.Await("error"), "TOO_LARGE")
	})
}

func TestBridgeRequests(t *testing.T) {
	l := try(t, "Bridge", "Requests under way: 256")
	person := l.Bridge(l.Token("script"), "")
	l.at(func() {
		for range 256 {
			person.Send("chat.send", e2e.Args{"text": "build it", "id": "within"})
		}
		person.Send("ping", nil).Await("pong")
	})
	l.past("`BUSY`", func() {
		wantPart(t, person.Send("chat.send", e2e.Args{"text": "build it", "id": "beyond"}).Await("error"), "BUSY id:beyond")
	})
}

func TestBridgeBacklog(t *testing.T) {
	l := try(t, "Bridge", "Unread replies: 64 MiB")
	program := l.Bridge(l.Token("script"), "")
	l.Write("big", strings.Repeat("x", 1_000_000))
	const read = `{"type":"tool.invoke","name":"file_read","arguments":{"path":"big","limit":1048576}}` + "\n"
	l.at(func() {
		_, _ = io.WriteString(program, strings.Repeat(read, 64))
		for range 64 {
			program.Await("tool.result")
		}
	})
	l.past("The connection is closed", func() {
		e2e.Eventually(t, "the reader is dropped", func() bool {
			_, err := io.WriteString(program, strings.Repeat(read, 20))
			return err != nil
		})
	})
}

func TestDelegatedPrompt(t *testing.T) {
	l := try(t, "Relay", "A prompt for another agent: 256 KiB")
	l.Config("[policy]\nmode = \"trusted\"\n")
	scripted.InstallStandIn(l.Rig)
	agent := l.Agent()
	prompt := strings.Repeat("x", 256<<10)
	l.at(func() { agent.Call("agent_run", e2e.Args{"kind": "claude", "prompt": prompt}).WantInBody(prompt) })
	l.past("`TOO_LARGE`", func() {
		agent.Call("agent_run", e2e.Args{"agent": "claude", "prompt": prompt + "x"}).WantError("TOO_LARGE")
	})
}
