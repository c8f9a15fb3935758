package mcp

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"reflect"
	"runtime"
	"strconv"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/deskrig/deskrig/internal/tool"
)

// echo returns a call's arguments, or for "wait" reports progress and waits.
type echo struct{ cancelled chan struct{} }

func (e echo) Open(tool.Claim) tool.Conn { return e }

func (echo) List(context.Context) ([]tool.Info, error) { return nil, nil }

func (e echo) Call(ctx context.Context, request tool.Request) tool.Reply {
	if request.Tool == "size" {
		return tool.ReplyOf(&tool.Content{Body: strconv.Itoa(len(request.Args))}, nil)
	}
	if request.Tool == "wait" {
		tool.Progress(ctx, "waiting")
		<-ctx.Done()
		close(e.cancelled)
	}
	return tool.ReplyOf(&tool.Content{Body: string(request.Args), Images: []tool.Image{{MIME: "image/png", Data: []byte{0, 255}}}}, nil)
}

type script struct {
	echo
	t   *testing.T
	in  io.Writer
	out *bufio.Reader
}

func newScript(t *testing.T) *script {
	input, in := io.Pipe()
	out, output := io.Pipe()
	t.Cleanup(func() { in.Close(); out.Close() })
	s := &script{echo{make(chan struct{})}, t, in, bufio.NewReader(out)}
	go func() { _ = ServeStdio(t.Context(), s.echo, tool.Claim{}, input, output) }()
	return s
}

func (s *script) send(line string) { fmt.Fprintln(s.in, line) }

func (s *script) ask(line string) (reply map[string]any) {
	s.t.Helper()
	s.send(line)
	text, _ := s.out.ReadBytes('\n')
	if err := json.Unmarshal(text, &reply); err != nil {
		s.t.Fatalf("%s gave %q", line, text)
	}
	return reply
}

func (s *script) initialize() {
	s.ask(`{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"a","version":"1"}}}`)
}

func callLine(id, name, meta string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"method":"tools/call","params":{"name":%q,"arguments":{"a":"<é\n>"},"_meta":{%s}}}`, id, name, meta)
}

func statelessMeta(revision string) string {
	return `"io.modelcontextprotocol/protocolVersion":"` + revision + `","io.modelcontextprotocol/clientCapabilities":{}`
}

func TestCallsAreAnsweredInEitherKindOfRevision(t *testing.T) {
	for _, meta := range []string{"", statelessMeta(stateless)} {
		s := newScript(t)
		if meta == "" {
			s.initialize()
		}
		first, second := s.ask(callLine("1", "echo", meta)), s.ask(callLine(`"b"`, "echo", meta))
		if first["result"] == nil || !reflect.DeepEqual(first["result"], second["result"]) || second["id"] != "b" {
			t.Errorf("first %v, then %v", first, second)
		}
		for _, id := range []string{"3", "4"} {
			if reply := s.ask(callLine(id, "echo", statelessMeta("2999-01-01"))); reply["error"] == nil {
				t.Errorf("an unknown revision got %v", reply)
			}
		}
	}
}

func TestACallReportsProgressAndIsCancelled(t *testing.T) {
	s := newScript(t)
	s.initialize()
	s.ask(callLine("1", "echo", ""))
	if note := s.ask(callLine("2", "wait", `"progressToken":7`)); fmt.Sprint(note["params"]) != "map[message:waiting progress:1 progressToken:7]" {
		t.Fatalf("got %v", note)
	}
	if reply := s.ask(callLine("2", "echo", "")); reply["error"] == nil {
		t.Errorf("an id in use got %v", reply)
	}
	s.send(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":2}}`)
	<-s.cancelled
	if reply := s.ask(callLine("3", "echo", "")); reply["id"] != 3.0 {
		t.Errorf("a cancelled call was answered: %v", reply)
	}
}

func TestIDsAreStringsOrIntegers(t *testing.T) {
	s := newScript(t)
	s.initialize()
	for _, id := range []string{"1.5", "null", "1e300"} {
		if reply := s.ask(callLine(id, "echo", "")); reply["error"] == nil || reply["id"] != nil {
			t.Errorf("the id %s got %v", id, reply)
		}
	}
	if reply := s.ask(callLine("2.0", "echo", "")); reply["id"] != 2.0 {
		t.Errorf("got %v", reply)
	}
}

func FuzzArgumentsGoRoundTheSDKUnchanged(f *testing.F) {
	f.Add([]byte(callLine("9007199254740993", "a", statelessMeta(stateless))))
	f.Add([]byte(callLine(`"\u0061"`, "a", `"progressToken":`+strings.Repeat("[", 20))))
	for _, wrong := range []string{`{"a":"\x"}`, `{"a":"\u12"}`, "{\"a\":\"\t\"}", `{"a":01}`, `{"a":1,}`, `{"a":[1,]}`, `{"a","b"}`, `{"a":"b" "c"}`, `{"a":[1}}`, `{a:1}`} {
		f.Add([]byte(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"a","arguments":` + wrong + `}}`))
	}
	f.Fuzz(func(t *testing.T, line []byte) {
		read := readIncoming(line)
		if !read.hasArguments() {
			return
		}
		restored := &sdk.CallToolRequest{Params: &sdk.CallToolParamsRaw{}}
		read.restore(restored)
		if !json.Valid(line) || !json.Valid(read.forSDK()) || !json.Valid(restored.Params.Arguments) {
			t.Fatalf("%q became %q and %q", line, read.forSDK(), restored.Params.Arguments)
		}
	})
}

// Each pass of the SDK over the arguments would copy them, so the bytes that a
// call allocates tell whether they went round it.
func TestLargeArgumentsGoRoundTheSDK(t *testing.T) {
	const size = 8 << 20
	arguments := `{"a":"` + strings.Repeat("x", size) + `"}`
	line := `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"size","arguments":` + arguments + "}}\n"
	lineBytes := []byte(line)
	stdio, port := newScript(t), newPort(t)
	stdio.initialize()
	session := port.initialize()
	for transport, call := range map[string]func() string{
		"stdio": func() string {
			_, _ = stdio.in.Write(lineBytes)
			reply, _ := stdio.out.ReadString('\n')
			return reply
		},
		"HTTP": func() string { return port.do(t.Context(), "POST", line, session...).Body.String() },
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		reply := call()
		runtime.ReadMemStats(&after)
		// A line is read in pieces, and then joined.
		if copies := float64(after.TotalAlloc-before.TotalAlloc) / size; copies > 2.5 || !strings.Contains(reply, strconv.Itoa(len(arguments))) {
			t.Errorf("%s made %.1f copies, and answered %.200s", transport, copies, reply)
		}
	}
}
