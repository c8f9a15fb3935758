//go:build unix

package core

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/deskrig/deskrig/e2e"
)

func request(t *testing.T, method, url string, headers ...string) (int, string) {
	t.Helper()
	r, err := http.NewRequest(method, url, strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"ping"}`))
	e2e.Must(t, err)
	for header := range slices.Chunk(headers, 2) {
		r.Header.Set(header[0], header[1])
	}
	if host := r.Header.Get("Host"); host != "" {
		r.Host = host
	}
	response, err := http.DefaultClient.Do(r)
	e2e.Must(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	e2e.Must(t, err)
	return response.StatusCode, string(body)
}

func TestPortChecksTokenHostAndOrigin(t *testing.T) {
	t.Parallel()
	rig := e2e.NewRig(t)
	base, token := "http://"+rig.Listen().HTTP, rig.Token("web")
	bearer := "Bearer " + token
	for _, c := range []struct {
		want    int
		path    string
		headers []string
	}{
		{401, "/mcp", nil},
		{401, "/sse", []string{"Authorization", "Bearer wrong"}},
		{401, "/mcp", []string{"Cookie", "token=" + token}},
		{403, "/mcp", []string{"Authorization", bearer, "Host", "rebound.example"}},
		{403, "/mcp", []string{"Authorization", bearer, "Origin", "http://localhost:1"}},
		{403, "/health", []string{"Origin", "null"}},
	} {
		if got, body := request(t, "POST", base+c.path, c.headers...); got != c.want {
			t.Errorf("%+v: got %d %s", c, got, body)
		}
	}
	if _, body := request(t, "GET", base+"/health"); !strings.HasPrefix(body, `{"ok":true,"version":"`) || strings.Count(body, ",") != 1 {
		t.Errorf("open health: %s", body)
	}
	if _, body := request(t, "GET", base+"/health", "Authorization", bearer); !strings.Contains(body, `"pid"`) {
		t.Errorf("health with a token: %s", body)
	}
	if strings.Contains(rig.Read(filepath.Join(rig.State, "tokens.json"))+rig.MustCLI("token", "list", "--json"), token) {
		t.Error("the token is stored or listed")
	}
}

func TestTokenHasItsOwnToolsModeAndFolderUntilRevoked(t *testing.T) {
	t.Parallel()
	rig := e2e.NewRig(t)
	base := "http://" + rig.Listen().HTTP
	rig.Write("sub/note.txt", "inside")
	token := rig.Token("reader", "--tools", "files", "--mode", "read_only", "--dir", "sub")
	agent := rig.Connect(e2e.AgentOptions{Transport: &sdk.StreamableClientTransport{Endpoint: base + "/mcp", HTTPClient: e2e.Bearer(token)}})
	agent.Call("file_read", e2e.Args{"path": "note.txt"}).WantBody("inside")
	agent.Call("file_write", e2e.Args{"path": "note.txt", "content": ""}).WantError("POLICY_DENIED")
	agent.Call("execute_command", e2e.Args{"command": "true"}).WantError("POLICY_DENIED")

	stream, err := e2e.Bearer(token).Get(base + "/sse")
	e2e.Must(t, err)
	defer stream.Body.Close()
	rig.MustCLI("token", "revoke", "reader")
	_, _ = io.Copy(io.Discard, stream.Body) // returns because the stream was ended
	if got, _ := request(t, "POST", base+"/mcp", "Authorization", "Bearer "+token); got != 401 {
		t.Errorf("a revoked token got %d", got)
	}
}

func TestPortsAndTokensSurviveACrashButNotAStop(t *testing.T) {
	t.Parallel()
	rig := e2e.NewRig(t)
	rig.Listen()
	token := rig.Token("web")
	rig.KillDaemon()
	rig.MustCLI("daemon", "start")
	if _, body := request(t, "GET", "http://"+rig.Status().HTTP+"/health", "Authorization", "Bearer "+token); !strings.Contains(body, `"pid"`) {
		t.Errorf("after a crash: %s", body)
	}
	rig.MustCLI("daemon", "stop")
	rig.MustCLI("daemon", "start")
	if address := rig.Status().HTTP; address != "" {
		t.Errorf("after a stop, %s is open", address)
	}
}

func TestTakenPortLeavesStdioWorking(t *testing.T) {
	t.Parallel()
	holder, err := net.Listen("tcp", "127.0.0.1:0")
	e2e.Must(t, err)
	defer holder.Close()
	rig := e2e.NewRig(t)
	port := holder.Addr().(*net.TCPAddr).Port
	rig.Config(fmt.Sprintf("[http]\nport = %d\n[bridge]\nport = 0\n", port))
	if out := rig.CLI("daemon", "start", "--http"); out.Code != 1 || !strings.Contains(out.Stderr, fmt.Sprint(port)) || !strings.Contains(out.Stderr, "[http]") {
		t.Errorf("got %+v", out)
	}
	rig.Agent().Call("execute_command", e2e.Args{"command": "true"}).WantField("exit_code", 0)
}

func TestConsentIsAskedInTheClientOverHTTP(t *testing.T) {
	t.Parallel()
	rig := e2e.NewRig(t)
	rig.Config("[policy]\nask_commands = [\"echo\"]\n")
	endpoint := "http://" + rig.Listen().HTTP + "/mcp"
	for _, revision := range revisions[2:] {
		var asked atomic.Int32
		agent := rig.Connect(e2e.AgentOptions{
			Revision:  revision,
			Transport: &sdk.StreamableClientTransport{Endpoint: endpoint, HTTPClient: e2e.Bearer(rig.Token(revision)), DisableStandaloneSSE: true},
			Client: &sdk.ClientOptions{ElicitationHandler: func(context.Context, *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
				asked.Add(1)
				return &sdk.ElicitResult{Action: "accept", Content: map[string]any{"choice": "once"}}, nil
			}},
		})
		// The first call goes through the SDK, and the others start without it.
		for i := range 3 {
			agent.Call("execute_command", e2e.Args{"command": fmt.Sprint("echo plum", i), "stdin": strings.Repeat("x", 5000*i)}).WantInBody(fmt.Sprint("plum", i))
		}
		if asked.Load() != 3 {
			t.Errorf("%s: %d questions for 3 calls", revision, asked.Load())
		}
	}
}
