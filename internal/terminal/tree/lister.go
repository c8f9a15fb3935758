package tree

import (
	"sync"
	"time"
)

// Lister lists the processes of trees. Those who ask during one walk share the
// next, so ending many trees at once does not take a walk for each. Its zero
// value is ready.
type Lister struct {
	// Young trees need only a short walk, which must not wait behind a long one.
	young, old queue
}

type queue struct {
	walking sync.Mutex

	mu   sync.Mutex
	next *walk
}

type walk struct {
	trees []*Tree
	pids  [][]int
	done  chan struct{}
}

// PIDs returns the numbers of a tree's live processes.
func (l *Lister) PIDs(t *Tree) []int {
	if t.young() {
		return l.young.join(t)
	}
	return l.old.join(t)
}

func (q *queue) join(t *Tree) []int {
	q.mu.Lock()
	if q.next == nil {
		q.next = &walk{done: make(chan struct{})}
	}
	w := q.next
	i := len(q.next.trees)
	w.trees = append(w.trees, t)
	q.mu.Unlock()
	if i == 0 {
		q.walking.Lock()
		defer q.walking.Unlock()
		q.mu.Lock()
		q.next = nil
		q.mu.Unlock()
		w.pids = PIDsOf(w.trees)
		close(w.done)
	}
	<-w.done
	return w.pids[i]
}

// End is the function End for a whole tree.
func (l *Lister) End(t *Tree, grace time.Duration, gentle ...Signal) (forced bool) {
	return End(func() []int { return l.PIDs(t) }, grace, gentle...)
}
