package workflow

import (
	"context"
	"slices"

	"github.com/deskrig/deskrig/internal/base/secret"
)

// precheck checks every unit before any starts. It returns each one's first
// status, and whether the run may go ahead.
func (r *Runner) precheck(ctx context.Context, project string, plan *Plan) (steps []Step, passed bool) {
	steps = make([]Step, len(plan.Units))
	passed = true
	up := map[string]bool{}
	// fresh holds the services to be started, and the steps that come after one.
	fresh := map[string]bool{}
	for i, u := range plan.Units {
		steps[i] = Step{Name: u.Name, Status: pending}
		existing, err := r.services.Check(ctx, project, &u.Spec)
		if err != nil {
			steps[i].fail(err)
			passed = false
		}
		if u.Step {
			fresh[u.Name] = slices.ContainsFunc(u.Needs, func(need string) bool { return fresh[need] })
		} else {
			isUp := existing != nil
			up[u.Name] = isUp
			fresh[u.Name] = !isUp
			steps[i].Existing = isUp
		}
	}
	// Running a workflow again must not migrate again under a live service.
	for i, u := range slices.Backward(plan.Units) {
		users := plan.neededBy(u.Name)
		served := len(users) > 0 && !slices.ContainsFunc(users, func(user *Unit) bool { return !up[user.Name] })
		if u.Step && served && !u.named && !fresh[u.Name] && steps[i].Status == pending {
			up[u.Name] = true
			steps[i].Status = skipped
			steps[i].Why = "All that needs it is running already. To run it anyway, give its name as the workflow."
		}
	}
	for i := range steps {
		if !passed && steps[i].Status == pending {
			steps[i].Status, steps[i].Why = skipped, "Nothing was started or stopped."
		}
	}
	return steps, passed
}

// Rehearse checks a plan's preconditions and tells what a run would do.
func (r *Runner) Rehearse(ctx context.Context, project string, plan *Plan) Report {
	steps, passed := r.precheck(ctx, project, plan)
	for i, u := range plan.Units {
		step := &steps[i]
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
	if !passed {
		return Report{Status: Failed, Steps: steps}
	}
	return Report{Status: Planned, Steps: steps}
}
