package mcp

import (
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/deskrig/deskrig/internal/tool"
)

//nolint:staticcheck // every revision has roots
func TestNoCallRunsBeforeTheRootsAreKnown(t *testing.T) {
	project := t.TempDir()
	top := filepath.VolumeName(project) + string(filepath.Separator)
	synctest.Test(t, func(t *testing.T) {
		c := newCaller(echo{}, tool.Claim{Dir: top}, true)
		asks := func(answer *sdk.ListRootsResult) bool {
			params := &sdk.CallToolParamsRaw{Meta: sdk.Meta{
				sdk.MetaKeyProtocolVersion: stateless, sdk.MetaKeyClientCapabilities: map[string]any{"roots": map[string]any{}},
			}}
			if answer != nil {
				params.RequestState, params.InputResponses = rootsInput, sdk.InputResponseMap{rootsInput: answer}
			}
			return c.learnRoots(t.Context(), &sdk.CallToolRequest{Params: params}) != nil
		}
		for i := range 2 {
			if !asks(nil) {
				t.Fatalf("call %d ran at once", i)
			}
		}
		uri := "file://localhost/" + filepath.ToSlash(project)
		if asks(&sdk.ListRootsResult{Roots: []*sdk.Root{{URI: uri}}}) || asks(nil) || filepath.Clean(c.claim().Dir) != project {
			t.Fatalf("after the answer the folder is %s", c.claim().Dir)
		}
		time.Sleep(rootsLife)
		if !asks(nil) || asks(&sdk.ListRootsResult{}) || c.claim().ClientRoots != nil || c.claim().Dir != top {
			t.Errorf("a root that was taken back stays: %+v", c.claim())
		}
	})
}
