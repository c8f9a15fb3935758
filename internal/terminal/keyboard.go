package terminal

import (
	"bytes"
	"runtime"
	"strings"
	"time"
	"unicode"

	"github.com/deskrig/deskrig/internal/base/fault"
)

// Person is the driver's name for input from an attached terminal or the page.
const Person = "person"

const (
	ctrlC     = 0x03
	ctrlD     = 0x04
	ctrlU     = 0x15
	backspace = 0x7f

	// MaxInput bounds the input that waits for a program to read it.
	MaxInput = 4 << 20
)

// keyboard is the input side of a session.
type keyboard struct {
	// queue is what the terminal has not taken yet.
	queue    []byte
	draining bool

	// pending is how much of a line the terminal holds back.
	pending int

	// littered says that a command asked the terminal something, and may have
	// left the answer for the shell to read.
	littered bool

	// unconfirmed counts the bytes sent since a program was last seen waiting.
	unconfirmed int

	// line is what was typed since the last Enter, while group had the terminal.
	// It is stale if its command has ended, so that the shell may or may not have it.
	line  []byte
	group int
	stale bool

	// editing says that somebody has typed at this prompt.
	editing bool

	// room is how many more keys fit the prompt's row. It is 0 after a key, such
	// as Tab, that a shell may answer with lines of its own.
	room int

	driver              string
	drivenAt, lastInput time.Time
}

func (k *keyboard) forget() {
	k.line, k.pending, k.stale, k.editing, k.littered = nil, 0, false, false, false
}

// Type passes on a person's keystrokes.
func (s *Session) Type(keys []byte) error { return s.press(Person, keys, false) }

// press sends keys. With clear set, it first erases what the shell may have left
// over from an earlier program, so that it runs exactly the line that was judged.
func (s *Session) press(by string, keys []byte, clear bool) error {
	s.mu.Lock()
	if err := s.checkInput(); err != nil {
		s.mu.Unlock()
		return err
	}
	k, group, out := &s.keyboard, s.process.Foreground(), keys
	if s.process.Mode().Lines {
		out = k.splitLongLines(keys)
	} else {
		k.pending = 0
	}
	if len(k.line) > 0 && (k.stale || k.group != group) || k.littered && s.phase == atPrompt {
		if k.line, k.littered = nil, false; clear {
			out = append([]byte(s.clearLine()), out...)
		}
	}
	hidden := s.atPassword()
	err := s.write(out)
	if err == nil {
		k.group, k.stale, k.lastInput = group, false, time.Now()
		s.drive(by)
		s.trackLine(by, keys, hidden)
	}
	s.mu.Unlock()
	if err == nil {
		s.registry.heardInput(s, keys)
	}
	return err
}

// clearLine is Ctrl-E and Ctrl-U, which the kernel and every line editor take
// but that of the Windows console. For cmd it is End and Ctrl-Home.
func (s *Session) clearLine() string {
	if s.shell == "cmd" {
		return "\x1b[F\x1b[1;5H"
	}
	return "\x05\x15"
}

func (s *Session) trackLine(by string, keys []byte, hidden bool) {
	k := &s.keyboard
	if s.phase == atPrompt {
		if !k.editing {
			cols, _ := s.screen.Size()
			x, _ := s.screen.Cursor()
			k.editing, k.room = true, cols-x-1
		}
		if k.room -= len(keys); bytes.ContainsFunc(keys, func(key rune) bool { return key < ' ' && key != '\b' }) {
			k.room = 0
		}
		if end := bytes.IndexAny(keys, "\r\n"); end >= 0 {
			s.addRun(typedCommand(append(k.line, keys[:end]...)), by, 0).typed = true
			s.phase = queued
		}
	}
	if end := bytes.LastIndexAny(keys, "\r\n\x03"); end >= 0 {
		if s.Kind == Shell && k.group == s.PID() && !hidden {
			s.link.Typed(strings.ReplaceAll(string(k.line)+string(keys[:end]), "\r", "\n"))
		}
		k.line, keys = nil, keys[end+1:]
	}
	if hidden && len(keys) > 0 {
		keys = []byte{0}
	}
	k.line = append(k.line, keys...)
	k.line = k.line[max(len(k.line)-MaxInput, 0):]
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

// splitLongLines puts Ctrl-D within lines that the kernel would cut without an
// error. It passes on the text so far, and is not itself read.
func (k *keyboard) splitLongLines(keys []byte) []byte {
	limit := 1000
	if runtime.GOOS == "linux" {
		limit = 4000
	}
	out := make([]byte, 0, len(keys)+len(keys)/limit+1)
	for _, key := range keys {
		switch k.pending++; {
		case key == '\r', key == '\n', key == ctrlC, key == ctrlD, key == ctrlU:
			k.pending = 0
		case key == backspace:
			k.pending = max(k.pending-2, 0)
		case k.pending > limit:
			out, k.pending = append(out, ctrlD), 1
		}
		out = append(out, key)
	}
	return out
}

func (s *Session) drive(by string) {
	k := &s.keyboard
	k.drivenAt = time.Now()
	s.lastUse = k.drivenAt
	if k.driver != by {
		k.driver = by
		s.announce()
	}
}

// write queues input without ever waiting for the program. The caller holds s.mu.
func (s *Session) write(input []byte) error {
	k := &s.keyboard
	if len(k.queue)+len(input) > MaxInput {
		return fault.New(fault.TooLarge, "Session %s cannot hold more than 4 MiB of unread input. Wait for the program to read, or give it the data in a file.", s.ID)
	}
	k.unconfirmed += len(input)
	if !k.draining && len(input) > 0 {
		input = input[s.process.TryWrite(input):]
	}
	if len(input) > 0 && s.phase != ended {
		if k.queue = append(k.queue, input...); !k.draining {
			k.draining = true
			s.workers.Go(s.drainQueue)
		}
	}
	return nil
}

func (s *Session) drainQueue() {
	s.mu.Lock()
	defer s.mu.Unlock()
	k := &s.keyboard
	for err := error(nil); err == nil && len(k.queue) > 0; {
		piece := k.queue[:min(len(k.queue), 1024)]
		k.queue = k.queue[len(piece):]
		s.mu.Unlock()
		_, err = s.process.Write(piece)
		s.mu.Lock()
	}
	k.queue, k.draining = nil, false
}
