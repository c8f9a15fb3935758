package terminal

import (
	"context"
	"strings"

	"github.com/deskrig/deskrig/internal/terminal/textlog"
	"github.com/deskrig/deskrig/internal/terminal/transcript"
)

// maxRedrawn is how much of a lost shell's text its successor's screen starts with.
const maxRedrawn = 32 << 10

// Lost reports whether the session was ended by a crash or a shutdown of the machine.
func (s *Session) Lost() bool {
	s.console.mu.Lock()
	defer s.console.mu.Unlock()
	return s.console.lost
}

// Abandon makes every live session count as lost. Shutdown then keeps their output and
// last folder, for when the machine is up again.
func (r *Registry) Abandon() {
	for _, s := range r.List() {
		s.markLost()
	}
}

// markLost is for a session that is about to be ended through no wish of its user's.
func (s *Session) markLost() {
	c := s.console
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.phase != ended && !s.closed && s.storage.kept {
		c.lost = true
	}
}

// Revive is Create for a shell that takes the place of a lost one: it has that one's
// id, name and text. If another call has been quicker, it returns that one as existing.
func (r *Registry) Revive(ctx context.Context, lost *Session, spec Spec) (s *Session, existing bool, err error) {
	if err := lost.reviving.Lock(ctx); err != nil {
		return nil, false, err
	}
	defer lost.reviving.Unlock()
	current, err := r.Find(lost.Project, lost.ID)
	if err != nil || current != lost {
		return current, err == nil, err
	}
	lost.Stop(0)
	spec.Project = lost.Project
	spec.Name = lost.Name()
	spec.revives = lost
	return r.Create(ctx, spec)
}

// succeed gives a new session's console the text of the lost one.
func (s *Session) succeed(lost *Session) {
	end := lost.End()
	past, _ := lost.Read(max(end-maxRedrawn, 0), end, maxRedrawn)
	lineEnded := past.Text == "" || strings.HasSuffix(past.Text, "\n")
	c := s.console
	c.text.log = textlog.Resume(s.storage.dir, end)
	c.text.transcript = transcript.New(c.text.log, c.text.masker)
	c.text.transcript.Restore(&transcript.State{Sealed: end, MidLine: !lineEnded})
	if !lineEnded {
		past.Text += "\n"
	}
	if c.display != nil {
		cols, _ := c.display.screen.Size()
		c.text.transcript.SetWidth(cols)
		c.display.draw(withReturns(past.Text))
	}
}

// retire keeps a lost session from touching the folder that its successor has now.
func (s *Session) retire() {
	s.console.mu.Lock()
	defer s.console.mu.Unlock()
	s.storage.kept = false
	s.storage.hasScripts = false
	s.storage.removed = true
	s.console.text.log.Detach()
}
