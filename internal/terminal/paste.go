package terminal

import (
	"slices"

	"github.com/deskrig/deskrig/internal/base/fault"
)

// TakesPastes reports whether the program has asked to be told a paste from typing.
func (s *Session) TakesPastes() bool {
	s.console.mu.Lock()
	defer s.console.mu.Unlock()
	return s.console.display != nil && s.console.display.screen.BracketedPaste()
}

// PressFor sends keys that are meant for one process, and refuses if another has the
// terminal. The observers of input are not told.
func (s *Session) PressFor(pid int, by, keys string) error {
	c := s.console
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.checkTerminal(); err != nil {
		return err
	}
	if !slices.Contains(c.program.tree.Group(c.program.process.Foreground()), pid) {
		return fault.New(fault.Conflict, "Another program has the terminal of session %s.", s.ID)
	}
	return s.typist.pressLocked(sender{name: by}, []byte(keys))
}
