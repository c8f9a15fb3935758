package logscan

import (
	"bytes"
	"context"
	"runtime"
	"sync"
	"sync/atomic"
)

const (
	// skipAfter is how much text without a match makes the rest worth more cores.
	skipAfter = 4 * chunkSize

	// maxWorkers is enough to read as fast as memory goes.
	maxWorkers = 8
)

// skipUnmatched passes over the lines before end that hold no match, on every core, and
// returns where the scan must go on. Chunks count back from end, and each has
// the lines that start in it.
func (s *scan) skipUnmatched(ctx context.Context, log *Log, end int64) int64 {
	var workers sync.WaitGroup
	var mu sync.Mutex
	var claimed atomic.Int64
	var found atomic.Bool
	resume := log.start
	for range min(runtime.GOMAXPROCS(0), maxWorkers) {
		own, filter := *log, s.filter.clone()
		own.buffer = nil
		workers.Go(func() {
			for !found.Load() {
				to := end - (claimed.Add(1)-1)*chunkSize
				if to <= log.start {
					return
				}
				if ctx.Err() != nil || own.mayMatch(filter, max(to-chunkSize, log.start), to) {
					found.Store(true)
					mu.Lock()
					resume = max(resume, to)
					mu.Unlock()
				}
			}
		})
	}
	workers.Wait()
	// The lines that follow a match are its trace and its context, even if it is in an older log.
	if resume == log.start {
		return log.afterLines(resume, s.Context, end)
	}
	return log.afterLines(resume-int64(len(log.newline)), 1+maxTrace+s.Context, end)
}

// mayMatch tests the lines that start between two offsets. What it cannot read,
// and a line that goes on far beyond them, it leaves to the scan.
func (l *Log) mayMatch(f filter, from, to int64) bool {
	unit := int64(len(l.newline))
	for overhang := int64(1 << 10); overhang <= chunkSize; overhang *= 16 {
		first, last := max(from-unit, l.start), min(to+overhang, l.end)
		raw, err := l.read(first, last)
		if err != nil {
			break
		}
		stop := int(to - unit - first)
		stop += l.lineLength(raw[stop:])
		if stop == len(raw) && last < l.end {
			continue
		}
		raw = raw[:stop]
		if from > l.start {
			raw = raw[l.lineLength(raw):]
		}
		return len(raw) > 0 && (unit > 1 || !f[0].RulesOut(raw)) && len(f.hits(l.decode(raw))) > 0
	}
	return true
}

// afterLines returns the offset that follows count line ends, or else limit.
func (l *Log) afterLines(at int64, count int, limit int64) int64 {
	for count > 0 && at < limit {
		raw, err := l.read(at, min(at+minChunk, limit))
		if err != nil {
			return limit
		}
		for count > 0 && len(raw) > 0 {
			length := l.lineLength(raw)
			if bytes.HasSuffix(raw[:length], l.newline) {
				count--
			}
			at += int64(length)
			raw = raw[length:]
		}
	}
	return at
}
