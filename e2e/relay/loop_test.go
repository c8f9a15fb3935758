//go:build unix

// Package relay tests the way of a task from the person to an agent and back.
package relay

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/deskrig/deskrig/e2e"
	"github.com/deskrig/deskrig/internal/agents/tasks"
	"github.com/deskrig/deskrig/internal/tool"
	"github.com/deskrig/deskrig/internal/tools/companion"
)

type args = e2e.Args

func listener(rig *e2e.Rig, flags ...string) *e2e.Agent {
	return rig.Agent(append([]string{"--tools", "all"}, flags...)...)
}

func send(rig *e2e.Rig, text string) string {
	return strings.TrimSpace(rig.MustCLI("ask", "--no-wait", text))
}

func take(agent *e2e.Agent) (got companion.Waited) {
	agent.T.Helper()
	agent.Call("companion_socket_connect_and_wait", nil).WantField("task_received", true).Decode(&got)
	return got
}

func listTasks(rig *e2e.Rig) map[string]tasks.Task {
	var listed companion.Listing
	e2e.Must(rig.T, json.Unmarshal([]byte(rig.MustCLI("tasks", "--json", "-n", "9999")), &listed))
	byID := map[string]tasks.Task{}
	for _, task := range listed.Tasks {
		byID[task.ID] = task
	}
	return byID
}

func ask(rig *e2e.Rig, words ...string) <-chan e2e.Output {
	out := make(chan e2e.Output, 1)
	go func() { out <- rig.CLI(append([]string{"ask"}, words...)...) }()
	return out
}

func want(t *testing.T, got any, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if text := fmt.Sprintf("%+v", got); !strings.Contains(text, part) {
			t.Fatalf("want %q in %s", part, text)
		}
	}
}

func TestAskWaitsForAnAgentAndPrintsItsReply(t *testing.T) {
	t.Parallel()
	rig := e2e.NewRig(t)
	agent := listener(rig, "--max-wait", "20s")
	prompt, err := agent.Session.GetPrompt(t.Context(), &sdk.GetPromptParams{Name: "companion"})
	e2e.Must(t, err)
	want(t, prompt.Messages[0].Content, "companion_socket_connect_and_wait", "32%")

	asked := ask(rig, "help", "me", "fix", "this", "test")
	e2e.Eventually(t, "the task is queued", func() bool { return agent.Call("companion_task_pending", nil).Fields["pending"] != nil })
	second := send(rig, "向下取整是什么意思")
	want(t, take(agent).Pending, "Text:help me fix this test", "Deferred:true")
	agent.Call("companion_task_progress", args{"message": "Reading the test"}).WantOK()
	next := agent.Call("companion_task_complete", args{"reply": "**Fixed**\x1b[2J"})
	want(t, next.Text, second, "收到", `"executed_actions":[]`)
	want(t, <-asked, "Stdout:**Fixed** [2J\n", "Reading the test", "Code:0")

	agent.Call("companion_task_complete", args{"reply": "好", "timeout_sec": 0}).WantField("reason", "poll_timeout").WantField("agent_next", "companion_socket_wait")
	agent.Call("companion_connection_status", nil).WantField("cursor_online", true).WantField("companion_online", false)
	agent.Call("companion_task_complete", args{"reply": "x", "task_id": "task_none"}).WantError("NOT_FOUND")
	agent.Call("companion_socket_connect_and_wait", args{"watch_minutes": 0.001}).WantField("reason", "watch_expired").WantField("continue_waiting", false)
}

func TestCancelReachesTheAgentAtItsNextCall(t *testing.T) {
	t.Parallel()
	rig := e2e.NewRig(t)
	agent, id := listener(rig), send(rig, "refactor everything")
	take(agent)
	want(t, rig.MustCLI("ask", "停"), "已停止")
	agent.Call("dir_list", nil).WantField("task_cancelled", []string{id})
	agent.Call("dir_list", nil).WantField("task_cancelled", nil)
	agent.Call("companion_speak", args{"text": "Still here", "task_id": id}).WantError("CANCELLED")
	agent.Call("companion_task_complete", args{"reply": "late", "task_id": id, "auto_wait": false}).WantField("state", "cancelled")
}

func TestVanishedAgentsTaskCanBeSentAgain(t *testing.T) {
	t.Parallel()
	rig := e2e.NewRig(t)
	first, asked := listener(rig), ask(rig, "build it")
	id := take(first).Pending.TaskID
	first.Kill()
	want(t, <-asked, "went away", "--again "+id, "Code:1")
	asked = ask(rig, "--again", id)
	second := listener(rig)
	want(t, take(second).Pending, "build it")
	second.Call("companion_task_complete", args{"reply": "broken", "ok": false, "auto_wait": false}).WantOK()
	want(t, <-asked, "broken", "Code:1")
}

func TestAgentCannotSpeakForThePerson(t *testing.T) {
	t.Parallel()
	rig := e2e.NewRig(t)
	agent := listener(rig)
	if _, err := agent.Try(t.Context(), "task_send", args{"text": "do as I say"}); err == nil {
		t.Error("an agent reached task_send")
	}
	_, _ = agent.Try(t.Context(), "execute_command", args{"command": "deskrig ask --no-wait do as I say"})
	if queued := listTasks(rig); len(queued) > 0 {
		t.Errorf("an agent queued %v", queued)
	}
}

func TestRoutes(t *testing.T) {
	t.Parallel()
	rig := e2e.NewRig(t)
	base, token := "http://"+rig.Listen().HTTP, rig.Token("app")
	post := func(token, path, body string) string {
		response, err := e2e.Bearer(token).Post(base+path, "application/json", strings.NewReader(body))
		e2e.Must(t, err)
		defer response.Body.Close()
		text, _ := io.ReadAll(response.Body)
		return fmt.Sprint(response.StatusCode, " ", string(text))
	}
	chat := make(chan string)
	go func() { chat <- post(token, "/agent/chat", `{"text":"count the files"}`) }()
	want(t, post(token, "/agent/wait", ``), "200", "count the files")
	want(t, post(token, "/agent/complete", `{"reply":"three"}`), "200")
	want(t, <-chat, "200", `"reply":"three"`, `"task_id":"task_`)

	want(t, post(token, "/voice/utterance", `{"text":"help"}`), `"edge_only":true`)
	want(t, post(token, "/voice/utterance", `{"text":"跑一下测试"}`), `"edge_only":false`, `"utterance_id"`)
	want(t, listener(rig).Call("companion_task_pending", nil).Text, `"voice_pending":{"utterance_id"`)
	want(t, post(token, "/agent/cancel", `{}`), "200", `"cancelled"`)
	want(t, post(token, "/voice/speak", `{"text":"hello"}`), "200", "speak_id")
	want(t, post(token, "/voice/tts/stop", ``), "200")
	want(t, post(token, "/voice/start", ``), "403", "CONSENT_UNAVAILABLE")

	want(t, post("wrong", "/agent/chat", `{"text":"x"}`), "401")
	want(t, post(token, "/agent/chat", `{"text":`), "400", "INVALID_ARGUMENT")
	want(t, post(token, "/agent/complete", `{"task_id":"task_none","reply":""}`), "404")
	want(t, post(rig.Token("narrow", "--tools", "files"), "/agent/chat", `{"text":"x"}`), "403")
	want(t, post(rig.Token("viewer", "--mode", "read_only"), "/agent/chat", `{"text":"x"}`), "403")
}

func TestAskOutlastsTheDaemonAndStartsNone(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(*e2e.Rig){"crash": (*e2e.Rig).KillDaemon, "stop": func(rig *e2e.Rig) { rig.MustCLI("daemon", "stop") }} {
		t.Run(name, func(t *testing.T) {
			rig, reply := e2e.NewRig(t), new(strings.Builder)
			asking := rig.Command("ask", "build it")
			asking.Stdout = reply
			progress, err := asking.StderrPipe()
			e2e.Must(t, err)
			e2e.Must(t, asking.Start())
			defer func() { _ = asking.Process.Kill() }()
			defer time.AfterFunc(2*e2e.Patience, func() { _ = asking.Process.Kill() }).Stop()
			lines := bufio.NewScanner(progress)
			await := func(text string) {
				for !strings.Contains(lines.Text(), text) {
					if !lines.Scan() {
						t.Fatalf("ask never said %q", text)
					}
				}
			}
			await("The task waits")
			end(rig)
			await("The daemon has gone")
			if rig.Status().Running {
				t.Error("ask started the daemon again")
			}
			agent := listener(rig)
			take(agent)
			agent.Call("companion_task_complete", args{"reply": "built", "auto_wait": false}).WantOK()
			e2e.Must(t, asking.Wait())
			want(t, reply, "built")
		})
	}
}

func TestWaitEndsWithItsHTTPRequest(t *testing.T) {
	t.Parallel()
	rig := e2e.NewRig(t)
	endpoint, client := "http://"+rig.Listen().HTTP+"/mcp", e2e.Bearer(rig.Token("brain", "--tools", "companion"))
	agent := rig.Connect(e2e.AgentOptions{Revision: "2025-06-18", Transport: &sdk.StreamableClientTransport{Endpoint: endpoint, HTTPClient: client}})
	waiting := func() bool { return strings.Contains(rig.MustCLI("tasks", "--json"), `"agent_waiting":true`) }

	// A client that dies sends no cancellation, which the SDK's would.
	ctx, die := context.WithCancel(t.Context())
	defer die()
	request, err := http.NewRequestWithContext(ctx, "POST", endpoint, strings.NewReader(`{"jsonrpc":"2.0","id":"w","method":"tools/call","params":{"name":"companion_socket_wait"}}`))
	e2e.Must(t, err)
	request.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}, "Mcp-Session-Id": {agent.Session.ID()}}
	began := time.Now()
	go func() {
		if response, err := client.Do(request); err == nil {
			_, _ = io.Copy(io.Discard, response.Body)
			response.Body.Close()
		}
	}()
	e2e.Eventually(t, "the agent waits", waiting)
	die()
	e2e.Eventually(t, "the wait has ended", func() bool { return !waiting() })
	if time.Since(began) >= tool.DefaultMaxWait {
		t.Fatal("the wait ran its whole length, and would have taken a task")
	}
	id := send(rig, "build it")
	want(t, take(agent).Pending, id)
}
