package workflow

import (
	"context"
	"slices"
	"sync"

	"github.com/deskrig/deskrig/internal/services/proc"
)

// Everything stands for all of a project's workflows and services.
const Everything = "*"

// Teardown asks for a workflow to be stopped.
type Teardown struct {
	Project, Workflow string

	// Members are stopped too, even if the workflow did not start them.
	Members []string

	Force, DryRun bool
}

// Outcome tells what became of each service. Its status is "stopped",
// "failed", or "stopping" if the caller did not wait for the end.
type Outcome struct {
	Status string `json:"status"`
	Forced bool   `json:"forced"`
	Steps  []Step `json:"steps"`
}

// Knows reports whether anything of a workflow is running.
func (r *Runner) Knows(project, workflow string) bool {
	r.mu.Lock()
	running := r.runs[runKey{project, workflow}] != nil
	r.mu.Unlock()
	toStop, spared := r.choose(Teardown{Project: project, Workflow: workflow})
	return running || len(toStop)+len(spared) > 0
}

// Forget drops all that is known of a project whose folder is gone: its ports, and its
// services that have ended, with their logs.
func (r *Runner) Forget(project string) { r.services.ForgetProject(project) }

// Down ends a workflow's run and stops its services, each before those that it
// needs. It runs no undo command. The work goes on if ctx ends first.
func (r *Runner) Down(ctx context.Context, t Teardown, progress func(line string)) Outcome {
	if t.DryRun {
		toStop, spared := r.choose(t)
		outcome := Outcome{Status: Planned, Steps: spared}
		for _, wave := range stopOrder(toStop) {
			for _, d := range wave {
				outcome.Steps = append(outcome.Steps, Step{Name: d.name, Status: Planned, Why: "It would be stopped."})
			}
		}
		return outcome
	}
	results := make(chan stopResult)
	r.work.Go(func() {
		defer close(results)
		r.tearDown(t, func(result stopResult) {
			select {
			case results <- result:
			case <-ctx.Done():
			}
		})
	})
	outcome := Outcome{Status: "stopping", Steps: []Step{}}
	for {
		select {
		case result, more := <-results:
			if !more && ctx.Err() == nil {
				outcome.Status = stopped
				if slices.ContainsFunc(outcome.Steps, func(s Step) bool { return s.Status == Failed }) {
					outcome.Status = Failed
				}
			}
			if !more {
				return outcome
			}
			outcome.Steps = append(outcome.Steps, result.Step)
			outcome.Forced = outcome.Forced || result.forced
			progress(result.String())
		case <-ctx.Done():
			return outcome
		}
	}
}

type stopResult struct {
	Step
	forced bool
}

func (r *Runner) tearDown(t Teardown, report func(stopResult)) {
	r.endRuns(t)
	toStop, spared := r.choose(t)
	for _, step := range spared {
		report(stopResult{Step: step})
	}
	for _, wave := range stopOrder(toStop) {
		var stopping sync.WaitGroup
		for _, d := range wave {
			stopping.Go(func() {
				forced, err := d.service.Stop(r.ctx, t.Force)
				result := stopResult{Step{Name: d.name, Status: stopped}, forced}
				if err != nil {
					result.fail(err)
				} else if result.forced {
					result.Why = "It was killed."
				}
				report(result)
			})
		}
		stopping.Wait()
	}
}

func (r *Runner) endRuns(t Teardown) {
	var ending []*Run
	r.mu.Lock()
	for key, run := range r.runs {
		if key.project == t.Project && (t.Workflow == Everything || key.workflow == t.Workflow) {
			run.cancel()
			ending = append(ending, run)
		}
	}
	r.mu.Unlock()
	for _, run := range ending {
		<-run.finished
		run.read.Store(true)
	}
}

type candidate struct {
	name    string
	service *proc.Service
	needs   []string
}

// choose returns the services to stop, and those of the workflow that must
// stay because a service outside it needs them.
func (r *Runner) choose(t Teardown) (toStop []candidate, spared []Step) {
	var chosen []candidate
	neededBy := map[string]string{}
	for _, service := range r.services.Services(t.Project) {
		state := service.State()
		member := service.Membership()
		c := candidate{name: state.Name, service: service, needs: member.Needs}
		if t.Workflow == Everything || slices.Contains(member.Workflows, t.Workflow) || slices.Contains(t.Members, c.name) {
			chosen = append(chosen, c)
		} else if state.Live() {
			for _, need := range c.needs {
				neededBy[need] = c.name
			}
		}
	}
	spared = []Step{}
	for _, c := range chosen {
		if user := neededBy[c.name]; user != "" && c.service.State().Live() {
			spared = append(spared, Step{Name: c.name, Status: kept, Why: "Left running: " + user + " is still running and needs it."})
		} else {
			toStop = append(toStop, c)
		}
	}
	return toStop, spared
}

// stopOrder groups services so that each stops before those that it needs.
func stopOrder(left []candidate) (waves [][]candidate) {
	for len(left) > 0 {
		needed := map[string]bool{}
		for _, c := range left {
			for _, need := range c.needs {
				needed[need] = true
			}
		}
		var now, later []candidate
		for _, c := range left {
			if needed[c.name] {
				later = append(later, c)
			} else {
				now = append(now, c)
			}
		}
		// Services started from two versions of a file can need each other.
		if len(now) == 0 {
			now, later = later, nil
		}
		waves, left = append(waves, now), later
	}
	return waves
}
