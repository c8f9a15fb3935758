//go:build unix

package core

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"testing"

	"github.com/deskrig/deskrig/e2e"
)

// rawFront is deskrig mcp without a client library in the way.
type rawFront struct {
	t   *testing.T
	cmd *exec.Cmd
	in  io.WriteCloser
	out *bufio.Reader
}

func startRaw(t *testing.T, rig *e2e.Rig, revision string, args ...string) *rawFront {
	cmd := rig.Command(args...)
	in, err := cmd.StdinPipe()
	e2e.Must(t, err)
	out, err := cmd.StdoutPipe()
	e2e.Must(t, err)
	e2e.Must(t, cmd.Start())
	t.Cleanup(func() { in.Close(); _ = cmd.Wait() })
	f := &rawFront{t: t, cmd: cmd, in: in, out: bufio.NewReader(out)}
	f.send(`{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"` + revision + `","capabilities":{},"clientInfo":{"name":"raw","version":"1"}}}`)
	f.want(`"protocolVersion":"` + revision + `"`)
	f.send(`{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	return f
}

func (f *rawFront) send(line string) {
	f.t.Helper()
	_, err := io.WriteString(f.in, line+"\n")
	e2e.Must(f.t, err)
}

func (f *rawFront) call(id int, tool, arguments string) {
	f.t.Helper()
	f.send(fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, id, tool, arguments))
}

// want reads the next line, which must be JSON-RPC and hold these parts.
func (f *rawFront) want(parts ...string) string {
	f.t.Helper()
	line, err := f.out.ReadString('\n')
	e2e.Must(f.t, err)
	if !json.Valid([]byte(line)) || !strings.Contains(line, `"jsonrpc":"2.0"`) {
		f.t.Fatalf("not JSON-RPC: %.500s", line)
	}
	for _, part := range parts {
		if !strings.Contains(line, part) {
			f.t.Fatalf("want %s in %.500s", part, line)
		}
	}
	return line
}

func TestBadLinesGetErrorsAndTheSessionGoesOn(t *testing.T) {
	t.Parallel()
	f := startRaw(t, e2e.NewRig(t), "2025-11-25", "--mcp", "--stdio")
	huge := strings.Repeat("x", 65<<20)
	for line, reply := range map[string][]string{
		`hello`:                           {`"id":null`, `-32700`},
		`{"jsonrpc":"2.0","id":7,"method`: {`"id":7`, `-32700`},
		`{"id":"a","method":"ping"}`:      {`"id":"a"`, `-32600`},
		`[]`:                              {`-32600`},
		"\xff\xfe":                        {`-32700`},
		strings.Repeat("[", 1_000_000):    {`-32700`},
		`{"jsonrpc":"2.0","id":8,"method":"tools/call","params":{"x":"` + huge + `"}}`:        {`"id":8`, `64 MiB`},
		`{"method":"tools/call","params":{"id":1,"x":"` + huge + `"},"jsonrpc":"2.0","id":9}`: {`"id":9`, `64 MiB`},
	} {
		f.send(line)
		f.want(reply...)
		f.send("\r\n" + `{"jsonrpc":"2.0","id":1,"method":"ping"}` + "\r")
		f.want(`"id":1`, `"result"`)
	}
	f.call(2, "execute_command", `{"command":"echo alive"}`)
	f.want(`alive`)
}

func TestBatchIsAnsweredAsOne(t *testing.T) {
	t.Parallel()
	f := startRaw(t, e2e.NewRig(t), "2025-03-26", "mcp")
	f.send(`[{"jsonrpc":"2.0","id":1,"method":"ping"},{"jsonrpc":"2.0","id":2,"method":"tools/list"}]`)
	f.want(`[{`, `"id":1`, `"id":2`, `execute_command`)
}

func TestStdoutIsOnlyJSONRPCWithDebugLogAndBrokenConfig(t *testing.T) {
	t.Parallel()
	for _, args := range [][]string{{"mcp"}, {"mcp", "--no-daemon"}} {
		rig := e2e.NewRig(t)
		rig.Env = rig.Env.With("DESKRIG_LOG", "debug")
		rig.Config("[policy]\n\nmoed = \"strict\"\n")
		f := startRaw(t, rig, "2025-06-18", args...)
		f.send(`{"jsonrpc":"2.0","id":1,"method":"tools/list"}`)
		f.want(`execute_command`)
		f.call(2, "execute_command", `{"command":"echo hi"}`)
		f.want(`"isError":true`, `line 3`, `policy.moed`, `mode`)
		rig.Config("")
		f.call(3, "execute_command", `{"command":"echo mended"}`)
		f.want(`mended`)
		f.in.Close()
		if rest, _ := io.ReadAll(f.out); len(rest) > 0 {
			t.Errorf("more on stdout: %s", rest)
		}
	}
}

func TestRepliesArriveAfterInputCloses(t *testing.T) {
	t.Parallel()
	f := startRaw(t, e2e.NewRig(t), "2025-06-18", "mcp")
	f.send(`{"jsonrpc":"2.0","id":1,"method":"tools/list"}`)
	f.want(`"id":1`)
	f.send(`{"jsonrpc":"2.0","id":2,"method":"ping"}`)
	f.in.Close()
	f.want(`"id":2`)
	e2e.Must(t, f.cmd.Wait())
}
