package workbench

import (
	"context"
	"os"

	"github.com/deskrig/deskrig/internal/agents/workspace"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/tool"
)

type addInput struct {
	Path string `json:"path" required:"true" desc:"A folder in the project"`
}

type removeInput struct {
	Dir string `json:"dir" required:"true"`
}

// WorkspaceTools returns workspace_list, workspace_add, workspace_save and
// workspace_remove. ProjectOf gives the project that a folder belongs to.
func WorkspaceTools(store *workspace.Store, projectOf func(dir string) string) []tool.Tool {
	return []tool.Tool{
		tool.Define(tool.Spec[noInput]{
			Name:        "workspace_list",
			Description: "List the page's workspaces with their tabs, and the conversations that can be resumed.",
			ReadOnly:    true,
			Effects:     personOnly[noInput](),
			Run: func(context.Context, *tool.Caller, *noInput) (tool.Result, error) {
				layout, err := store.Layout()
				return tool.Fields(layout), err
			},
		}),
		tool.Define(tool.Spec[addInput]{
			Name:        "workspace_add",
			Description: "Add a folder's project as a workspace.",
			Effects:     personOnly[addInput](),
			Run: func(_ context.Context, c *tool.Caller, in *addInput) (tool.Result, error) {
				dir := c.Abs(in.Path)
				if info, err := os.Stat(dir); err != nil || !info.IsDir() {
					return tool.Result{}, fault.New(fault.NotFound, "%s is not a folder. Give the path of a project that exists.", dir)
				}
				dir = projectOf(dir)
				return tool.Fields(map[string]string{"dir": dir}), store.Add(dir)
			},
		}),
		tool.Define(tool.Spec[workspace.Workspace]{
			Name:        "workspace_save",
			Description: "Replace a workspace's tabs.",
			Effects:     personOnly[workspace.Workspace](),
			Run: func(_ context.Context, _ *tool.Caller, in *workspace.Workspace) (tool.Result, error) {
				return tool.Result{}, store.Save(*in)
			},
		}),
		tool.Define(tool.Spec[removeInput]{
			Name:        "workspace_remove",
			Description: "Forget a workspace. Its folder and sessions stay.",
			Effects:     personOnly[removeInput](),
			Run: func(_ context.Context, _ *tool.Caller, in *removeInput) (tool.Result, error) {
				return tool.Result{}, store.Remove(in.Dir)
			},
		}),
	}
}
