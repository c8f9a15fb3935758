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
// terminal. The observers of input are not told. The label is for LastLabel, and may be empty.
func (s *Session) PressFor(pid int, by, keys, label string) error {
	c := s.console
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.checkTerminal(); err != nil {
		return err
	}
	if !slices.Contains(c.program.tree.Group(c.program.process.Foreground()), pid) {
		return fault.New(fault.Conflict, "Another program has the terminal of session %s.", s.ID)
	}
	return s.typist.pressLocked(sender{name: by, label: label}, []byte(keys))
}

// LastLabel returns the label of the last keys that had one, also from an earlier daemon.
// Wherever that was killed, keys whose label is known arrive whole, and others not at all.
func (s *Session) LastLabel() string {
	s.console.mu.Lock()
	defer s.console.mu.Unlock()
	if s.console.input.kept == nil {
		return ""
	}
	return s.console.input.kept.Label()
}
