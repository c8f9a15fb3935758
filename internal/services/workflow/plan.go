package workflow

import (
	"path/filepath"
	"reflect"
	"slices"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/services/proc"
)

// A plan holds a copy of an env file's variables for each unit that names it.
const (
	maxVariables     = 100_000
	maxVariableBytes = 16 << 20
)

// Plan is all that one run of a workflow could do.
type Plan struct {
	Name string
	File string

	// Units lists each one after all that it needs.
	Units []*Unit
}

// Unit is a service or a step of a plan.
type Unit struct {
	proc.Spec
	Rules

	// named is true if the workflow asks for it, and not only for what needs it.
	named bool
}

// Plan resolves one workflow. abs makes a path absolute against a folder, and
// env is the caller's. With an error, the plan still names the files read.
func (f *File) Plan(workflow string, abs func(dir, path string) string, env spawn.Env) (*Plan, error) {
	plan := &Plan{Name: workflow, File: f.Path}
	members, err := f.Members(workflow)
	if err != nil {
		return plan, err
	}
	targets, _ := f.targets(workflow)
	inProject := func(path string) string { return abs(filepath.Dir(f.Path), path) }
	portOwners := map[int]string{}
	variables, size := 0, 0
	for _, name := range members {
		e := f.entries[name]
		unit := &Unit{Rules: e.Rules, named: slices.Contains(targets, name)}
		plan.Units = append(plan.Units, unit)
		settings := e.Settings
		settings.AfterStep = slices.ContainsFunc(plan.Units, func(earlier *Unit) bool {
			return (earlier.Step || earlier.AfterStep) && slices.Contains(e.Needs, earlier.Name)
		})
		unit.Spec, err = settings.Resolve(inProject, env)
		if err != nil {
			return plan, f.locate(e, err)
		}
		for name, value := range unit.Env {
			variables++
			size += len(name) + len(value)
		}
		if variables > maxVariables || size > maxVariableBytes {
			return plan, fault.New(fault.TooLarge,
				"The services and steps of %s set over %d variables or %d MiB in all. Give each an env file with only its own.",
				workflow, maxVariables, maxVariableBytes>>20)
		}
		if e.portOffset != nil {
			assignPort(&unit.Spec, *e.portOffset, env)
		}
		port := unit.OwnPort()
		if other := portOwners[port]; other != "" && port != 0 {
			return plan, f.errorf(e.line("port"), "%s and %s both use port %d. Give each its own.", other, name, port)
		}
		portOwners[port] = name
	}
	return plan, nil
}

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
