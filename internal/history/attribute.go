package history

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// blame is whose some entries are: one span's, perhaps any of several, or nobody's.
type blame struct {
	spans  []*Span
	likely bool
}

// share is the entries that have one blame.
type share struct {
	blame
	entries []Entry
}

// attribute records observed entries, each under its cause, and returns those that
// it could not. It needs the tree's lock and the journal's.
func (h *History) attribute(t *tree, entries []Entry) (left []Entry, err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.spans = slices.DeleteFunc(h.spans, (*Span).expired)
	for _, part := range h.divide(entries) {
		if err == nil {
			err = h.recordShare(t, part)
		}
		if err != nil {
			left = append(left, part.entries...)
		}
	}
	return left, err
}

func (s *Span) expired() bool { return !s.detached.IsZero() && time.Since(s.detached) > lingering }

func (h *History) divide(entries []Entry) []*share {
	idle := func(s *Span) bool { return s.act.UnderWay != nil && !s.act.UnderWay() }
	spans := slices.DeleteFunc(slices.Clone(h.spans), idle)
	var shares []*share
	for _, e := range entries {
		found := blameFor(spans, e.Path)
		at := slices.IndexFunc(shares, func(s *share) bool { return s.likely == found.likely && slices.Equal(s.spans, found.spans) })
		if at < 0 {
			at = len(shares)
			shares = append(shares, &share{blame: found})
		}
		shares[at].entries = append(shares[at].entries, e)
	}
	return shares
}

// blameFor prefers the acts that name a path, and then those whose calls are running.
func blameFor(spans []*Span, path string) blame {
	candidates := narrow(spans, func(s *Span) bool { return s.mayChange(path) })
	if len(candidates) == 0 || !candidates[0].mayChange(path) {
		return blame{}
	}
	if len(candidates) > 1 {
		candidates = narrow(candidates, func(s *Span) bool { return s.namesPath(path) })
		candidates = narrow(candidates, func(s *Span) bool { return s.mentions(path) })
		candidates = narrow(candidates, func(s *Span) bool { return s.detached.IsZero() })
	}
	latest := candidates[len(candidates)-1]
	if slices.ContainsFunc(candidates, func(s *Span) bool { return s.act.Author.ID != latest.act.Author.ID }) {
		return blame{spans: candidates}
	}
	return blame{spans: candidates[len(candidates)-1:], likely: !latest.detached.IsZero() && !latest.namesPath(path) && !latest.mentions(path)}
}

// narrow returns the spans that pass a test or, if none does, them all.
func narrow(spans []*Span, passes func(*Span) bool) []*Span {
	if len(spans) < 2 || !slices.ContainsFunc(spans, passes) {
		return spans
	}
	return slices.DeleteFunc(slices.Clone(spans), func(s *Span) bool { return !passes(s) })
}

func (s *Span) mayChange(path string) bool {
	return s.covers(path) && (!s.act.OnlyPaths || s.namesPath(path))
}

func (s *Span) covers(path string) bool {
	return slices.ContainsFunc(s.trees, func(t *tree) bool { return t.contains(path) })
}

// namesPath also holds for the folders that are made for a named file, and for its temporary copy.
func (s *Span) namesPath(path string) bool {
	return slices.ContainsFunc(s.act.Paths, func(named string) bool {
		return within(named, path) || within(path, named) || isTempFor(named, path)
	})
}

// isTempFor knows a file that is written and then renamed to named, such as Gemini CLI's NAME.UUID.tmp.
func isTempFor(named, path string) bool {
	rest, isBeside := strings.CutPrefix(path, named+".")
	return isBeside && slices.Contains(strings.Split(rest, "."), "tmp")
}

// mentions reports whether the command has the file's name as a word of its own.
func (s *Span) mentions(path string) bool {
	name := filepath.Base(path)
	for word := range strings.FieldsFuncSeq(s.act.Text, func(r rune) bool { return strings.ContainsRune(" \t\n\"'`/\\=,;:()<>|&", r) }) {
		if word == name {
			return true
		}
	}
	return false
}

func (h *History) recordShare(t *tree, part *share) error {
	var only *Span
	if len(part.spans) == 1 {
		only = part.spans[0]
	}
	entries := part.entries
	if !slices.ContainsFunc(entries, worthARecord) {
		if only != nil {
			only.omitted = append(only.omitted, entries[:min(len(entries), 100-len(only.omitted))]...)
		}
		return nil
	}
	c := &Change{Cause: Cause{Action: ActionOutside, Project: t.root}, Entries: entries, status: done, Likely: part.likely}
	switch {
	case only != nil:
		c.Cause = only.act.Cause
		c.Group = only.part(part.likely).group
		c.Head = only.heads[t]
		c.Entries = slices.Concat(only.omitted, entries)
	case len(part.spans) > 0:
		c.Action = ActionCommand
		var commands []string
		for _, s := range part.spans {
			c.Candidates = append(c.Candidates, s.act.Author)
			commands = append(commands, s.act.What)
		}
		c.What = strings.Join(commands, ", or ")
	}
	c.Head = cmp.Or(c.Head, t.head.commit)
	h.noteLostContent(c.Entries)
	if err := h.journal.append(c); err != nil {
		return err
	}
	t.head.of(t.root)
	h.Notify()
	if only != nil {
		only.part(part.likely).add(c, h.id(c.group()))
		only.omitted = nil
	}
	return nil
}

// worthARecord is false for what history does not look into, and for a file that
// it holds neither before nor after, such as a large database in use.
func worthARecord(e Entry) bool {
	neverHeld := e.Before.Kind == File && e.After.Kind == File && !e.Before.Held() && !e.After.Held()
	return !e.omitted() && !neverHeld
}

// noteLostContent keeps a record from naming content that a sweep has just taken.
func (h *History) noteLostContent(entries []Entry) {
	for i := range entries {
		for _, s := range []*State{&entries[i].Before, &entries[i].After} {
			if s.Held() && !h.blobs.Has(s.Sum) {
				s.Gap = StoreFull
			}
		}
	}
}
