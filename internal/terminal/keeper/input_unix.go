//go:build unix

package keeper

import (
	"os"

	"golang.org/x/sys/unix"
)

// Input is a daemon's handle on what the keeper has yet to write to one terminal. It is
// not safe for concurrent use.
type Input struct {
	client *Client
	name   string

	// label is that of the last input which had one, from any daemon.
	label string

	// busy says that some may be left, so that the keeper has to be asked.
	busy bool
}

// Add has the keeper write input, after all that it was given before. It gets both
// the input and the label, which may be empty, or neither.
func (i *Input) Add(input []byte, label string) {
	if label != "" {
		i.label = label
	}
	i.busy = true
	_ = i.client.link.send(message{Op: opInput, Name: i.name, Input: input, Label: label}) // without a keeper the program ends
}

// Label returns that of the last input which had one.
func (i *Input) Label() string { return i.label }

// Size returns how many bytes have not been written.
func (i *Input) Size() int {
	if !i.busy {
		return 0
	}
	reply, _ := i.client.ask(message{Op: opBacklog, Name: i.name}, nil) // a dead keeper has none
	i.busy = reply.Backlog > 0
	return reply.Backlog
}

// Clear discards what the keeper is not writing yet.
func (i *Input) Clear() {
	if i.busy {
		_, _ = i.client.ask(message{Op: opClear, Name: i.name}, nil) // as above
	}
}

// handleInput is the keeper's side of an Input. It needs the server's lock.
func (s *server) handleInput(daemon *link, m *message) {
	p := s.programs[m.Name]
	if p == nil {
		p = &program{} // it has been released
	}
	switch m.Op {
	case opInput:
		p.write(m.Input, m.Label)
		return
	case opClear:
		p.input.Clear()
	}
	_ = daemon.send(message{Op: opDone, Backlog: p.input.Size()})
}

func (p *program) write(input []byte, label string) {
	const terminalFile = 1 // the first is the journal
	if len(p.fds) <= terminalFile {
		return
	}
	if label != "" {
		p.label = label
	}
	if !p.input.Add(input) {
		return
	}
	// While a copy is open, the terminal's output wakes this process too.
	fd, _ := unix.FcntlInt(uintptr(p.fds[terminalFile]), unix.F_DUPFD_CLOEXEC, 0)
	terminal := os.NewFile(uintptr(fd), "terminal") // nil after a failure, and then the writes fail
	p.writer = terminal
	go func() {
		p.input.Drain(terminal)
		terminal.Close()
	}()
}
