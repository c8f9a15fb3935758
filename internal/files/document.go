package files

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/files/search"
)

// A document is a file's bytes, and the same as the text that file_read shows.
type document struct {
	format
	name               string
	raw, decoded, text []byte

	// buffer holds text, if that is not decoded itself.
	buffer []byte

	// original is the text before any edit, and the rest is what edits did to it.
	original []byte
	changed  []region
	replaced int
}

// maxSize is less for text that has to be converted, which is held several times.
func (d *document) maxSize() int {
	if d.IsUTF8() {
		return MaxEditable
	}
	return MaxEditable / 4
}

func (d *document) set(raw []byte) {
	d.raw, d.decoded = raw, d.Decode(raw[d.mark:])
	if d.text = d.decoded; bytes.IndexByte(d.decoded, '\r') < 0 {
		return
	}
	d.buffer = slices.Grow(d.buffer[:0], len(d.decoded)+1)
	for piece := range bytes.SplitSeq(d.decoded, d.otherLineEnd()) {
		d.buffer = append(append(d.buffer, piece...), '\n')
	}
	d.text = d.buffer[:len(d.buffer)-1]
}

// otherLineEnd is what text shows as LF, besides LF.
func (d *document) otherLineEnd() []byte {
	if d.lineEnd == "\r" {
		return []byte("\r")
	}
	return []byte("\r\n")
}

// decodedOffsets returns where in decoded each span starts and ends.
func (d *document) decodedOffsets(spans []region) []int {
	offsets := make([]int, 0, 2*len(spans))
	// Up to at, text has lost so many CRs.
	at, lost := 0, 0
	for _, span := range spans {
		for _, offset := range [...]int{span.start, span.end} {
			for len(d.text) != len(d.decoded) && at < offset+lost {
				// A CRLF counts if it starts before the offset.
				more := bytes.Count(d.decoded[at:min(offset+lost+1, len(d.decoded))], []byte("\r\n"))
				at, lost = offset+lost, lost+more
			}
			offsets = append(offsets, offset+lost)
		}
	}
	return offsets
}

func (d *document) apply(edit Edit, which string) error {
	old, fresh := withoutCRLF(edit.Old), edit.New
	if old != edit.Old {
		// The caller spells line ends so throughout, and asks for no change to them.
		fresh = withoutCRLF(fresh)
	}
	old, starts := d.find(old, edit.All)
	switch {
	case len(starts) == 0:
		return fault.New(fault.NoMatch, "%s does not contain %s, so nothing was changed. %s", d.name, which, d.doubt()+nearest(d.text, old))
	case len(starts) > maxMatches || d.wouldOutgrow(len(starts)*(len(fresh)-len(old))):
		return fault.New(fault.TooLarge, "The edit matches too often, or makes the file too large. Use a command such as sed.")
	case len(starts) > 1 && !edit.All:
		return d.ambiguous(which, starts)
	}
	span, fresh := narrowed(0, old, fresh)
	spans := make([]region, len(starts))
	for i, start := range starts {
		spans[i] = region{start: start + span.start, end: start + span.end, grown: span.grown}
	}
	return d.replace(spans, func(int) string { return fresh })
}

func (d *document) wouldOutgrow(growth int) bool {
	return len(d.raw)+growth*d.Unit() > d.maxSize()+MaxContent
}

// narrowed leaves out what old and fresh share, which stays as it is stored, line ends and all.
func narrowed(start int, old, fresh string) (region, string) {
	same, sameEnd := sharedEnds(old, fresh)
	fresh = fresh[same : len(fresh)-sameEnd]
	span := region{start: start + same, end: start + len(old) - sameEnd}
	span.grown = len(withoutCRLF(fresh)) - (span.end - span.start)
	return span, fresh
}

// replace gives each span, which is about to grow as it says, its fresh text.
func (d *document) replace(spans []region, fresh func(span int) string) error {
	expected := len(d.text)
	for _, span := range spans {
		expected += span.grown
	}
	if err := d.splice(spans, fresh); err != nil {
		return err
	}
	d.changed = compose(d.changed, spans)
	if len(d.text) != expected {
		// A lone CR met an LF, so the regions are off: the diff takes the whole.
		d.changed = compose(d.changed, []region{{end: expected, grown: len(d.text) - expected}})
	}
	d.replaced += len(spans)
	return nil
}

func (d *document) doubt() string {
	if d.Uncertain {
		return "It was read as " + d.Name() + ", which may be wrong; encoding names another. "
	}
	return ""
}

// find returns where old starts, and the form that it has there: an accented
// letter may be stored as one character or two, and looks the same.
func (d *document) find(old string, all bool) (form string, starts []int) {
	for _, spell := range [...]func(string) string{strings.Clone, norm.NFD.String, norm.NFC.String} {
		// Occurrences that overlap are ambiguous too.
		form, step := []byte(spell(old)), 1
		if all {
			step = len(form)
		}
		for at := 0; len(starts) <= maxMatches; at += step {
			skip := search.Index(d.text[at:], form)
			if skip < 0 {
				break
			}
			at += skip
			if starts = append(starts, at); !all && len(starts) > maxListed {
				break
			}
		}
		if starts != nil {
			return string(form), starts
		}
	}
	return old, nil
}

const maxListed = 20

// roomToGrow lets further edits be made in place.
const roomToGrow = 4096

func (d *document) ambiguous(which string, starts []int) error {
	var lines []int
	var names []string
	line, at := 1, 0
	for _, start := range starts[:min(len(starts), maxListed)] {
		line, at = line+bytes.Count(d.text[at:start], []byte("\n")), start
		lines, names = append(lines, line), append(names, strconv.Itoa(line))
	}
	if len(starts) > maxListed {
		names = append(names, "and more")
	}
	return fault.New(fault.Ambiguous, "%s has %s more than once, at lines %s, so nothing was changed. Add the text around the one you mean, or set all.",
		d.name, which, strings.Join(names, ", ")).With("lines", lines)
}

// sharedEnds measures the common start and end, in whole characters.
func sharedEnds(a, b string) (start, end int) {
	inside := func(s string, at int) bool {
		return at > 0 && at < len(s) && (!utf8.RuneStart(s[at]) || s[at-1] == '\r')
	}
	for start < min(len(a), len(b)) && a[start] == b[start] {
		start++
	}
	for inside(a, start) || inside(b, start) {
		start--
	}
	for end < min(len(a), len(b))-start && a[len(a)-1-end] == b[len(b)-1-end] {
		end++
	}
	for end > 0 && (inside(a, len(a)-end) || inside(b, len(b)-end)) {
		end--
	}
	return start, end
}

// insert is new text as it reads, and as it is stored.
type insert struct{ decoded, stored []byte }

// splice replaces spans of text, in the stored bytes.
func (d *document) splice(spans []region, fresh func(span int) string) error {
	inDecoded := d.decodedOffsets(spans)
	body := d.raw[d.mark:]
	inBody := slices.Clone(inDecoded)
	d.storedOffsets(body, inBody)
	// In GBK, Big5 and Shift-JIS, what looks like ASCII may end a character.
	maySplit := func(at int) bool { return at > 0 && at < len(body) && body[at-1] >= utf8.RuneSelf && body[at] >= '0' }
	if d.Uncertain && slices.ContainsFunc(inBody, maySplit) {
		return d.ErrUncertain("the text beside the edit")
	}

	inserts, err := d.inserts(inDecoded, fresh)
	if err != nil {
		return err
	}
	if d.IsUTF8() && len(spans) == 1 && d.replaced > 0 {
		// After the first edit the bytes are a copy, which each later one need not copy again.
		d.set(slices.Replace(d.raw, d.mark+inBody[0], d.mark+inBody[1], inserts[0].stored...))
		return nil
	}
	decoded := d.decoded
	d.set(spliced(d.raw[:d.mark], body, inBody, func(i int) []byte { return inserts[i].stored }))
	if !d.IsUTF8() && !bytes.Equal(d.decoded, spliced(nil, decoded, inDecoded, func(i int) []byte { return inserts[i].decoded })) {
		return fault.New(fault.InvalidArgument, "In %s the new text would run into the bytes beside it and change how they read, so the file is unchanged. Check the encoding.", d.Name())
	}
	return nil
}

// inserts returns one for each pair of offsets in decoded.
func (d *document) inserts(offsets []int, fresh func(span int) string) ([]*insert, error) {
	type key struct{ text, lineEnd string }
	known := map[key]*insert{}
	inserts := make([]*insert, len(offsets)/2)
	lineEnd := -1
	for i := range inserts {
		if start := offsets[2*i]; lineEnd < start {
			lineEnd = len(d.decoded)
			if skip := bytes.IndexByte(d.decoded[start:], '\n'); skip >= 0 {
				lineEnd = start + skip
			}
		}
		wanted := key{fresh(i), d.lineEndAt(lineEnd)}
		if known[wanted] == nil {
			text := withLineEnd(wanted.text, wanted.lineEnd)
			stored, err := d.Encode(text)
			if err != nil {
				return nil, err
			}
			known[wanted] = &insert{decoded: []byte(text), stored: stored}
		}
		inserts[i] = known[wanted]
	}
	return inserts, nil
}

// spliced returns start, and then whole with other bytes between each pair of offsets.
func spliced(start, whole []byte, offsets []int, between func(pair int) []byte) []byte {
	size := len(start) + len(whole) + roomToGrow
	for i := range len(offsets) / 2 {
		size += len(between(i))
	}
	out := append(borrow(size), start...)
	at := 0
	for i := range len(offsets) / 2 {
		out = append(out, whole[at:offsets[2*i]]...)
		out = append(out, between(i)...)
		at = offsets[2*i+1]
	}
	return append(out, whole[at:]...)
}

// lineEndAt returns how the LF at an offset in decoded is stored, so that new lines end as
// the line that they are put in does.
func (d *document) lineEndAt(offset int) string {
	if offset == len(d.decoded) || d.lineEnd == "\r" {
		return d.lineEnd
	}
	if offset > 0 && d.decoded[offset-1] == '\r' {
		return "\r\n"
	}
	return "\n"
}
