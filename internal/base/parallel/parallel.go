// Package parallel spreads many small jobs, such as one for each file, over the processors.
package parallel

import (
	"cmp"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

const (
	// perWorker is how many jobs are worth starting a goroutine for.
	perWorker = 16

	// A worker takes a stretch of jobs at a time, short enough for all to end together.
	stretchesPerWorker = 16
	maxStretch         = 1024
)

// Workers is how many run at once. More would only wait for the disk.
func Workers() int { return min(runtime.GOMAXPROCS(0), 8) }

// For calls work for each number below count. It stops at the first error, and returns it.
func For(count int, work func(i int) error) error {
	return ForOn(min(1+count/perWorker, Workers()), count, work)
}

// ForOn is For with so many workers at most, for jobs that are each worth one.
func ForOn(most, count int, work func(i int) error) error {
	// Neighbouring files share a folder, which takes one change at a time.
	stretch := min(max(count/(most*stretchesPerWorker), 1), maxStretch)
	var next atomic.Int64
	var failed atomic.Bool
	each := func() error {
		for !failed.Load() {
			end := int(next.Add(int64(stretch)))
			start := end - stretch
			if start >= count {
				break
			}
			for i := start; i < min(end, count) && !failed.Load(); i++ {
				if err := work(i); err != nil {
					failed.Store(true)
					return err
				}
			}
		}
		return nil
	}
	var workers errgroup.Group
	for range min(count, most) - 1 {
		workers.Go(each)
	}
	return cmp.Or(each(), workers.Wait())
}
