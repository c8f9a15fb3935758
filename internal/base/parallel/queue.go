package parallel

import "sync"

// Queue runs jobs that may add more, such as one for each folder of a tree. Its workers go
// from one job to the next: a goroutine for each would end before a second processor woke.
type Queue struct {
	workers sync.WaitGroup

	mu      sync.Mutex
	waiting []func()
	running int
}

// Add never waits.
func (q *Queue) Add(job func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.waiting = append(q.waiting, job)
	if q.running < Workers() {
		q.running++
		q.workers.Go(q.work)
	}
}

// Wait returns when all jobs have run.
func (q *Queue) Wait() { q.workers.Wait() }

func (q *Queue) work() {
	for job := q.next(); job != nil; job = q.next() {
		job()
	}
}

// next takes the newest job, which keeps a tree's queue short. Without one, the worker must end.
func (q *Queue) next() func() {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.waiting) == 0 {
		q.running--
		return nil
	}
	last := len(q.waiting) - 1
	job := q.waiting[last]
	q.waiting = q.waiting[:last]
	return job
}
