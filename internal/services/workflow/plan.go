package workflow

import (
	"cmp"
	"context"
	"reflect"
	"slices"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/services/proc"
	"github.com/deskrig/deskrig/internal/services/projectfile"
)

// A plan holds a copy of an env file's variables for each unit that names it.
const (
	maxVariables     = 100_000
	maxVariableBytes = 16 << 20
)

// Plan is all that one run of a workflow could do.
type Plan struct {
	Name string

	// Units lists each one after all that it needs.
	Units []*Unit

	// peers are all the stack's services that have a port, in this workflow or not, so
	// that a unit's environment is the same in every workflow.
	peers []proc.Peer

	file *File
}

// Restarts names the units that are asked to start again.
func (p *Plan) Restarts() (names []string) {
	for _, u := range p.Units {
		if u.restart {
			names = append(names, u.Name)
		}
	}
	return names
}

// Unit is a service or a step of a plan.
type Unit struct {
	proc.Spec
	Rules

	// Unneeded says that what the step creates is there, so that it will not run.
	Unneeded bool

	definition *proc.Definition

	// named is true if the workflow asks for it, and not only for what needs it.
	named bool

	// restart asks for it to be started again, even if nothing has changed.
	restart bool
}

// Caller is who a plan is made for.
type Caller struct {
	Files   *projectfile.Reader
	Project string
	Env     spawn.Env

	// Abs makes a path absolute against a folder.
	Abs func(dir, path string) string
}

func (c Caller) in(dir string) proc.Source {
	return proc.Source{Files: c.Files, Project: c.Project, Env: c.Env, Abs: func(path string) string { return c.Abs(dir, path) }}
}

// Plan resolves one workflow, with the ports that it would get now.
func (r *Runner) Plan(ctx context.Context, c Caller, f *File, workflow string) (*Plan, error) {
	targets, err := f.targets(workflow)
	if err != nil {
		return nil, err
	}
	plan, err := f.define(c, workflow, targets)
	if err != nil {
		return nil, err
	}
	return r.propose(ctx, c.Project, plan)
}

func (r *Runner) propose(ctx context.Context, project string, plan *Plan) (*Plan, error) {
	peers, err := r.services.ProposePorts(ctx, project, plan.peers)
	if err != nil {
		return nil, err
	}
	plan, err = plan.withPorts(peers)
	if err != nil {
		return nil, err
	}
	for _, u := range plan.Units {
		last := r.services.Find(project, u.Name)
		unfinished := last != nil && (last.State().ExitCode == nil || *last.State().ExitCode != 0)
		u.Unneeded = u.Creates != "" && !u.named && !unfinished && projectfile.Exists(u.Cwd, u.Creates)
	}
	return plan, nil
}

// define reads the files of targets and of what they need. nil stands for all.
func (f *File) define(c Caller, workflow string, targets []string) (*Plan, error) {
	members, err := f.order(f.orAll(targets))
	if err != nil {
		return nil, err
	}
	plan := &Plan{Name: workflow, file: f}
	settings, err := f.withProcfilePorts(c)
	if err != nil {
		return nil, err
	}
	for _, name := range members {
		e := f.entries[name]
		own := settings[name]
		own.AfterStep = slices.ContainsFunc(plan.Units, func(earlier *Unit) bool {
			return (earlier.definition.Step || earlier.definition.AfterStep) && slices.Contains(e.Needs, earlier.definition.Name)
		})
		definition, err := own.Define(c.in(f.Dir))
		if err != nil {
			return nil, f.locate(e, err)
		}
		plan.Units = append(plan.Units, &Unit{Rules: e.Rules, definition: definition, named: slices.Contains(targets, name)})
	}
	for _, name := range f.stackAround(members) {
		if peer, hasPort := settings[name].Peer(); hasPort {
			peer.Private = f.entries[name].ignoresPORT
			plan.peers = append(plan.peers, peer)
		}
	}
	return plan, nil
}

// stackAround names the units that members may share a machine with. A detected stack
// also holds alternatives, whose ports are of no concern to them.
func (f *File) stackAround(members []string) []string {
	if !f.IsDetected() {
		return f.names()
	}
	for _, workflow := range []string{Default, "local", "all"} {
		all, _ := f.order(f.workflows[workflow])
		if !slices.ContainsFunc(members, func(name string) bool { return !slices.Contains(all, name) }) {
			return all
		}
	}
	return members
}

// withPorts returns a copy of the plan in which the services have these ports.
func (p *Plan) withPorts(peers []proc.Peer) (*Plan, error) {
	bound := &Plan{Name: p.Name, file: p.file, peers: peers}
	portOwners := map[int]string{}
	variables, size := 0, 0
	for _, defined := range p.Units {
		unit := *defined
		bound.Units = append(bound.Units, &unit)
		if unit.definition == nil { // it is only started again, as it is
			continue
		}
		e := p.file.entries[unit.definition.Name]
		var err error
		unit.Spec, err = unit.definition.Bind(peers)
		if err != nil {
			return nil, p.file.locate(e, err)
		}
		for name, value := range unit.Env {
			variables++
			size += len(name) + len(value)
		}
		if variables > maxVariables || size > maxVariableBytes {
			return nil, fault.New(fault.TooLarge,
				"The services and steps of %s set over %d variables or %d MiB in all. Give each an env file with only its own.",
				p.Name, maxVariables, maxVariableBytes>>20)
		}
		port := unit.OwnPort()
		if other := portOwners[port]; other != "" && port != 0 {
			return nil, p.file.errorf(e.lineOf("port"), "%s and %s both use port %d. Give each its own.", other, unit.Name, port)
		}
		portOwners[port] = unit.Name
	}
	return bound, nil
}

// RestartPlan starts services again, or all that the project lists. One that the stack f
// has is taken from there, with what it needs; f may be nil. Any other keeps its
// settings, and has its env file read again.
func (r *Runner) RestartPlan(ctx context.Context, c Caller, f *File, names []string) (*Plan, error) {
	if len(names) == 0 {
		for _, s := range r.services.Services(c.Project) {
			if !s.Spec().Step {
				names = append(names, s.Spec().Name)
			}
		}
	}
	if len(names) == 0 {
		return nil, fault.New(fault.NotFound, "No service is running in this project. Start them with deskrig up.")
	}
	f = cmp.Or(f, &File{})
	targets := []string{}
	var loose []*Unit
	for _, name := range distinct(names) {
		service := r.services.Find(c.Project, name)
		switch {
		case f.entries[name] != nil && (service == nil || service.Spec().InStack()):
			targets = append(targets, name)
		case service == nil:
			return nil, r.services.NotFound(c.Project, name)
		default:
			definition, err := service.Written().Define(c.in(c.Project))
			if err != nil {
				return nil, err
			}
			spec, err := r.services.Propose(ctx, c.Project, definition, service)
			if err != nil {
				return nil, err
			}
			loose = append(loose, &Unit{Spec: spec, named: true})
		}
	}
	plan := &Plan{Name: restartName, file: f}
	if len(targets) > 0 {
		var err error
		plan, err = f.define(c, restartName, targets)
		if err != nil {
			return nil, err
		}
	}
	plan.Units = append(loose, slices.DeleteFunc(plan.Units, func(u *Unit) bool {
		return slices.ContainsFunc(loose, func(other *Unit) bool { return other.Name == u.definition.Name })
	})...)
	for _, u := range plan.Units {
		u.restart = u.named
	}
	return r.propose(ctx, c.Project, plan)
}

// restartName is no workflow's, and no service joins it.
const restartName = "(restart)"

// UndoSpec returns the command that takes a step back.
func (u *Unit) UndoSpec() proc.Spec {
	spec := u.Spec
	spec.Command = u.Undo
	return spec
}

// neededBy returns the units that name this one in their needs.
func (p *Plan) neededBy(name string) []*Unit {
	return slices.DeleteFunc(slices.Clone(p.Units), func(u *Unit) bool { return !slices.Contains(u.Needs, name) })
}

// allNeeds returns, for each unit, everything that it needs, however indirectly.
func (p *Plan) allNeeds() map[string][]string {
	all := map[string][]string{}
	for _, u := range p.Units {
		needs := slices.Clone(u.Needs)
		for _, need := range u.Needs {
			needs = append(needs, all[need]...)
		}
		slices.Sort(needs)
		all[u.Name] = slices.Compact(needs)
	}
	return all
}

func (p *Plan) equal(other *Plan) bool {
	return slices.EqualFunc(p.Units, other.Units, func(a, b *Unit) bool {
		return reflect.DeepEqual(a.Settings, b.Settings) && reflect.DeepEqual(a.Rules, b.Rules)
	})
}
