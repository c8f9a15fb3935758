package worktree

import (
	"context"
	"errors"
	"maps"
	"sync"
	"time"

	"github.com/deskrig/deskrig/internal/base/event"
)

// keepUnread is how long the failure of a job that nobody saw end waits for the next call.
const keepUnread = 15 * time.Minute

// Job is the making of one worktree. It outlives a call whose time runs out.
type Job struct {
	registry *Registry
	path     string
	cancel   context.CancelFunc

	// These are set before done is closed. output is a failed step's.
	done     chan struct{}
	endedAt  time.Time
	worktree Worktree
	existed  bool
	output   string
	err      error

	changed event.Signal
	mu      sync.Mutex
	lines   []string
	waiters int
}

// Added is the state of a Job.
type Added struct {
	Worktree

	// Status is "ready", or "starting" while the set-up goes on.
	Status   string `json:"status"`
	Existing bool   `json:"existing,omitempty"`

	// Output is the last output of a step that failed.
	Output string `json:"-"`
}

// Pending returns the job that a repeated call should wait for, or nil.
func (a *Addition) Pending() *Job { return a.repository.registry.jobFor(a.Path) }

func (r *Registry) jobFor(path string) *Job {
	r.mu.Lock()
	defer r.mu.Unlock()
	maps.DeleteFunc(r.jobs, func(_ string, job *Job) bool {
		return job.isDone() && (job.err == nil || time.Since(job.endedAt) > keepUnread)
	})
	return r.jobs[path]
}

// Start begins the addition, or returns the job that is at it already.
func (a *Addition) Start() *Job {
	r := a.repository.registry
	r.mu.Lock()
	defer r.mu.Unlock()
	if job := r.jobs[a.Path]; job != nil && (!job.isDone() || job.err == nil) {
		return job
	}
	ctx, cancel := context.WithCancel(r.ctx)
	job := &Job{registry: r, path: a.Path, cancel: cancel, done: make(chan struct{})}
	r.jobs[a.Path] = job
	r.work.Go(func() {
		defer cancel()
		job.err = a.add(ctx, job)
		job.endedAt = time.Now()
		close(job.done)
	})
	return job
}

func (j *Job) isDone() bool { return event.Closed(j.done) }

func (j *Job) tell(line string) {
	j.mu.Lock()
	j.lines = append(j.lines, line)
	j.mu.Unlock()
	j.changed.Notify()
}

// Wait returns when the job or ctx ends. If the last caller to wait is interrupted, and
// not merely out of time, the job is given up.
func (j *Job) Wait(ctx context.Context, progress func(line string)) (Added, error) {
	j.addWaiters(1)
	for told := 0; ; {
		changed, isDone := j.changed.Changed(), j.isDone()
		j.mu.Lock()
		news := j.lines[told:]
		j.mu.Unlock()
		for _, line := range news {
			progress(line)
		}
		told += len(news)
		if isDone {
			j.forgetFailure()
			return Added{Worktree: j.worktree, Status: "ready", Existing: j.existed, Output: j.output}, j.err
		}
		select {
		case <-changed:
		case <-j.done:
		case <-ctx.Done():
			if j.addWaiters(-1) == 0 && errors.Is(ctx.Err(), context.Canceled) {
				j.cancel()
				<-j.done
				j.forgetFailure()
			}
			return Added{Worktree: Worktree{Path: j.path}, Status: "starting"}, nil
		}
	}
}

func (j *Job) addWaiters(n int) int {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.waiters += n
	return j.waiters
}

func (j *Job) forgetFailure() {
	r := j.registry
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.jobs[j.path] == j && j.err != nil {
		delete(r.jobs, j.path)
	}
}
