package process

import (
	"context"
	"fmt"

	"github.com/deskrig/deskrig/internal/services/proc"
	"github.com/deskrig/deskrig/internal/tool"
)

// maxListed keeps a list of the whole machine near the size of a body.
const maxListed = 40

type listInput struct {
	All    bool   `json:"all" desc:"Also the machine's other processes, largest first"`
	Filter string `json:"filter" desc:"Text in the name or command, or a pid or port"`
	Skip   int    `json:"skip" min:"0"`
}

type listResult struct {
	Processes []proc.Entry `json:"processes"`
	Truncated bool         `json:"truncated,omitempty"`
	Omitted   int          `json:"omitted,omitempty"`
	Hint      string       `json:"hint,omitempty"`
}

func (t *Toolset) processList() tool.Tool {
	return tool.Define(tool.Spec[listInput, listResult]{
		Name:        "process_list",
		Description: "List this project's services with status, ports, CPU, memory and restarts.",
		ReadOnly:    true,
		Run: func(ctx context.Context, c *tool.Caller, in *listInput) (*listResult, error) {
			selection := proc.Selection{Project: t.projectOf(c), Others: in.All, Filter: in.Filter, Most: maxListed, Skip: in.Skip}
			if in.All {
				selection.Project = ""
			}
			entries, omitted, err := t.Services.List(ctx, selection)
			t.nameOwners(entries)
			result := listResult{Processes: entries, Truncated: omitted > 0, Omitted: omitted}
			if result.Truncated {
				result.Hint = fmt.Sprintf("Go on with skip:%d, or narrow it with filter.", in.Skip+maxListed)
			}
			for i := range entries {
				if entries[i].Project == c.Project {
					entries[i].Project = ""
					// Within its project, a service's name serves as its session's id.
					if entries[i].Restarts != nil {
						entries[i].SessionID = ""
					}
				}
			}
			return &result, err
		},
	})
}

type serviceListInput struct {
	Ended bool `json:"ended" desc:"Also stopped services and finished steps"`
}

type serviceListing struct {
	Services []proc.Entry `json:"services"`
}

func (t *Toolset) serviceList() tool.Tool {
	return tool.Define(tool.Spec[serviceListInput, serviceListing]{
		Name:        "service_list",
		Description: "List the services of all projects.",
		ReadOnly:    true,
		Run: func(ctx context.Context, _ *tool.Caller, in *serviceListInput) (*serviceListing, error) {
			entries, _, err := t.Services.List(ctx, proc.Selection{Ended: in.Ended})
			t.nameOwners(entries)
			return &serviceListing{entries}, err
		},
	})
}

type forgetInput struct {
	Name string `json:"name" required:"true"`
}

func (t *Toolset) serviceForget() tool.Tool {
	return tool.Define(tool.Spec[forgetInput, tool.None]{
		Name:        "service_forget",
		Description: "Drop a service that has ended from the list, with its log.",
		Effects:     tool.Always[forgetInput](tool.Effects{PersonOnly: true, Change: true}),
		Run: func(_ context.Context, c *tool.Caller, in *forgetInput) (*tool.None, error) {
			return nil, t.Services.Forget(c.Project, in.Name)
		},
	})
}

type checkPortInput struct {
	Port int `json:"port" required:"true" desc:"1-65535" min:"1" max:"65535"`
}

func (t *Toolset) checkPort() tool.Tool {
	return tool.Define(tool.Spec[checkPortInput, proc.PortUse]{
		Name:        "check_port",
		Description: "Tell whether a TCP port is free. If not, name the process that holds it and whether Deskrig started it.",
		ReadOnly:    true,
		Run: func(ctx context.Context, _ *tool.Caller, in *checkPortInput) (*proc.PortUse, error) {
			use, err := t.Services.PortUse(ctx, in.Port)
			return &use, err
		},
	})
}
