package terminal

import "time"

const maxReaders = 256

// Page is a stretch of a session's text.
type Page struct {
	Text string

	// Start and End are its offsets. Dropped is how much that was asked for
	// before Start is no longer kept.
	Start, End, Dropped int64
}

// End returns the offset of the end of the text so far.
func (s *Session) End() int64 {
	s.console.mu.Lock()
	defer s.console.mu.Unlock()
	end, _ := s.console.publish(false)
	return end
}

// Read returns the text between two offsets, the second of which comes from End
// or a State. It stops after limit bytes, but returns at least one character and
// never part of one.
func (s *Session) Read(from, to int64, limit int) (Page, error) {
	return s.console.text.read(from, to, limit)
}

// OffsetAt returns where the text since a time starts, to the second for recent times.
func (s *Session) OffsetAt(when time.Time) int64 {
	c := s.console
	c.mu.Lock()
	defer c.mu.Unlock()
	if offset, found := c.text.offsetAt(when); found {
		return offset
	}
	// An earlier daemon's times are not stored.
	if s.program.process == nil && when.Before(c.lastUse) {
		return 0
	}
	end, _ := c.publish(false)
	return end
}

// Screen returns what the terminal shows, and whether there is one.
func (s *Session) Screen() (string, bool) {
	c := s.console
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.display == nil {
		return "", false
	}
	return c.display.screen.Masked(c.text.masker.Mask), true
}

// Mask hides the session's secrets in what its program has said by another way than its output.
func (s *Session) Mask(text string) string {
	s.console.mu.Lock()
	masker := s.console.text.masker
	s.console.mu.Unlock()
	return masker.Mask(text)
}

// Cursor returns the cursor's column and row on the screen, from 1.
func (s *Session) Cursor() (col, row int) {
	c := s.console
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.display != nil {
		col, row = c.display.screen.Cursor()
	}
	return col + 1, row + 1
}

// Position returns where a reader stopped.
func (s *Session) Position(reader string) int64 {
	s.console.mu.Lock()
	defer s.console.mu.Unlock()
	return s.positions[reader]
}

// SetPosition notes where a reader stopped.
func (s *Session) SetPosition(reader string, offset int64) {
	s.console.mu.Lock()
	defer s.console.mu.Unlock()
	if s.positions == nil {
		s.positions = readPositions{}
	}
	s.positions.set(reader, offset)
	s.console.lastUse = time.Now()
	s.console.commit()
}

// readPositions is where each reader stopped.
type readPositions map[string]int64

// set forgets the reader that is furthest behind, if there are too many.
func (p readPositions) set(reader string, offset int64) {
	p[reader] = offset
	if len(p) <= maxReaders {
		return
	}
	behind := ""
	for other, position := range p {
		if other != reader && (behind == "" || position < p[behind]) {
			behind = other
		}
	}
	delete(p, behind)
}
