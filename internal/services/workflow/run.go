package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/deskrig/deskrig/internal/base/event"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/services/proc"
)

// stepLimit is long, since ending a slow build does more harm than waiting.
const stepLimit = time.Hour

// Run is one execution of a plan.
type Run struct {
	runner      *Runner
	owner       proc.Owner
	plan        *Plan
	needs       map[string][]string
	defaultWait time.Duration
	cancel      context.CancelFunc

	// endedAt is set before finished is closed.
	finished chan struct{}
	endedAt  time.Time
	read     atomic.Bool

	changed event.Signal
	mu      sync.Mutex
	report  Report
	events  []string

	// firstFailed names the first unit to fail; started is in order of starting.
	firstFailed string
	started     []started

	// readyServices is the services that were ready for it, whoever started them.
	readyServices []started
}

type started struct {
	index   int
	service *proc.Service
}

// Wait returns the report when the run ends, or as it stands when ctx does.
func (run *Run) Wait(ctx context.Context, progress func(line string)) Report {
	late := run.ended()
	for told := 0; ; {
		changed := run.changed.Changed()
		run.mu.Lock()
		report := run.report
		report.Steps = slices.Clone(report.Steps)
		news := run.events[told:]
		told = len(run.events)
		run.mu.Unlock()
		for _, line := range news {
			progress(line)
		}
		if report.Status != Starting {
			<-run.finished
			run.read.Store(true)
			if age := time.Since(run.endedAt); late && age > time.Second {
				report.Note = fmt.Sprintf("This is the run that ended %v ago, while nobody waited. Ask again for a new one.",
					age.Round(time.Second))
			}
			return report
		}
		if ctx.Err() != nil {
			return report
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}

func (run *Run) ended() bool { return event.Closed(run.finished) }

// isOutdated reports whether a run has ended and is of no use to a later call.
func (run *Run) isOutdated() bool {
	if !run.ended() {
		return false
	}
	gone := func(s started) bool { return !s.service.State().Live() }
	noLongerReady := run.report.Status == Ready && slices.ContainsFunc(run.readyServices, gone)
	return run.read.Load() || time.Since(run.endedAt) > keepUnread || noLongerReady
}

func (run *Run) execute(ctx context.Context) {
	steps, passed := run.runner.precheck(ctx, run.owner.Project, run.plan)
	run.mu.Lock()
	run.report.Steps = steps
	run.mu.Unlock()
	status := Failed
	if passed {
		run.startAll(ctx)
		run.checkStillUp(ctx)
		switch {
		case ctx.Err() != nil:
		case run.firstFailed != "":
			run.rollBack(ctx)
		default:
			status = Ready
		}
	} else {
		for i := range steps {
			run.update(i, func(*Step) {})
		}
	}
	run.mu.Lock()
	run.report.Status = status
	run.endedAt = time.Now()
	run.mu.Unlock()
	close(run.finished)
	run.changed.Notify()
}

// startAll starts each unit as soon as all that it needs is ready. After the
// first failure nothing more starts.
func (run *Run) startAll(ctx context.Context) {
	untilFailure, stopStarting := context.WithCancel(ctx)
	defer stopStarting()
	settled := map[string]chan struct{}{}
	for _, u := range run.plan.Units {
		settled[u.Name] = make(chan struct{})
	}
	var units sync.WaitGroup
	for i, u := range run.plan.Units {
		units.Go(func() {
			// Closing comes after stopStarting, so no unit takes a failure for readiness.
			defer close(settled[u.Name])
			for _, need := range u.Needs {
				select {
				case <-settled[need]:
				case <-untilFailure.Done():
				}
			}
			switch {
			case run.step(i).Status == skipped:
				run.update(i, func(*Step) {})
			case untilFailure.Err() != nil:
				run.update(i, func(s *Step) { s.Status, s.Why = skipped, run.whyNotStarted(s) })
			case !run.bringUp(ctx, untilFailure, i):
				stopStarting()
			}
		})
	}
	units.Wait()
}

// whyNotStarted is called with mu held.
func (run *Run) whyNotStarted(s *Step) string {
	switch {
	case s.Existing:
		return leftAlone
	case run.firstFailed == "":
		return "The workflow was stopped."
	}
	return "Not started, because " + run.firstFailed + " failed."
}

// bringUp starts one unit and waits for it. A step is waited for even after
// another unit fails, since half a migration cannot be undone.
func (run *Run) bringUp(ctx, untilFailure context.Context, i int) (ok bool) {
	u := run.plan.Units[i]
	if err := u.CheckCwd(); err != nil {
		run.fail(i, err, nil)
		return false
	}
	service, existing, err := run.runner.services.Start(ctx, run.owner, u.Spec)
	if ctx.Err() != nil && err != nil {
		return false
	} else if err != nil {
		run.fail(i, err, nil)
		return false
	}
	run.runner.addMember(service, run.plan.Name, run.needs[u.Name])
	busy, good := Starting, Ready
	until := untilFailure
	if u.Step {
		busy, good = running, done
		until = ctx
	}
	if !existing || service.State().Status != proc.Ready {
		run.update(i, func(s *Step) {
			s.Status, s.Existing = busy, existing
			if !existing {
				run.started = append(run.started, started{i, service})
			}
		})
	}
	state, err := run.await(until, u, service)
	switch {
	case errors.Is(err, context.Canceled):
		if ctx.Err() != nil {
			run.update(i, func(s *Step) { s.Status, s.Why = stopped, "The workflow was stopped." })
		}
		return false
	case err != nil:
		run.fail(i, err, service)
		return false
	}
	run.update(i, func(s *Step) {
		s.Status, s.Existing = good, existing
		if !u.Step {
			s.Ports = state.Ports
			run.readyServices = append(run.readyServices, started{i, service})
		}
	})
	return true
}

// await waits for a unit to succeed, and fails it when its time runs out.
func (run *Run) await(ctx context.Context, u *Unit, service *proc.Service) (proc.State, error) {
	limit := cmp.Or(u.Limit, run.defaultWait)
	if u.Step {
		limit = cmp.Or(u.Limit, stepLimit)
	}
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	state, err := service.Await(limited)
	switch {
	case err != nil || state.Succeeded():
		return state, err
	case ctx.Err() != nil:
		return state, ctx.Err()
	case u.Step:
		service.StopRun(ctx)
		return state, fault.New(fault.NotReady,
			"%s timed out after %v, and was ended. If it needs longer, raise its timeout.", u.Name, limit)
	}
	waiting := cmp.Or(state.WaitingFor, "its restart")
	if open := service.Ports(); len(open) > 0 {
		waiting += fmt.Sprintf(" (it listens on %v)", open)
	}
	return state, fault.New(fault.NotReady,
		"%s was not ready within %v, waiting for %s. If it needs longer, raise its wait.", u.Name, limit, waiting)
}

// checkStillUp catches a service that became ready, and died while later ones started.
func (run *Run) checkStillUp(ctx context.Context) {
	for _, s := range run.readyServices {
		if ctx.Err() == nil && !s.service.State().Live() {
			_, err := s.service.Await(ctx)
			run.fail(s.index, err, s.service)
		}
	}
}

func (run *Run) fail(i int, err error, service *proc.Service) {
	var output string
	var exitCode *int
	if service != nil {
		output, exitCode = service.Tail(), service.State().ExitCode
	}
	run.update(i, func(s *Step) {
		s.fail(err)
		s.ExitCode, s.Ports = exitCode, nil
		if run.firstFailed == "" {
			run.firstFailed, run.report.Output = s.Name, output
		}
	})
}

func (run *Run) step(i int) Step {
	run.mu.Lock()
	defer run.mu.Unlock()
	return run.report.Steps[i]
}

// update changes one unit's state, with mu held, and announces it.
func (run *Run) update(i int, change func(*Step)) {
	run.mu.Lock()
	change(&run.report.Steps[i])
	run.events = append(run.events, run.report.Steps[i].String())
	run.mu.Unlock()
	run.changed.Notify()
}
