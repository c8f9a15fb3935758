//go:build unix

package pty

import (
	"encoding/json"
	"errors"
	"os"

	"golang.org/x/sys/unix"

	"github.com/deskrig/deskrig/internal/terminal/tree"
)

// settings is what a terminal's descriptors do not tell.
type settings struct {
	Name    string        `json:"name"`
	Initial *unix.Termios `json:"initial"`
}

// Files returns our end of the terminal or pipe, and then the program's end of a terminal.
func (p *Process) Files() []*os.File {
	if p.tty == nil {
		return []*os.File{p.master}
	}
	return []*os.File{p.master, p.tty}
}

// Settings returns what Adopt needs beside Files.
func (p *Process) Settings() []byte {
	data, _ := json.Marshal(settings{p.ttyName, p.initial})
	return data
}

// Adopt takes over a program from another process's Files and Settings. It is not this
// process's child, so Wait must not be called.
func Adopt(started *tree.Tree, files []*os.File, saved []byte, output func([]byte)) (*Process, error) {
	var known settings
	if err := json.Unmarshal(saved, &known); err != nil {
		return nil, err
	}
	onTerminal := known.Initial != nil
	if len(files) == 0 || onTerminal != (len(files) == 2) {
		return nil, errors.New("the program's descriptors are missing")
	}
	p := &Process{Tree: started, master: files[0], ttyName: known.Name, initial: known.Initial, output: output}
	if onTerminal {
		p.tty = files[1]
	}
	return p, nil
}

// ReadInto has all later output read into an inbox, before Output gets it.
func (p *Process) ReadInto(inbox Inbox) { p.inbox.Store(&inbox) }
