package workflow

import (
	"context"
	"slices"

	"github.com/deskrig/deskrig/internal/base/secret"
	"github.com/deskrig/deskrig/internal/services/proc"
)

// outlook is what a run would find, before anything starts or stops.
type outlook struct {
	// steps has each unit's first status.
	steps  []Step
	passed bool

	// outdated are the running services to be replaced, by their unit's index.
	outdated map[int]*proc.Service
}

// precheck checks every unit before any starts.
func (r *Runner) precheck(ctx context.Context, project string, plan *Plan) outlook {
	o := outlook{steps: make([]Step, len(plan.Units)), passed: true, outdated: map[int]*proc.Service{}}
	needs := plan.allNeeds()
	var leaving []*proc.Service
	for i, u := range plan.Units {
		o.steps[i] = Step{Name: u.Name, Status: pending}
		if service, why := r.outdated(project, u, needs); service != nil {
			o.outdated[i] = service
			leaving = append(leaving, service)
			o.steps[i].Restarted = true
			o.steps[i].Why = why
		}
	}
	for i, u := range plan.Units {
		var existing *proc.Service
		var err error
		if current := r.services.Find(project, u.Name); o.outdated[i] == nil && current != nil && current.State().Live() {
			existing, err = r.services.Check(ctx, project, &u.Spec)
		} else {
			err = r.services.CheckPort(ctx, project, &u.Spec, leaving...)
		}
		o.steps[i].Existing = existing != nil && !u.Step
		if err == nil && existing == nil {
			err = plan.checkAddresses(ctx, u)
		}
		if err != nil {
			o.steps[i].fail(err)
			o.passed = false
		}
	}
	r.skipSteps(project, plan, &o)
	for i := range o.steps {
		if step := &o.steps[i]; !o.passed {
			step.Restarted = false
			if step.Status == pending {
				step.Status, step.Why = skipped, "Nothing was started or stopped."
			}
		}
	}
	return o
}

// outdated returns the running service that a unit must replace, and why.
func (r *Runner) outdated(project string, u *Unit, needs map[string][]string) (service *proc.Service, why string) {
	service = r.services.Find(project, u.Name)
	if u.Step || service == nil || service.Spec().Step || !service.State().Live() || service.State().Status == proc.Stopping {
		return nil, ""
	}
	// A database does not call the services, nor a service those that need it.
	uses := func(peer string) bool { return u.SpeaksHTTP() && !slices.Contains(needs[peer], u.Name) }
	if setting := service.Spec().Change(&u.Spec, uses); setting != "" {
		return service, "Its " + setting + " has changed."
	}
	if u.restart {
		return service, ""
	}
	return nil, ""
}

// skipSteps passes over the steps whose work is done. Running a workflow again must not
// migrate again under a live service.
func (r *Runner) skipSteps(project string, plan *Plan, o *outlook) {
	// up holds what was running. fresh holds the services to be started, and the steps after one.
	up, fresh := map[string]bool{}, map[string]bool{}
	for i, u := range plan.Units {
		if u.Step {
			fresh[u.Name] = slices.ContainsFunc(u.Needs, func(need string) bool { return fresh[need] })
		} else {
			up[u.Name] = o.steps[i].Existing || o.outdated[i] != nil
			fresh[u.Name] = !o.steps[i].Existing
		}
	}
	for i, u := range slices.Backward(plan.Units) {
		step := &o.steps[i]
		if !u.Step || u.named || step.Status != pending {
			continue
		}
		last := r.services.Find(project, u.Name)
		changed := last != nil && !u.Implied && last.Spec().Difference(&u.Spec) != ""
		users := plan.neededBy(u.Name)
		served := len(users) > 0 && !slices.ContainsFunc(users, func(user *Unit) bool { return !up[user.Name] })
		switch {
		case u.Unneeded:
			step.Status, step.Why = skipped, u.Creates+" is there already."
		case served && !fresh[u.Name] && !changed:
			step.Status, step.Why = skipped, "All that needs it is running already. To run it anyway, give its name as the workflow."
		}
		up[u.Name] = served && step.Status == skipped
		step.unlisted = u.Implied && step.Status == skipped
	}
}

// Rehearse checks a plan's preconditions and tells what a run would do.
func (r *Runner) Rehearse(ctx context.Context, project string, plan *Plan) Report {
	o := r.precheck(ctx, project, plan)
	report := plan.newReport(o.steps)
	for i, u := range plan.Units {
		step := &o.steps[i]
		switch {
		case step.Status != pending:
		case step.Existing:
			step.Status, step.Why = skipped, "It is running already."
		default:
			step.Status, step.Command, step.Undo = Planned, secret.Text(u.Command), secret.Text(u.Undo)
			if port := u.OwnPort(); port != 0 {
				step.Ports = []int{port}
			}
		}
	}
	report.Status = Planned
	if !o.passed {
		report.Status = Failed
	}
	return report.listed()
}
