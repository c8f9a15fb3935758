package history

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"os"
	"slices"
	"time"
)

// A command that outlasts its call is taken for the cause of changes this much
// longer. One that runs on is a server or an agent, beside which people work.
const lingering = 10 * time.Minute

// Act is something that may change files, such as a command.
type Act struct {
	Cause

	// Roots are the projects that it may change.
	Roots []string

	// Paths are those that it names for a change, and Text its command. They tell
	// whose a change is when calls overlap.
	Paths []string
	Text  string

	// OnlyPaths says that it changes nothing else, as an agent's edit tool does.
	OnlyPaths bool

	// UnderWay, unless it is nil, reports whether it can be changing files just now. It
	// must not use the history.
	UnderWay func() bool
}

// Outcome is what an act has changed so far.
type Outcome struct {
	// ID is empty if it has changed nothing.
	ID string

	// Paths are the changed files and links. Without any, they are the folders.
	Paths []string
}

// Span is the time during which changes belong to an act. A nil one has none.
type Span struct {
	history *History
	act     Act
	trees   []*tree
	leave   func()

	// heads has the commit of each tree before the act. The history's mu guards the rest.
	heads map[*tree]string

	// detached is when its call returned, if the act goes on.
	began, detached time.Time

	sure, likely recorded

	// omitted waits for a change that is worth a record.
	omitted []Entry
}

// recorded is the records of one group.
type recorded struct {
	id    string
	group uint64

	// net has each path's first and last state.
	net map[string]Entry
}

func (s *Span) part(likely bool) *recorded {
	if likely {
		return &s.likely
	}
	return &s.sure
}

func (r *recorded) add(c *Change, id string) {
	r.group = c.group()
	r.id = id
	r.follow(slices.Values(c.Entries))
}

func (r *recorded) follow(entries iter.Seq[Entry]) {
	if r.net == nil {
		r.net = map[string]Entry{}
	}
	for e := range entries {
		if earlier, known := r.net[e.Path]; known {
			e.Before = earlier.Before
		}
		r.net[e.Path] = e
	}
}

// Begin records all that has changed so far, and gives what follows to an act,
// until End. It fails if ctx ends first.
func (h *History) Begin(ctx context.Context, act Act) (*Span, error) {
	span := &Span{history: h, act: act, heads: map[*tree]string{}, leave: func() {}}
	for _, root := range act.Roots {
		if t := h.open(root); t != nil {
			span.trees = append(span.trees, t)
		}
	}
	ready := catchUpAll(span.trees, func(t *tree) { span.heads[t] = t.head.of(t.root) }, nil)
	if err := h.await(ctx, ready, span.trees); err != nil {
		return nil, err
	}
	if h.options.Guest {
		span.leave = h.guests.enter()
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	span.began = time.Now()
	h.spans = append(h.spans, span)
	return span, nil
}

// catchUpAll observes projects away from the caller, whom a disk that never answers
// must not hold. Each of the functions may be nil.
func catchUpAll(trees []*tree, each func(*tree), then func()) <-chan struct{} {
	finished := make(chan struct{})
	go func() {
		defer close(finished)
		for _, t := range trees {
			t.catchUp(each)
		}
		if then != nil {
			then()
		}
	}()
	return finished
}

// End records the act's last changes. If ctx ends first, that goes on.
func (s *Span) End(ctx context.Context) Outcome {
	return s.settle(ctx, func() {
		h := s.history
		h.spans = slices.DeleteFunc(h.spans, func(other *Span) bool { return other == s })
		h.noteRan(s)
	})
}

// Detach records the changes so far of an act that outlasts its call. Until End,
// later ones are likely its own, unless another call is running.
func (s *Span) Detach(ctx context.Context) Outcome {
	return s.settle(ctx, func() { s.detached = time.Now() })
}

// Finish is End for an act that has outlasted its call. If it came to an end by
// itself, and soon, it was a job and no server: all its changes are then one.
func (s *Span) Finish(ctx context.Context, byItself bool) Outcome {
	outcome := s.End(ctx)
	if s == nil || !byItself || ctx.Err() != nil {
		return outcome
	}
	h := s.history
	h.mu.Lock()
	isJoined := s.likely.group != 0 && !s.expired()
	h.mu.Unlock()
	if !isJoined {
		return outcome
	}
	unlock, err := h.journal.lock()
	if err != nil {
		return outcome
	}
	defer unlock()
	first, second := s.likely, s.sure
	if s.sure.group != 0 && s.sure.group < s.likely.group {
		first, second = s.sure, s.likely
	}
	last := &Change{Cause: s.act.Cause, Group: first.group, Joins: cmp.Or(second.group, first.group), status: done}
	if h.journal.append(last) != nil {
		return outcome
	}
	h.Notify()
	first.follow(maps.Values(second.net))
	return first.outcome()
}

func (s *Span) settle(ctx context.Context, change func()) Outcome {
	if s == nil {
		return Outcome{}
	}
	h := s.history
	s.noteOtherNames()
	finished := catchUpAll(s.trees, nil, func() {
		defer s.leave()
		h.mu.Lock()
		defer h.mu.Unlock()
		change()
	})
	select {
	case <-finished:
	case <-ctx.Done():
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	return s.sure.outcome()
}

// noteOtherNames is for a write through a name outside the project, which causes no event in it.
func (s *Span) noteOtherNames() {
	for _, path := range s.act.Paths {
		if s.covers(path) {
			continue
		}
		if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() && factsOf(info).links > 1 {
			for _, t := range s.trees {
				t.watcher.missed()
			}
		}
	}
}

func (r *recorded) outcome() Outcome {
	unchanged := func(e Entry) bool { return e.Before.Same(e.After) }
	paths := changedPaths(slices.DeleteFunc(slices.Collect(maps.Values(r.net)), unchanged))
	if len(paths) == 0 {
		return Outcome{}
	}
	return Outcome{ID: r.id, Paths: paths}
}

// changedPaths returns the files and links in order or, without any, the folders.
func changedPaths(entries []Entry) []string {
	var files, folders []string
	for i := range entries {
		switch e := &entries[i]; {
		case e.Path == "" || e.omitted():
		case e.counts():
			files = append(files, e.Path)
		default:
			folders = append(folders, e.Path)
		}
	}
	if len(files) == 0 {
		files = folders
	}
	slices.Sort(files)
	return slices.Compact(files)
}
