//go:build linux

package windows

import (
	"context"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/deskrig/deskrig/e2e"
)

func TestAPersonIsAskedInPlaceOfTheSandbox(t *testing.T) {
	var asked atomic.Int32
	a := newAgentIn(t, "", &sdk.ClientOptions{ElicitationHandler: func(context.Context, *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
		choice := map[int32]string{1: "no", 2: "folder"}[asked.Add(1)]
		return &sdk.ElicitResult{Action: "accept", Content: map[string]any{"choice": choice}}, nil
	}}, "--sandbox")
	a.Call("file_write", e2e.Args{"path": "a", "content": "a"}).WantOK()
	a.Call("execute_command", e2e.Args{"command": "echo one"}).WantError("CONSENT_DENIED", "sandbox")
	a.Call("execute_command", e2e.Args{"command": "echo two"}).WantBody("two\n")
	a.Call("execute_command", e2e.Args{"command": "echo three"}).WantBody("three\n")
	if asked.Load() != 2 {
		t.Errorf("the person was asked %d times", asked.Load())
	}
}

func TestSystem32IsNoProject(t *testing.T) {
	system32 := filepath.Join(wineVariables()["WINEPREFIX"], "drive_c", "windows", "system32")
	decline := func(context.Context, *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
		return &sdk.ElicitResult{Action: "decline"}, nil
	}
	a := newAgentIn(t, system32, &sdk.ClientOptions{ElicitationHandler: decline})
	if dir := a.Call("execute_command", e2e.Args{"command": "cd"}).WantOK().Body; strings.Contains(strings.ToLower(dir), "system32") {
		t.Errorf("commands run in %s", dir)
	}
	a.Call("file_write", e2e.Args{"path": `C:\windows\system32\note.txt`, "content": "a"}).WantError("CONSENT_DENIED", "outside the roots")
}
