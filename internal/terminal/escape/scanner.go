// Package escape splits a terminal's output into text and control sequences.
// It gives the same tokens however the bytes are divided between writes, and
// knows nothing of what any sequence means.
package escape

import (
	"encoding/binary"
	"slices"
	"unicode/utf8"
)

const (
	esc = 0x1b
	bel = 0x07
	can = 0x18
	sub = 0x1a
	del = 0x7f

	// maxSequence has room for a mark that carries the longest path. A longer
	// sequence, such as an inline image, is skipped.
	maxSequence = 8 << 10
	maxParams   = 32
	maxParam    = 1<<16 - 1
)

// Handler receives tokens. What it is given is valid only during the call.
type Handler interface {
	// Text is valid UTF-8 whose only control characters are \t, \n and \r.
	Text(text []byte)
	Sequence(seq *Sequence)
}

type state uint8

const (
	ground state = iota
	afterEsc
	inCSI
	inString
	inStringAfterEsc
)

// Scanner holds what is unfinished between writes. Its zero value is ready.
type Scanner struct {
	state   state
	seq     Sequence
	tooLong bool
	partial []byte // the first bytes of a character
}

// Scan passes every token that data completes to h.
func (s *Scanner) Scan(data []byte, h Handler) {
	for len(data) > 0 {
		switch {
		case len(s.partial) > 0:
			data = s.finishCharacter(data, h)
		case s.state == ground:
			data = s.scanText(data, h)
		case s.step(data[0], h):
			data = data[1:]
		}
	}
}

// End reports a character that the stream's end cut short.
func (s *Scanner) End(h Handler) {
	if len(s.partial) > 0 {
		s.replacePartial(h)
	}
}

func (s *Scanner) scanText(data []byte, h Handler) []byte {
	n := textLength(data)
	if n > 0 {
		h.Text(data[:n])
	}
	if n == len(data) {
		return nil
	}
	switch b := data[n]; {
	case b == esc:
		s.begin()
	case b < utf8.RuneSelf:
		s.seq = Sequence{Kind: Control, Final: b, Raw: append(s.seq.Raw[:0], b), Params: s.seq.Params[:0]}
		h.Sequence(&s.seq)
	default:
		s.partial = append(s.partial, b)
		if utf8.FullRune(s.partial) {
			s.replacePartial(h)
		}
	}
	return data[n+1:]
}

func textLength(data []byte) (n int) {
	for n < len(data) {
		for len(data)-n >= 8 && plain(binary.LittleEndian.Uint64(data[n:])) {
			n += 8
		}
		for end := min(n+8, len(data)); n < end; {
			size := 1
			if b := data[n]; b >= utf8.RuneSelf {
				_, size = utf8.DecodeRune(data[n:])
				if size == 1 {
					return n
				}
			} else if b == del || (b < ' ' && b != '\n' && b != '\r' && b != '\t') {
				return n
			}
			n += size
		}
	}
	return n
}

// plain reports whether eight bytes are all ASCII text. Adding 128-n to such a
// byte sets its top bit if it is n or more.
func plain(bytes uint64) bool {
	const each, top = 0x0101010101010101, 0x8080808080808080
	printable := (bytes + (128-' ')*each) &^ (bytes + (128-del)*each)
	tabOrFeed := (bytes + (128-'\t')*each) &^ (bytes + (128-'\v')*each)
	carriage := (bytes + (128-'\r')*each) &^ (bytes + (128-'\r'-1)*each)
	return (printable|tabOrFeed|carriage)&^bytes&top == top
}

func (s *Scanner) finishCharacter(data []byte, h Handler) []byte {
	longer := append(s.partial, data[0])
	if !utf8.FullRune(longer) {
		s.partial = longer
		return data[1:]
	}
	if !utf8.Valid(longer) {
		s.replacePartial(h)
		return data
	}
	s.partial = longer[:0]
	h.Text(longer)
	return data[1:]
}

func (s *Scanner) replacePartial(h Handler) {
	replacement := utf8.AppendRune(s.partial[:0], utf8.RuneError)
	s.partial = replacement[:0]
	h.Text(replacement)
}

func (s *Scanner) begin() {
	s.state = afterEsc
	s.tooLong = false
	s.seq = Sequence{Kind: Esc, Raw: append(s.seq.Raw[:0], esc), Params: s.seq.Params[:0]}
}

// step takes one byte of a sequence. It returns false if the byte ended the
// sequence without being part of it.
func (s *Scanner) step(b byte, h Handler) bool {
	switch {
	case s.state == inStringAfterEsc && b != '\\':
		s.begin()
		return false
	case s.state == inString && b == esc:
		s.state = inStringAfterEsc
		return true
	// A stray introducer in binary output must not swallow the lines after it.
	case s.state == inString && (b == '\n' || b == can || b == sub),
		s.state != inString && (b < ' ' || b >= del):
		s.state = ground
		return false
	}
	if s.state == inStringAfterEsc {
		s.keep(esc)
	}
	s.keep(b)
	switch s.state {
	case afterEsc:
		s.stepEsc(b, h)
	case inCSI:
		s.stepCSI(b, h)
	case inString:
		if b == bel {
			s.emit(b, h)
		}
	default:
		s.emit(b, h)
	}
	return true
}

func (s *Scanner) stepEsc(b byte, h Handler) {
	switch {
	case b < '0':
		s.seq.Intermediate = b
	case s.seq.Intermediate != 0:
		s.emit(b, h)
	case b == '[':
		s.state = inCSI
		s.seq.Kind = CSI
	case b == ']':
		s.state = inString
		s.seq.Kind = OSC
	case b == 'P', b == 'X', b == '^', b == '_', b == 'k':
		s.state = inString
		s.seq.Kind = String
	default:
		s.emit(b, h)
	}
}

func (s *Scanner) stepCSI(b byte, h Handler) {
	seq := &s.seq
	switch {
	case b < '0':
		seq.Intermediate = b
	case b <= ';':
		if len(seq.Params) == 0 {
			seq.Params = append(seq.Params, Param{})
		}
		if last := &seq.Params[len(seq.Params)-1]; b <= '9' {
			last.Value = min(last.Value*10+int(b-'0'), maxParam)
		} else if len(seq.Params) < maxParams {
			seq.Params = append(seq.Params, Param{Sub: b == ':'})
		} else {
			s.tooLong = true
		}
	case b <= '?':
		seq.Private = b
	default:
		s.emit(b, h)
	}
}

func (s *Scanner) keep(b byte) {
	if len(s.seq.Raw) >= maxSequence {
		s.tooLong = true
		return
	}
	s.seq.Raw = append(s.seq.Raw, b)
}

func (s *Scanner) emit(final byte, h Handler) {
	s.state = ground
	s.seq.Final = final
	if !s.tooLong {
		h.Sequence(&s.seq)
	}
}

// Unfinished returns bytes that give a fresh scanner what this one holds between writes.
func (s *Scanner) Unfinished() []byte {
	switch s.state {
	case ground:
		return s.partial
	case inStringAfterEsc:
		return append(slices.Clip(s.seq.Raw), esc)
	}
	return s.seq.Raw
}
