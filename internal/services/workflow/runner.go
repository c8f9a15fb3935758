package workflow

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/services/proc"
)

// keepUnread is how long the outcome of a run that nobody saw end waits for the
// next call. Without it, asking "is it done?" would deploy a second time.
const keepUnread = 15 * time.Minute

// Runner carries out plans. Its work outlives the calls that ask for it.
type Runner struct {
	ctx      context.Context
	services *proc.Registry
	work     sync.WaitGroup

	mu   sync.Mutex
	runs map[runKey]*Run
}

type runKey struct{ project, workflow string }

// NewRunner returns a runner that works until ctx ends.
func NewRunner(ctx context.Context, services *proc.Registry) *Runner {
	return &Runner{ctx: ctx, services: services, runs: map[runKey]*Run{}}
}

// Wait returns when all work has ended, which it soon does once ctx has.
func (r *Runner) Wait() { r.work.Wait() }

// Busy reports whether a run is under way, or has an outcome still to be read.
func (r *Runner) Busy() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.forgetOld()
	return len(r.runs) > 0
}

// Pending returns the run that a repeated call should wait for, or nil.
func (r *Runner) Pending(project string, plan *Plan) *Run {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.forgetOld()
	if run := r.runs[runKey{project, plan.Name}]; run != nil && run.plan.equal(plan) {
		return run
	}
	return nil
}

// Start begins a run, or returns the pending one. A service with no limit of
// its own gets wait to become ready, if that is more than the default.
func (r *Runner) Start(owner proc.Owner, plan *Plan, wait time.Duration) (*Run, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.forgetOld()
	key := runKey{owner.Project, plan.Name}
	if run := r.runs[key]; run != nil && run.plan.equal(plan) {
		return run, nil
	} else if run != nil && !run.ended() {
		return nil, fault.New(fault.Busy,
			"The workflow %s is still running, with other settings. Let it end, or stop it with process_stop.", plan.Name)
	}
	peers, release, err := r.services.ClaimPorts(r.ctx, owner.Project, plan.peers)
	if err != nil {
		return nil, err
	}
	// Another checkout may have been quicker. Only ports differ from what was judged.
	if !slices.Equal(peers, plan.peers) {
		plan, err = plan.withPorts(peers)
		if err != nil {
			release()
			return nil, err
		}
	}
	ctx, cancel := context.WithCancel(r.ctx)
	run := &Run{
		runner:      r,
		owner:       owner,
		plan:        plan,
		needs:       plan.allNeeds(),
		defaultWait: max(wait, proc.DefaultWait),
		cancel:      cancel,
		finished:    make(chan struct{}),
		report:      Report{Status: Starting, Steps: []Step{}},
	}
	r.runs[key] = run
	r.work.Go(func() {
		defer cancel()
		run.execute(ctx, release)
	})
	return run, nil
}

func (r *Runner) forgetOld() {
	maps.DeleteFunc(r.runs, func(_ runKey, run *Run) bool { return run.isOutdated() })
}
