//go:build unix

// Package core tests what every tool relies on: the protocol, the daemon's
// lifetime, the loopback port and the command line.
package core

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/deskrig/deskrig/e2e"
)

var revisions = []string{"2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", "2026-07-28"}

func TestEveryRevisionOnStdioAndHTTP(t *testing.T) {
	t.Parallel()
	rig := e2e.NewRig(t)
	endpoint, client := "http://"+rig.Listen().HTTP, e2e.Bearer(rig.Token("web"))
	check := func(revision string, transport sdk.Transport) {
		agent := rig.Connect(e2e.AgentOptions{Revision: revision, Transport: transport})
		if got := agent.Session.InitializeResult().ProtocolVersion; got != revision {
			t.Errorf("negotiated %s, want %s", got, revision)
		}
		if !slices.Contains(agent.Tools(), "session_create") {
			t.Errorf("%s lists %v", revision, agent.Tools())
		}
		agent.Call("execute_command", e2e.Args{"command": "pwd; exit 3"}).WantField("exit_code", 3).WantInBody(rig.Dir)
		agent.Call("execute_command", e2e.Args{"comand": "true"}).WantError("INVALID_ARGUMENT", `"command"`)
		if _, err := agent.Try(t.Context(), "execute_comand", nil); err == nil || !strings.Contains(err.Error(), "execute_command") {
			t.Errorf("an unknown tool gave %v", err)
		}
	}
	for _, revision := range revisions {
		check(revision, nil)
		check(revision, &sdk.StreamableClientTransport{Endpoint: endpoint + "/mcp", HTTPClient: client})
	}
	check(revisions[0], &sdk.SSEClientTransport{Endpoint: endpoint + "/sse", HTTPClient: client})
}

func TestDefaultListIsSmallAndAnnotated(t *testing.T) {
	t.Parallel()
	listed, err := e2e.NewAgent(t).Session.ListTools(t.Context(), nil)
	e2e.Must(t, err)
	if encoded, _ := json.Marshal(listed); len(encoded) > 22_000 {
		t.Errorf("the default list is %d bytes", len(encoded))
	}
	var names []string
	for _, tool := range listed.Tools {
		names = append(names, tool.Name)
		if tool.Name == "file_read" && !tool.Annotations.ReadOnlyHint || tool.Name == "file_delete" && !*tool.Annotations.DestructiveHint {
			t.Errorf("%s has the annotations %+v", tool.Name, tool.Annotations)
		}
	}
	want := strings.Fields(`agent_list agent_run agent_wait
		check_port clipboard_write dir_create dir_list env_get execute_command file_delete file_edit file_move
		file_read file_search file_write log_query notify process_list process_start process_stop session_close session_create
		session_execute session_interrupt session_list session_read_output session_resize session_send_input system_info undo workflow_run`)
	if slices.Sort(names); !slices.Equal(names, want) {
		t.Errorf("the default tools are %v", names)
	}
}

// The bounds are those of the strictest clients: Windsurf takes 100 tools, and
// Cursor names of 60 characters.
func TestEveryToolSuitsEveryClient(t *testing.T) {
	t.Parallel()
	listed, err := e2e.NewAgent(t, "--tools", "all").Session.ListTools(t.Context(), nil)
	e2e.Must(t, err)
	if len(listed.Tools) > 100 {
		t.Errorf("there are %d tools", len(listed.Tools))
	}
	name := regexp.MustCompile(`^[a-z_]{1,60}$`)
	for _, tool := range listed.Tools {
		if !name.MatchString("mcp__deskrig__"+tool.Name) || tool.Description == "" || len(tool.Description) > 1024 {
			t.Errorf("%s has a description of %d bytes", tool.Name, len(tool.Description))
		}
	}
}

func TestListsFilterListingAndCalling(t *testing.T) {
	t.Parallel()
	rig := e2e.NewRig(t)
	rig.Config("[clients.writer]\ntools = [\"files\"]\ndeny_tools = [\"file_delete\"]\n[clients.typo]\ndeny_tools = [\"file_delet\"]\n")
	for _, flags := range [][]string{{"--client", "writer"}, {"--client", "writer", "--tools", "all"}} {
		agent := rig.Agent(flags...)
		if tools := agent.Tools(); !slices.Contains(tools, "file_read") || slices.Contains(tools, "file_delete") || slices.Contains(tools, "execute_command") {
			t.Errorf("%v lists %v", flags, tools)
		}
		agent.Call("file_delete", e2e.Args{"path": "x"}).WantError("POLICY_DENIED")
		agent.Call("execute_command", e2e.Args{"command": "true"}).WantError("POLICY_DENIED")
	}
	if tools := rig.Agent("--tools", "check_port,clipboard_read").Tools(); len(tools) != 2 {
		t.Errorf("--tools lists %v", tools)
	}
	rig.Agent("--client", "typo").Call("file_delete", e2e.Args{"path": "x"}).WantError("INVALID_ARGUMENT", `"file_delete"`)
	if _, err := rig.Agent("--tools", "internal,all").Try(t.Context(), "token_add", e2e.Args{"name": "mine"}); err == nil {
		t.Error("an agent reached an internal tool")
	}
}

func TestEditorStartedAtHomeWorksInItsRoot(t *testing.T) {
	t.Parallel()
	rig := e2e.NewRig(t)
	for _, revision := range revisions[3:] {
		agent := rig.Connect(e2e.AgentOptions{Revision: revision, Dir: rig.Home, Roots: []string{rig.Dir}})
		agent.Call("file_write", e2e.Args{"path": revision, "content": "here"}).WantOK()
		if got := rig.Read(revision); got != "here" {
			t.Errorf("the file holds %q", got)
		}
	}
}

func TestLongCallSendsProgressAndCancelEndsOnlyTheWait(t *testing.T) {
	t.Parallel()
	rig := e2e.NewRig(t)
	ctx, cancel := context.WithCancel(t.Context())
	agent := rig.Connect(e2e.AgentOptions{Client: &sdk.ClientOptions{
		ProgressNotificationHandler: func(context.Context, *sdk.ProgressNotificationClientRequest) { cancel() },
	}})
	agent.Call("session_create", e2e.Args{"name": "work"}).WantOK()
	params := &sdk.CallToolParams{Name: "session_execute", Arguments: e2e.Args{"session_id": "work", "command": "until [ -e go ]; do sleep 0.05; done; echo went on"}}
	params.SetProgressToken("p")
	if _, err := agent.Session.CallTool(ctx, params); ctx.Err() == nil || err == nil {
		t.Fatalf("the call ended without progress: %v", err)
	}
	e2e.Must(t, os.WriteFile(filepath.Join(rig.Dir, "go"), nil, 0o644))
	// From the start, since the command may end before the cancel arrives, and its call then takes the output.
	agent.Call("session_read_output", e2e.Args{"session_id": "work", "offset": 0, "until": "went on", "wait": 45_000}).WantInBody("went on")
}
