package workflow

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/deskrig/deskrig/internal/services/proc"
)

const (
	leftAlone  = "It was running before this run, and is left running."
	rolledBack = "Rolled back."
)

// rollBack takes back what this run started, latest first. Whatever stays up
// keeps all that it needs.
func (run *Run) rollBack(ctx context.Context) {
	neededBy := map[string]string{}
	hold := func(name string) {
		for _, need := range run.needs[name] {
			neededBy[need] = name
		}
	}
	for i, u := range run.plan.Units {
		if step := run.step(i); step.Existing && !u.Step && step.Status != Failed {
			hold(u.Name)
			if step.Why == "" {
				run.update(i, func(s *Step) { s.Why = leftAlone })
			}
		}
	}
	for i := range run.replaced {
		hold(run.plan.Units[i].Name)
	}
	defer run.restore(ctx)
	for _, s := range slices.Backward(run.started) {
		if ctx.Err() != nil {
			return
		}
		u, failed := run.plan.Units[s.index], run.step(s.index).Status == Failed
		reason := run.reasonToKeep(u, s.service, neededBy[u.Name])
		switch {
		case u.Step && failed:
			s.service.StopRun(ctx)
		case run.replaced[s.index] != nil && failed:
			_ = s.service.Retire(ctx)
		case run.replaced[s.index] != nil, u.Implied:
		case reason == "" && u.Step:
			run.undo(ctx, s)
		case reason == "", !u.Step && !s.service.State().Live():
			run.stop(ctx, s)
		case u.Step:
			run.recordRollback(s.index, done, "Not undone: "+reason+".")
		default:
			hold(u.Name)
			run.recordRollback(s.index, kept, "Left running: "+reason+".")
		}
	}
}

// restore starts the earlier definitions of the services that the run stopped and did
// not replace.
func (run *Run) restore(ctx context.Context) {
	for _, i := range slices.Sorted(maps.Keys(run.replaced)) {
		earlier, u, status := run.replaced[i], run.plan.Units[i], run.step(i).Status
		isSame := earlier.Spec().Change(&u.Spec, func(string) bool { return true }) == ""
		if ctx.Err() != nil || (status != Failed && status != skipped) || (status == Failed && isSame) {
			continue
		}
		service, _, err := run.runner.services.Start(ctx, earlier.Owner(), *earlier.Spec())
		if err == nil {
			_, err = run.await(ctx, i, service)
		}
		why := "It runs again as it was before."
		if err != nil {
			why = "It could not be started as it was before: " + err.Error()
		}
		run.update(i, func(s *Step) { s.Why, s.Restarted = s.Why+" "+why, false })
	}
}

func (run *Run) reasonToKeep(u *Unit, service *proc.Service, neededBy string) string {
	others := slices.DeleteFunc(slices.Clone(service.Membership().Workflows), func(name string) bool { return name == run.plan.Name })
	switch {
	case u.Keep:
		return "it has keep_on_failure"
	case neededBy != "":
		return neededBy + " is still running and needs it"
	case len(others) > 0:
		return "the workflow " + others[0] + " uses it too"
	}
	return ""
}

func (run *Run) stop(ctx context.Context, s started) {
	why := rolledBack
	if _, err := s.service.Stop(ctx, false); err != nil {
		why = err.Error()
	}
	run.recordRollback(s.index, stopped, why)
}

func (run *Run) undo(ctx context.Context, s started) {
	u := run.plan.Units[s.index]
	// The step may have left something in the background for its undo to use.
	defer s.service.StopRun(ctx)
	if u.Undo == "" {
		run.recordRollback(s.index, done, "Not undone: it has no undo command.")
		return
	}
	run.recordRollback(s.index, "undoing", "")
	service, _, err := run.runner.services.Start(ctx, run.owner, u.UndoSpec())
	if err == nil {
		run.join(service)
		_, err = run.await(ctx, s.index, service)
		service.StopRun(ctx)
	}
	if err != nil {
		run.recordRollback(s.index, "undo_failed", "Its undo command failed, so what it did may remain: "+err.Error())
		return
	}
	run.recordRollback(s.index, undone, rolledBack)
}

// recordRollback records what the rollback did with a unit. A failure stays one.
func (run *Run) recordRollback(i int, status, why string) {
	if run.step(i).Status == Failed && why == rolledBack {
		return
	}
	run.update(i, func(s *Step) {
		if s.Status == Failed {
			s.Why = strings.TrimSpace(s.Why + " " + why)
		} else {
			s.Status, s.Why = status, why
		}
		if status == stopped {
			s.Ports, s.URL, s.Question = nil, "", ""
		}
	})
}
