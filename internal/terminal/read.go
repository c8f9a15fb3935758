package terminal

import (
	"bytes"
	"context"
	"regexp"
	"sort"
	"time"
	"unicode/utf8"

	"github.com/deskrig/deskrig/internal/base/event"
	"github.com/deskrig/deskrig/internal/terminal/pty"
)

const (
	maxReaders = 256
	maxMoments = 1024

	// A search reads searchWindow at a time, and finds a match that spans two
	// reads if it is within searchOverlap.
	searchWindow  = 1 << 20
	searchOverlap = 8 << 10
)

// Page is a stretch of a session's text.
type Page struct {
	Text string

	// Start and End are its offsets. Dropped is how much that was asked for
	// before Start is no longer kept.
	Start, End, Dropped int64
}

// End returns the offset of the end of the text so far.
func (s *Session) End() int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	end, _ := s.publish(false)
	return end
}

// Read returns the text between two offsets, the second of which comes from End
// or a State. It stops after limit bytes, but returns at least one character and
// never part of one.
func (s *Session) Read(from, to int64, limit int) (Page, error) {
	oldest, _ := s.log.Bounds()
	text, start, err := s.log.Read(from, min(to, max(from, oldest)+int64(limit)+2*utf8.UTFMax))
	if err != nil {
		return Page{}, err
	}
	page := Page{Dropped: max(start-from, 0)}
	for len(text) > 0 && !utf8.RuneStart(text[0]) {
		text, start = text[1:], start+1
	}
	if end := limit; end < len(text) {
		for end > 0 && !utf8.RuneStart(text[end]) {
			end--
		}
		if end == 0 {
			_, end = utf8.DecodeRune(text)
		}
		text = text[:end]
	}
	page.Text, page.Start, page.End = string(text), start, start+int64(len(text))
	return page, nil
}

// Screen returns what the terminal shows, and whether there is one.
func (s *Session) Screen() (string, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.screen == nil {
		return "", false
	}
	return s.screen.Masked(s.masker.Mask), true
}

// Cursor returns the cursor's column and row on the screen, from 1.
func (s *Session) Cursor() (col, row int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.screen != nil {
		col, row = s.screen.Cursor()
	}
	return col + 1, row + 1
}

// Position returns where a reader stopped.
func (s *Session) Position(reader string) int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.positions[reader]
}

// SetPosition notes where a reader stopped. The one furthest behind makes room.
func (s *Session) SetPosition(reader string, offset int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.positions == nil {
		s.positions = map[string]int64{}
	}
	if s.positions[reader], s.lastUse = offset, time.Now(); len(s.positions) > maxReaders {
		behind := ""
		for other, position := range s.positions {
			if other != reader && (behind == "" || position < s.positions[behind]) {
				behind = other
			}
		}
		delete(s.positions, behind)
	}
}

// Watch waits for news after an offset, or until ctx ends. With a pattern, that
// is a match in the text or, if onScreen is set or a full-screen program runs,
// on the screen. In any case it is the running command's end or need for input.
func (s *Session) Watch(ctx context.Context, from int64, pattern *regexp.Regexp, onScreen bool) (state State, matched bool) {
	state = s.State()
	// After a command, more can only come from what it left in the background.
	background := state.ExitCode != nil || state.Status == Idle
	if pattern == nil && !background && state.Status == Running && ctx.Err() == nil {
		_, wants := s.await(ctx, nil)
		return s.state(nil, wants), false
	}
	background = background && ctx.Err() == nil && (s.Lingering() || !event.Closed(s.exited) && len(s.PIDs()) > 1)
	look := watch{session: s}
	defer look.leave()
	for searched, wants := from, pty.Busy; ; {
		changed := s.Changed()
		if wants != pty.Busy || state.Status != WaitingInput || pattern != nil {
			state = s.state(nil, wants)
		}
		switch {
		case pattern == nil:
			if state.End > from || state.FullScreen {
				return state, false
			}
		case onScreen || state.FullScreen:
			shown, _ := s.Screen()
			matched = pattern.MatchString(shown)
		default:
			matched, searched = s.search(ctx, pattern, from, searched, state.End), state.End
			matched = matched || state.Progress != "" && pattern.MatchString(state.Progress)
		}
		if state.final && !background {
			return state, matched
		}
		if matched || ctx.Err() != nil {
			return s.State(), matched
		}
		var looked bool
		if wants, looked = look.next(wants, changed, ctx.Done()); !looked {
			state.Status = Running
		}
	}
}

// search looks for pattern in the text from first to end, which up to searched
// has been looked at before.
func (s *Session) search(ctx context.Context, pattern *regexp.Regexp, first, searched, end int64) bool {
	for searched < end {
		text, start, err := s.log.Read(max(first, searched-searchOverlap), min(end, searched+searchWindow))
		if err != nil {
			return false
		}
		searched = start + int64(len(text))
		// A window's edges must not pass for a line's.
		if at := bytes.IndexByte(text[:min(len(text), searchOverlap/2)], '\n'); start > first && at >= 0 {
			text = text[at+1:]
		}
		if at := bytes.LastIndexByte(text, '\n'); searched < end && at >= 0 && len(text)-at < searchOverlap/2 {
			text = text[:at+1]
		}
		if pattern.Match(text) {
			return true
		}
		if ctx.Err() != nil {
			break
		}
	}
	return false
}

// moment says that output from offset on came at second or later.
type moment struct{ second, offset int64 }

// noteMoment keeps recent times exact by thinning out the older half.
func (s *Session) noteMoment() {
	second := s.lastOutput.Unix()
	if n := len(s.timeline); n > 0 && s.timeline[n-1].second >= second {
		return
	}
	if len(s.timeline) == maxMoments {
		thinned := s.timeline[:0]
		for i, m := range s.timeline {
			if i%2 == 0 || i >= maxMoments/2 {
				thinned = append(thinned, m)
			}
		}
		s.timeline = thinned
	}
	_, end := s.log.Bounds()
	s.timeline = append(s.timeline, moment{second, end})
}

// OffsetAt returns where the text since a time starts, to the second for recent times.
func (s *Session) OffsetAt(when time.Time) int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	i := sort.Search(len(s.timeline), func(i int) bool { return s.timeline[i].second >= when.Unix() })
	if i < len(s.timeline) {
		return s.timeline[i].offset
	}
	if s.process == nil && when.Before(s.lastUse) {
		return 0
	}
	end, _ := s.publish(false)
	return end
}
