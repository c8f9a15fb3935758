//go:build linux && limits

package limits

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/deskrig/deskrig/e2e"
)

func TestBody(t *testing.T) {
	l := try(t, "Calls", "A body: 1 MiB")
	agent, text := l.Agent(), strings.Repeat(strings.Repeat("x", 63)+"\n", 1<<14)
	l.Write("big.txt", text)
	l.at(func() { agent.Call("file_read", e2e.Args{"path": "big.txt", "limit": 1 << 20}).WantBody(text) })
	l.past("`INVALID_ARGUMENT`", func() {
		agent.Call("file_read", e2e.Args{"path": "big.txt", "limit": 1<<20 + 1}).WantError("INVALID_ARGUMENT", "limit")
	})
}

func TestRequest(t *testing.T) {
	// The largest file, of characters that JSON escapes with six bytes each, and
	// a stale version that fills the rest: the tool must get to refuse it.
	const envelope = 1 << 10
	content := strings.Repeat("\x01", 10<<20)
	write := func(size int) e2e.Args {
		return e2e.Args{"path": "big.txt", "content": content, "if_version": strings.Repeat("x", size-6*len(content))}
	}
	fits, over := write(64<<20-envelope), write(64<<20)
	viaMCP := func(l *trial, agent *e2e.Agent, refusal string) {
		l.at(func() { agent.Call("file_write", fits).WantError("CONFLICT") })
		l.past(refusal, func() {
			if result, err := agent.Try(context.Background(), "file_write", over); err == nil {
				result.WantError("TOO_LARGE")
			}
		})
	}
	t.Run("stdio", func(t *testing.T) {
		l := try(t, "Calls", "A request on stdio: 64 MiB")
		agent := l.Agent()
		viaMCP(l, agent, "An error; the connection goes on")
		agent.Call("session_list", nil).WantOK()
	})
	t.Run("HTTP", func(t *testing.T) {
		l := try(t, "Calls", "A request over HTTP: 64 MiB")
		transport := &sdk.StreamableClientTransport{Endpoint: "http://" + l.Listen().HTTP + "/mcp", HTTPClient: e2e.Bearer(l.Token("a"))}
		viaMCP(l, l.Connect(e2e.AgentOptions{Transport: transport}), "Status 413")
	})
	t.Run("CLI", func(t *testing.T) {
		l := try(t, "Calls", "A request from `deskrig call`: 64 MiB")
		call := func(args e2e.Args, want string) {
			text, err := json.Marshal(args)
			e2e.Must(t, err)
			cmd := l.Command("call", "file_write", "--json", "-")
			cmd.Stdin = bytes.NewReader(text)
			if out := e2e.Run(t, cmd); !strings.Contains(out.Stdout, want) {
				t.Fatalf("got %+v", out)
			}
		}
		l.at(func() { call(fits, "CONFLICT") })
		l.past("`TOO_LARGE`", func() { call(over, "TOO_LARGE") })
	})
}

func TestMembers(t *testing.T) {
	l := try(t, "Calls", "An array or object in the arguments: 100,000 members")
	agent, keys := l.Agent(), slices.Repeat([]string{"enter"}, 100_001)
	send := func(keys []string) *e2e.Result {
		return agent.Call("session_send_input", e2e.Args{"session_id": "none", "keys": keys})
	}
	l.at(func() { send(keys[1:]).WantError("NOT_FOUND", "none") })
	l.past("`TOO_LARGE`", func() { send(keys).WantError("TOO_LARGE", "100000") })
}

func TestCallsAtOnce(t *testing.T) {
	l := try(t, "Calls", "Calls under way for one client: 4,096")
	agent := l.Agent()
	agent.Call("session_create", e2e.Args{"name": "s"}).WantOK()
	agent.Call("session_execute", e2e.Args{"session_id": "s", "command": "until [ -e open ]; do sleep 0.05; done; echo go", "async": true}).WantOK()
	var calls sync.WaitGroup
	results := make(chan *e2e.Result, 4097)
	l.past("`BUSY`", func() {
		for range cap(results) {
			calls.Go(func() {
				result, _ := agent.Try(context.Background(), "session_read_output", e2e.Args{"session_id": "s", "offset": 0, "until": "go", "wait": 40_000})
				results <- result
			})
		}
		(<-results).WantError("BUSY", "4096")
	})
	l.at(func() {
		l.Write("open", "")
		calls.Wait()
		for range 4096 {
			(<-results).WantInBody("go")
		}
	})
}

func TestConfigFile(t *testing.T) {
	l := try(t, "Calls", "`config.toml`: 1 MiB")
	agent, path := l.Agent(), l.State+"/config.toml"
	text := "[http]\nport = 0\n"
	for i := 0; len(text) < 1<<20-100; i++ {
		text += fmt.Sprintf("[clients.c%d]\nmode = 'strict' # %s\n", i, strings.Repeat("x", 50))
	}
	text += strings.Repeat("\n", 1<<20-len(text))
	l.Write(path, text)
	l.at(func() { agent.Call("session_list", nil).WantOK() })
	l.Write(path, text+"\n")
	l.past("`INVALID_ARGUMENT`; no tool runs", func() { agent.Call("session_list", nil).WantError("INVALID_ARGUMENT", "1 MiB") })
}
