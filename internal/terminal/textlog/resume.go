package textlog

import "os"

// Resume returns the log in dir as it was when it ended at end, to be added to. If
// the disk has less than that, the text before end counts as dropped.
func Resume(dir string, end int64) *Log {
	l := Open(dir)
	if l.end < end {
		l.dropBefore(l.end)
		l.start = end
	}
	for n := len(l.segments); n > 0 && l.segments[n-1] >= end; n-- {
		_ = os.Remove(l.path(l.segments[n-1]))
		l.segments = l.segments[:n-1]
	}
	l.start = min(l.start, end)
	l.end = end
	if n := len(l.segments); n > 0 {
		// Without the file, the next text starts another.
		if file, err := os.OpenFile(l.path(l.segments[n-1]), os.O_RDWR, 0); err == nil {
			_ = file.Truncate(end - l.segments[n-1])
			l.newest = file
		}
	}
	return l
}

// Witness keeps what Resume would not find on the disk.
type Witness interface {
	Retracting(offset int64, text []byte)
}

// Protect has a witness shown the text before end, once, if it is ever taken back.
func (l *Log) Protect(end int64, witness Witness) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.protected = end
	l.witness = witness
}

// Detach empties the log, and leaves its files to another.
func (l *Log) Detach() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closeNewest()
	l.dir = ""
	l.segments = nil
	l.memory = nil
	l.start = l.end
}
