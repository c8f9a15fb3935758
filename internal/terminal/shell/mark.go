package shell

import (
	"bytes"
	"strconv"
	"strings"
)

// Event is what a mark announces.
type Event byte

// These are the letters of OSC 133, and some of our own. A prompt can also be
// printed as mere text, so its marks do not prove that a command has ended.
const (
	PromptStart Event = 'A'
	PromptEnd   Event = 'B'
	TypedStart  Event = 'C'
	StagedStart Event = 'R'
	End         Event = 'D'

	// PromptAfter is PromptStart in a shell that has no hook to send End.
	PromptAfter Event = 'P'

	// Installed says that the hooks have been loaded, perhaps by a new program.
	Installed Event = 'I'

	// Variable tells of an exported variable.
	Variable Event = 'V'

	// Flush says that the shell's output is redirected, and that the shell waits
	// for Integration.Flushed before its next mark.
	Flush Event = 'F'
)

// Mark is a message from the shell's hooks.
type Mark struct {
	Event Event

	// Code and Dir come with End, and Code with PromptAfter.
	Code int
	Dir  string

	// CodeUnknown is set by cmd, whose prompt cannot tell one.
	CodeUnknown bool

	// Entry comes with Variable, as NAME=value. Control characters are a backslash and n.
	Entry string
}

// Mark reads an OSC's payload. Without this shell's nonce it is only output.
func (in *Integration) Mark(payload []byte) (Mark, bool) {
	if !bytes.HasPrefix(payload, []byte("133;")) {
		return Mark{}, false
	}
	fields := strings.SplitN(string(payload), ";", 5)
	if len(fields) < 3 || len(fields[1]) != 1 || fields[2] != in.nonce {
		return Mark{}, false
	}
	mark := Mark{Event: Event(fields[1][0])}
	if mark.Event == Variable {
		mark.Entry = strings.Join(fields[3:], ";")
		return mark, true
	}
	if len(fields) == 5 {
		code, err := strconv.Atoi(fields[3])
		mark.CodeUnknown = fields[3] == "?"
		if err != nil && !mark.CodeUnknown {
			return Mark{}, false
		}
		mark.Code = code
		mark.Dir = fields[4]
	}
	return mark, true
}
