package workbench

import (
	"context"
	"os"

	"github.com/deskrig/deskrig/internal/agents/workspace"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/project"
	"github.com/deskrig/deskrig/internal/tool"
)

type addInput struct {
	Path string `json:"path" required:"true" desc:"A folder in the project"`
}

type folder struct {
	Dir string `json:"dir" required:"true"`
}

// WorkspaceTools returns workspace_list, workspace_add, workspace_save and
// workspace_remove.
func WorkspaceTools(store *workspace.Store) []tool.Tool {
	return []tool.Tool{
		tool.Define(tool.Spec[tool.None, workspace.Layout]{
			Name:        "workspace_list",
			Description: "List the page's workspaces with their tabs, and the conversations that can be resumed.",
			ReadOnly:    true,
			Effects:     tool.PersonOnly[tool.None],
			Run: func(context.Context, *tool.Caller, *tool.None) (*workspace.Layout, error) {
				layout, err := store.Layout()
				return &layout, err
			},
		}),
		tool.Define(tool.Spec[addInput, folder]{
			Name:        "workspace_add",
			Description: "Add a folder's project as a workspace.",
			Effects:     tool.PersonOnly[addInput],
			Run: func(_ context.Context, c *tool.Caller, in *addInput) (*folder, error) {
				dir := c.Abs(in.Path)
				if info, err := os.Stat(dir); err != nil || !info.IsDir() {
					return nil, fault.New(fault.NotFound, "%s is not a folder. Give the path of a project that exists.", dir)
				}
				dir = project.Of(dir)
				return &folder{dir}, store.Add(dir)
			},
		}),
		tool.Define(tool.Spec[workspace.Workspace, tool.None]{
			Name:        "workspace_save",
			Description: "Replace a workspace's tabs.",
			Effects:     tool.PersonOnly[workspace.Workspace],
			Run: func(_ context.Context, _ *tool.Caller, in *workspace.Workspace) (*tool.None, error) {
				return nil, store.Save(*in)
			},
		}),
		tool.Define(tool.Spec[folder, tool.None]{
			Name:        "workspace_remove",
			Description: "Forget a workspace. Its folder and sessions stay.",
			Effects:     tool.PersonOnly[folder],
			Run: func(_ context.Context, _ *tool.Caller, in *folder) (*tool.None, error) {
				return nil, store.Remove(in.Dir)
			},
		}),
	}
}
