package search

import (
	"bytes"
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"strconv"
	"unicode/utf8"
)

// A dfa tells whether a line matches with one table look-up for each byte,
// which is many times faster than package regexp. Its states are made as they
// are reached, and dropped when there are too many.
type dfa struct {
	*program

	// next has a row for each state, and a state's id is where its row starts.
	// Only ASCII has entries there; other characters are in wide.
	next []uint32
	wide map[uint64]uint32

	// begun holds what the program's start leads to, which is in every move.
	begun map[[2]rune]outcome

	states []state
	ids    map[string]uint32
	size   int

	seen  []bool
	stack []uint32
}

// A program is a compiled pattern, which any number of automata may share.
type program struct {
	*syntax.Prog

	// column is the same for bytes that the pattern cannot tell apart, which
	// keeps rows short. Column 0 is never filled: it is for bytes outside ASCII,
	// and for CR, whose meaning depends on the next byte.
	column [256]byte
	width  uint32
}

func newProgram(prog *syntax.Prog) *program {
	p, columns := &program{Prog: prog}, map[string]byte{}
	for r := range rune(utf8.RuneSelf) {
		if r == '\r' {
			continue
		}
		traits := strconv.AppendBool(strconv.AppendBool(nil, isWord(r)), r == '\n')
		for pc := range prog.Inst {
			if prog.Inst[pc].MatchRune(r) {
				traits = binary.AppendUvarint(traits, uint64(pc))
			}
		}
		if columns[string(traits)] == 0 {
			columns[string(traits)] = byte(len(columns) + 1)
		}
		p.column[r] = columns[string(traits)]
	}
	p.width = uint32(len(columns) + 1)
	return p
}

// An outcome is a match, or else the instructions that wait after a character.
type outcome struct {
	matched bool
	waiting []uint32
}

// A state is the instructions that wait for a character, and what came before.
type state struct {
	waiting []uint32
	before  position
}

type position byte

const (
	atLineStart position = iota
	afterWord
	afterOther
)

const (
	// The first row is unused, so that these are no state's id.
	unknown = 0
	matched = 1

	// maxTables bounds an automaton's memory, in bytes.
	maxTables = 8 << 20

	// A leap takes so many stretches, each of at least so many bytes.
	lanes, laneLength = 4, 512
)

func newDFA(prog *program) *dfa {
	d := &dfa{program: prog, begun: map[[2]rune]outcome{}, wide: map[uint64]uint32{}, ids: map[string]uint32{}, seen: make([]bool, len(prog.Inst))}
	d.reset()
	return d
}

func (d *dfa) reset() {
	clear(d.wide)
	clear(d.ids)
	clear(d.begun)
	d.next, d.states, d.size = append(d.next[:0], make([]uint32, d.width)...), append(d.states[:0], state{}), 0
	d.intern(state{before: atLineStart})
}

// find returns an offset in the first line of text that matches, or -1.
func (d *dfa) find(text []byte) int {
	current := d.width
	for at := 0; ; {
		end := min(at+laneLength, len(text))
		if current, at = run(d.next, &d.column, current, text[:end], at); at == len(text) {
			break
		} else if at == end {
			// Text that has needed no attention for a while is likely to go on so.
			for moved := true; moved; {
				current, at, moved = d.leap(current, text, at)
			}
			continue
		}
		r, size := utf8.DecodeRune(text[at:])
		if r == '\r' && at+1 < len(text) && text[at+1] == '\n' {
			r, size = '\n', 2
		}
		if current = d.move(current, r); current == matched {
			return at
		}
		at += size
	}
	if len(text) > 0 && text[len(text)-1] != '\n' && d.move(current, '\n') == matched {
		return len(text)
	}
	return -1
}

// run follows known moves as far as they go. It is apart from find so that its
// few values stay in registers.
//
//go:noinline
func run(next []uint32, column *[256]byte, current uint32, text []byte, at int) (uint32, int) {
	for i, b := range text[at:] {
		following := next[uint(current)+uint(column[b])]
		if following <= matched {
			return current, at + i
		}
		current = following
	}
	return current, len(text)
}

// leap follows known moves through four stretches of lines at once: in one, each
// look-up has to wait for the last. It stops at the start of the first stretch
// that has a match or a move that is not known, and reports whether none had.
func (d *dfa) leap(current uint32, text []byte, at int) (state uint32, stop int, passed bool) {
	starts, length := [lanes]int{at}, 0
	for i := 1; i < lanes; i++ {
		from := min(starts[i-1]+laneLength, len(text))
		skip := bytes.IndexByte(text[from:min(from+laneLength, len(text))], '\n')
		if skip < 0 {
			return current, at, false
		}
		starts[i], length = from+skip+1, max(length, laneLength+skip+1)
	}
	if stop = starts[lanes-1] + length; stop > len(text) {
		return current, at, false
	}
	states := [lanes]uint32{current, d.width, d.width, d.width}
	for i, end := range runLanes(d.next, &d.column, states, text[at:stop], starts[1]-at, starts[2]-at, starts[3]-at) {
		if state = end; end <= matched {
			return states[i], starts[i], false
		}
	}
	return state, stop, true
}

// runLanes need not check its states, since unknown and matched lead to unknown.
//
//go:noinline
func runLanes(next []uint32, column *[256]byte, from [lanes]uint32, text []byte, second, third, fourth int) [lanes]uint32 {
	last := text[fourth:]
	first, b, c := text[:len(last)], text[second:][:len(last)], text[third:][:len(last)]
	s0, s1, s2, s3 := from[0], from[1], from[2], from[3]
	for i := range last {
		s0 = next[s0+uint32(column[first[i]])]
		s1 = next[s1+uint32(column[b[i]])]
		s2 = next[s2+uint32(column[c[i]])]
		s3 = next[s3+uint32(column[last[i]])]
	}
	return [lanes]uint32{s0, s1, s2, s3}
}

func (d *dfa) move(from uint32, r rune) uint32 {
	column, key := uint32(d.column[min(r, utf8.RuneSelf)]), uint64(from)<<32|uint64(r)
	to := d.next[from+column]
	if column == 0 {
		to = d.wide[key]
	}
	if to != unknown {
		return to
	}
	current := d.states[from/d.width]
	if d.size > maxTables {
		d.reset()
		return d.move(d.intern(current), r)
	}
	if to = d.step(current, r); column != 0 {
		d.next[from+column] = to
	} else {
		d.wide[key] = to
		d.size += 32
	}
	return to
}

// step works out one move from the program. A match may start anywhere.
func (d *dfa) step(from state, r rune) uint32 {
	key := [2]rune{rune(from.before), r}
	begun, known := d.begun[key]
	if !known {
		begun = d.follow([]uint32{uint32(d.Start)}, from.before, r)
		d.begun[key] = begun
		d.size += 64 + 4*len(begun.waiting)
	}
	going := d.follow(from.waiting, from.before, r)
	switch {
	case begun.matched || going.matched:
		return matched
	case r == '\n':
		return d.width
	}
	to := state{waiting: slices.Concat(begun.waiting, going.waiting), before: afterOther}
	if isWord(r) {
		to.before = afterWord
	}
	slices.Sort(to.waiting)
	to.waiting = slices.Compact(to.waiting)
	return d.intern(to)
}

// follow runs instructions up to and through one character.
func (d *dfa) follow(waiting []uint32, before position, r rune) (result outcome) {
	holds := syntax.EmptyNoWordBoundary
	if (before == afterWord) != isWord(r) {
		holds = syntax.EmptyWordBoundary
	}
	if before == atLineStart {
		holds |= syntax.EmptyBeginLine | syntax.EmptyBeginText
	}
	if r == '\n' {
		holds |= syntax.EmptyEndLine | syntax.EmptyEndText
	}
	clear(d.seen)
	for d.stack = append(d.stack[:0], waiting...); len(d.stack) > 0; {
		pc := d.stack[len(d.stack)-1]
		d.stack = d.stack[:len(d.stack)-1]
		if d.seen[pc] {
			continue
		}
		d.seen[pc] = true
		switch inst := &d.Inst[pc]; inst.Op {
		case syntax.InstMatch:
			return outcome{matched: true}
		case syntax.InstAlt, syntax.InstAltMatch:
			d.stack = append(d.stack, inst.Out, inst.Arg)
		case syntax.InstCapture, syntax.InstNop:
			d.stack = append(d.stack, inst.Out)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(inst.Arg)&^holds == 0 {
				d.stack = append(d.stack, inst.Out)
			}
		case syntax.InstRune, syntax.InstRune1, syntax.InstRuneAny, syntax.InstRuneAnyNotNL:
			if inst.MatchRune(r) {
				result.waiting = append(result.waiting, inst.Out)
			}
		}
	}
	return result
}

func (d *dfa) intern(s state) uint32 {
	key := []byte{byte(s.before)}
	for _, pc := range s.waiting {
		key = binary.AppendUvarint(key, uint64(pc))
	}
	id, ok := d.ids[string(key)]
	if !ok {
		id = uint32(len(d.next))
		d.ids[string(key)] = id
		d.states = append(d.states, s)
		d.next = append(d.next, make([]uint32, d.width)...)
		d.size += 80 + 4*int(d.width) + 6*len(s.waiting)
	}
	return id
}
