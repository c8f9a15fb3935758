package workflow

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/deskrig/deskrig/internal/base/event"
	"github.com/deskrig/deskrig/internal/services/proc"
	"github.com/deskrig/deskrig/internal/services/projectfile"
)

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

	// replaced are the services that it has stopped in order to start them again, by
	// their unit's index.
	replaced map[int]*proc.Service

	// readyServices is the services that were ready for it, whoever started them.
	readyServices []started
}

type started struct {
	index   int
	service *proc.Service
}

// Wait returns the report when the run ends, or as it stands when ctx does or a service
// asks a question.
func (run *Run) Wait(ctx context.Context, progress func(line string)) Report {
	late := run.ended()
	for told := 0; ; {
		changed := run.changed.Changed()
		run.mu.Lock()
		report := run.report.listed()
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
				report.Note = strings.TrimSpace(fmt.Sprintf(
					"This is the run that ended %v ago, while nobody waited. Ask again for a new one. %s", age.Round(time.Second),
					report.Note))
			}
			return report
		}
		if run.noteQuestions(&report) || ctx.Err() != nil {
			return report
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}

// noteQuestions looks again at each question, which may have been answered a moment ago.
func (run *Run) noteQuestions(report *Report) (asks bool) {
	for i := range report.Steps {
		step := &report.Steps[i]
		if service := run.runner.services.Find(run.owner.Project, step.Name); step.Question != "" && service != nil {
			step.Question = service.Question()
		}
		if step.Question != "" {
			report.Note = fmt.Sprintf("%s waits for an answer. Give it with session_send_input or `deskrig attach %[1]s`, then ask again.",
				step.Name)
			asks = true
		}
	}
	return asks
}

// AwaitEnd is Wait for a record of the run. It leaves the outcome unread for the next call.
func (run *Run) AwaitEnd(ctx context.Context) Report {
	select {
	case <-run.finished:
	case <-ctx.Done():
	}
	run.mu.Lock()
	defer run.mu.Unlock()
	return run.report.listed()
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

// execute calls release once the run's ports need no claim.
func (run *Run) execute(ctx context.Context, release func()) {
	o := run.runner.precheck(ctx, run.owner.Project, run.plan)
	run.mu.Lock()
	run.report = run.plan.newReport(o.steps)
	run.events = run.report.Reasons()
	run.mu.Unlock()
	run.changed.Notify()
	status := Failed
	if o.passed {
		run.retire(ctx, o.outdated)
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
		for i := range o.steps {
			run.update(i, func(*Step) {})
		}
	}
	release()
	note := run.plan.file.adviceOn(run.firstFailed)
	run.mu.Lock()
	run.report.Note = note
	run.report.Status = status
	run.endedAt = time.Now()
	run.mu.Unlock()
	close(run.finished)
	run.changed.Notify()
}

// retire stops the services that are to be replaced, each before those that it needs.
// One that does not free its port is found out when the next is started.
func (run *Run) retire(ctx context.Context, outdated map[int]*proc.Service) {
	run.replaced = outdated
	var leaving []candidate
	for i, service := range outdated {
		name := run.plan.Units[i].Name
		leaving = append(leaving, candidate{name: name, service: service, needs: run.needs[name]})
	}
	for _, wave := range stopOrder(leaving) {
		var stopping sync.WaitGroup
		for _, c := range wave {
			stopping.Go(func() { _ = c.service.Retire(ctx) })
		}
		stopping.Wait()
	}
}

// join notes that the workflow counts on a service.
func (run *Run) join(service *proc.Service) {
	if name := service.Spec().Name; run.plan.Name != restartName {
		service.Join(run.plan.Name, run.needs[name])
	}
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
	if created := filepath.Join(u.Cwd, u.Creates); u.Implied && !projectfile.Exists(created) {
		// Half an install would pass for a whole one.
		defer func() {
			if service := run.runner.services.Find(run.owner.Project, u.Name); !ok && service != nil {
				service.StopRun(run.runner.ctx)
				_ = os.RemoveAll(created)
			}
		}()
	}
	service, existing, err := run.runner.services.Start(ctx, run.owner, u.Spec)
	if ctx.Err() != nil && err != nil {
		return false
	} else if err != nil {
		run.fail(i, err, nil)
		return false
	}
	run.join(service)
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
	state, err := run.await(until, i, service)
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
			s.Ports, s.URL = state.Ports, state.URL
			run.readyServices = append(run.readyServices, started{i, service})
		}
	})
	return true
}

// checkStillUp catches a service that became ready, and died while later ones started.
func (run *Run) checkStillUp(ctx context.Context) {
	for _, s := range run.readyServices {
		if ctx.Err() == nil && !s.service.State().Live() {
			_, err := s.service.Await(ctx, "")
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
		s.ExitCode, s.Ports, s.URL, s.Question = exitCode, nil, "", ""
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
	if step := run.report.Steps[i]; !step.unlisted {
		run.events = append(run.events, step.String())
	}
	run.mu.Unlock()
	run.changed.Notify()
}
