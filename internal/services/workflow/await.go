package workflow

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/services/proc"
)

const (
	// stepLimit is long, since ending a slow build does more harm than waiting.
	stepLimit = time.Hour

	// answerLimit is how long a service may wait for the answer to a question.
	answerLimit = 15 * time.Minute

	// stallLimit is how long a detected server may do nothing. One that reloads stays
	// alive after its program has crashed, and its Limit is long.
	stallLimit = 10 * time.Second
)

// await waits for a unit to succeed, and fails it when its time runs out. That time
// starts anew once a question has been answered.
func (run *Run) await(ctx context.Context, i int, service *proc.Service) (proc.State, error) {
	u := run.plan.Units[i]
	limit := cmp.Or(u.Limit, run.defaultWait)
	if u.Step {
		limit = cmp.Or(u.Limit, stepLimit)
	}
	mayStall := run.plan.file.IsDetected() && u.AutoPort && u.Limit > stallLimit
	var rest proc.RestMeter
	question, output := "", ""
	for deadline := time.Now().Add(limit); ; {
		allowed := time.Until(deadline)
		if mayStall {
			allowed = min(allowed, stallLimit)
		}
		limited, cancel := context.WithTimeout(ctx, allowed)
		state, err := service.Await(limited, question)
		cancel()
		if state.Question != question {
			question = state.Question
			run.update(i, func(s *Step) { s.Question = question })
			deadline = time.Now().Add(limit)
			if question != "" {
				deadline = time.Now().Add(answerLimit)
			}
		}
		switch {
		case err != nil || state.Succeeded():
			return state, err
		case ctx.Err() != nil:
			return state, ctx.Err()
		case !time.Now().Before(deadline):
			return state, outOfTime(ctx, u, service, limit)
		case mayStall && question == "":
			before := output
			output = service.Tail()
			if rest.AtRest(service) && output == before {
				return state, notReady(u, service, "has done nothing for "+stallLimit.String(), "See its output.")
			}
		}
	}
}

func outOfTime(ctx context.Context, u *Unit, service *proc.Service, limit time.Duration) error {
	switch {
	case u.Step:
		service.StopRun(ctx)
		return fault.New(fault.NotReady, "%s timed out after %v, and was ended. If it needs longer, raise its timeout.", u.Name, limit)
	case service.State().Question != "":
		return fault.New(fault.NotReady, "Nobody answered %s within %v. Give its command a flag such as --yes.", u.Name, answerLimit)
	}
	return notReady(u, service, "was not ready within "+limit.String(), "If it needs longer, raise its wait.")
}

func notReady(u *Unit, service *proc.Service, what, advice string) error {
	waiting := cmp.Or(service.State().WaitingFor, "its restart")
	if open := service.Ports(); len(open) > 0 {
		waiting += fmt.Sprintf(" (it listens on %v)", open)
		if u.AutoPort && !slices.Contains(open, u.Port) {
			advice = "If it ignores the variable PORT, give it $PORT with a flag."
		}
	}
	return fault.New(fault.NotReady, "%s %s, waiting for %s. %s", u.Name, what, waiting, advice)
}
