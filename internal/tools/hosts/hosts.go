// Package hosts declares the internal tools with which a person adds, checks
// and removes other machines. Calls to those machines pass none of them.
package hosts

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/base/doctor"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/splice"
	"github.com/deskrig/deskrig/internal/tool"
)

// Reach connects to a host and returns the version of Deskrig there.
type Reach func(ctx context.Context, caller *tool.Caller, name string, settings config.Host) (string, error)

// AddInput is the arguments of host_add.
type AddInput struct {
	Name    string   `json:"name" required:"true"`
	SSH     []string `json:"ssh,omitempty"`
	Exec    []string `json:"exec,omitempty"`
	Dir     string   `json:"dir,omitempty"`
	Program string   `json:"program,omitempty"`
	DryRun  bool     `json:"dry_run,omitempty" desc:"Only check that the caller may, and the name"`
}

// Settings is the host that the arguments describe.
func (in *AddInput) Settings() config.Host {
	return config.Host{SSH: in.SSH, Exec: in.Exec, Dir: in.Dir, Program: in.Program}
}

// Added is the result of host_add.
type Added struct {
	Version string `json:"version"`
}

// RemoveInput is the arguments of host_remove.
type RemoveInput struct {
	Name string `json:"name" required:"true"`
}

// Tools returns host_add, host_remove and doctor_hosts.
func Tools(file *config.File, reach Reach) []tool.Tool {
	change := tool.Effects{PersonOnly: true, Change: true}
	return []tool.Tool{
		tool.Define(tool.Spec[AddInput, Added]{
			Name:        Add,
			Description: "Check that a host answers, and write it into the config.",
			Effects:     tool.Always[AddInput](change),
			Run: func(ctx context.Context, c *tool.Caller, in *AddInput) (*Added, error) {
				if !config.ValidName(in.Name) || in.Name == config.ThisHost {
					return nil, fault.New(fault.InvalidArgument, "%.80q cannot name a host. Give a short name of letters, digits, dots, dashes and underscores first, as in: deskrig host add build me@build.example.com", in.Name)
				}
				if _, err := file.Get(); err != nil || in.DryRun {
					return nil, err
				}
				version, err := reach(ctx, c, in.Name, in.Settings())
				if err != nil {
					return nil, err
				}
				return &Added{version}, file.Edit(func(doc *splice.Document) (*splice.Document, error) {
					return doc.Set([]string{"hosts", in.Name}, table(in.Settings()))
				})
			},
		}),
		tool.Define(tool.Spec[RemoveInput, tool.None]{
			Name:        Remove,
			Description: "Take a host out of the config. Its sessions go on.",
			Effects:     tool.Always[RemoveInput](change),
			Run: func(_ context.Context, _ *tool.Caller, in *RemoveInput) (*tool.None, error) {
				return nil, file.Edit(func(doc *splice.Document) (*splice.Document, error) {
					if _, ok := doc.Get("hosts", in.Name); !ok {
						return nil, fault.New(fault.NotFound, "There is no host %.80q. See deskrig host list.", in.Name)
					}
					return doc.Remove("hosts", in.Name)
				})
			},
		}),
		tool.Define(tool.Spec[tool.None, doctor.Report]{
			Name:        doctor.ToolPrefix + "hosts",
			Description: "Check that each host answers.",
			ReadOnly:    true,
			Run: func(ctx context.Context, c *tool.Caller, _ *tool.None) (*doctor.Report, error) {
				cfg, _ := file.Get()
				return new(check(ctx, c, cfg.Hosts, reach)), nil
			},
		}),
	}
}

func table(host config.Host) splice.Object {
	members := splice.Object{{Key: "ssh", Value: host.SSH}}
	if len(host.Exec) > 0 {
		members = splice.Object{{Key: "exec", Value: host.Exec}}
	}
	for _, member := range []splice.Member{{Key: "dir", Value: host.Dir}, {Key: "program", Value: host.Program}} {
		if member.Value != "" {
			members = append(members, member)
		}
	}
	return members
}

func check(ctx context.Context, caller *tool.Caller, hosts map[string]config.Host, reach Reach) doctor.Report {
	report := doctor.Report{Findings: make([]doctor.Finding, len(hosts))}
	var checks sync.WaitGroup
	for i, name := range slices.Sorted(maps.Keys(hosts)) {
		checks.Go(func() {
			version, err := reach(ctx, caller, name, hosts[name])
			report.Findings[i] = doctor.Finding{Name: "host " + name, Status: doctor.OK, Detail: "Deskrig " + version}
			if err != nil {
				report.Findings[i] = doctor.Failure("host "+name, err, "")
			}
		})
	}
	checks.Wait()
	return report
}
