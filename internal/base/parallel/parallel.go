// Package parallel spreads many small jobs, such as one for each file, over the processors.
package parallel

import (
	"cmp"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// perWorker is how many jobs are worth starting a goroutine for.
const perWorker = 16

// Workers is how many run at once. More would only wait for the disk.
func Workers() int { return min(runtime.GOMAXPROCS(0), 8) }

// For calls work for each number below count. It stops at the first error, and returns it.
func For(count int, work func(i int) error) error {
	var next atomic.Int64
	each := func() error {
		for i := int(next.Add(1)) - 1; i < count; i = int(next.Add(1)) - 1 {
			if err := work(i); err != nil {
				next.Store(int64(count))
				return err
			}
		}
		return nil
	}
	var workers errgroup.Group
	for range min(count/perWorker, Workers()-1) {
		workers.Go(each)
	}
	return cmp.Or(each(), workers.Wait())
}
