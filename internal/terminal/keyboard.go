package terminal

import (
	"bytes"
	"runtime"
	"time"
	"unicode"
)

// Person is the driver's name for input from an attached terminal or the page.
const Person = "person"

const (
	ctrlC     = 0x03
	ctrlD     = 0x04
	ctrlU     = 0x15
	backspace = 0x7f
)

// keyboard remembers what was typed, and by whom.
type keyboard struct {
	// line is what was typed since the last Enter, while group had the terminal.
	// It is stale if its command has ended, so that the shell may or may not have it.
	line  []byte
	group int
	stale bool

	// kernelLine is the length of the unfinished line that the kernel holds back.
	kernelLine int

	// strayReplies says that a command asked the terminal something, and may have
	// left the answer for the shell to read.
	strayReplies bool

	// editing says that somebody has typed at this prompt.
	editing bool

	// roomInRow is how many more keys fit the prompt's row. It is 0 after a key,
	// such as Tab, that a shell may answer with lines of its own.
	roomInRow int

	driver              string
	drivenAt, lastInput time.Time
}

// forgetLine is for when the shell's line has been erased.
func (k *keyboard) forgetLine() {
	k.line = nil
	k.kernelLine = 0
	k.stale = false
	k.editing = false
	k.strayReplies = false
}

// halfTyped reports whether there is an unfinished line at the prompt.
func (k *keyboard) halfTyped() bool { return k.editing && len(k.line) > 0 }

// editAtPrompt notes keys at a prompt whose row has this many free columns.
func (k *keyboard) editAtPrompt(keys []byte, freeColumns int) {
	if !k.editing {
		k.editing = true
		k.roomInRow = freeColumns
	}
	k.roomInRow -= len(keys)
	if bytes.ContainsFunc(keys, func(key rune) bool { return key < ' ' && key != '\b' }) {
		k.roomInRow = 0
	}
}

// track adds keys to the line, and returns the lines that they end. Of a
// password it keeps only that there is one.
func (k *keyboard) track(keys []byte, password bool) (entered string) {
	if end := bytes.LastIndexAny(keys, "\r\n\x03"); end >= 0 {
		entered = string(k.line) + string(keys[:end])
		k.line = nil
		keys = keys[end+1:]
	}
	if password && len(keys) > 0 {
		keys = []byte{0}
	}
	k.line = append(k.line, keys...)
	k.line = k.line[max(len(k.line)-MaxInput, 0):]
	return entered
}

// splitLongLines puts Ctrl-D within lines that the kernel would cut without an
// error. It passes on the text so far, and is not itself read.
func (k *keyboard) splitLongLines(keys []byte) []byte {
	// A little below MAX_CANON on macOS, and below the 4,095 of termios(3) on Linux.
	limit := 1000
	if runtime.GOOS == "linux" {
		limit = 4000
	}
	out := make([]byte, 0, len(keys)+len(keys)/limit+1)
	for _, key := range keys {
		switch {
		case key == '\r', key == '\n', key == ctrlC, key == ctrlD, key == ctrlU:
			k.kernelLine = 0
		case key == backspace:
			k.kernelLine = max(k.kernelLine-1, 0)
		case k.kernelLine >= limit:
			out = append(out, ctrlD)
			k.kernelLine = 1
		default:
			k.kernelLine++
		}
		out = append(out, key)
	}
	return out
}

// eraseLineKeys is Ctrl-E and Ctrl-U, which the kernel and every line editor take
// but that of the Windows console. For cmd it is End and Ctrl-Home.
func eraseLineKeys(shellName string) string {
	if shellName == "cmd" {
		return "\x1b[F\x1b[1;5H"
	}
	return "\x05\x15"
}

// typedCommand is a line's text as far as the keys alone tell it.
func typedCommand(keys []byte) string {
	var line []rune
	for _, key := range string(keys) {
		switch {
		case key == backspace || key == '\b':
			line = line[:max(len(line)-1, 0)]
		case unicode.IsControl(key):
			return string(line) + "…"
		default:
			line = append(line, key)
		}
	}
	return string(line)
}
