package files

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math"
	"strconv"
	"unicode/utf8"

	"github.com/deskrig/deskrig/internal/base/charset"
)

// Scans for line ends start with a small block, which is usually enough.
const firstBlock, largestBlock = 16 << 10, 256 << 10

// textFile finds lines in a file by their stored bytes, and decodes only those
// that are shown.
type textFile struct {
	ctx    context.Context
	source *io.SectionReader

	// head is the start of source, which has been read already.
	head []byte

	format
	separator []byte
}

func (t *textFile) read(page *Page, want Range) error {
	start, end, err := t.locate(want)
	if err != nil {
		return err
	}
	// No encoding and line end takes more than this for a byte of text.
	reach := int64(2 * t.Unit() * (want.Limit + utf8.UTFMax))
	from, to := start, min(end, start+reach)
	if want.Tail > 0 {
		from, to = t.align(max(start, end-reach)), end
	} else if to < end {
		to = t.align(to)
	}
	raw, err := t.bytes(from, to)
	if err != nil {
		return err
	}
	if t.IsUTF8() && want.Encoding == "" && page.Size > smallFile {
		// The file's start may have been plain ASCII.
		t.Charset = charset.DetectNarrow(raw)
	}
	number := max(want.Line, 1)
	if want.Line == 0 && from > int64(t.mark) {
		if number = 0; want.Numbers {
			_, before, err := t.forward(int64(t.mark), from, math.MaxInt)
			if number = before + 1; err != nil {
				return err
			}
		}
	}
	shown := window{textFile: t, raw: raw, number: number, numbered: want.Numbers, limit: want.Limit}
	if want.Tail > 0 {
		from += int64(shown.keepEnd())
	}
	text, used := shown.render(to == end)
	page.Text, page.Start, page.End = string(text), from, from+int64(used)
	page.Omitted = end - start - int64(used)
	if bytes.HasSuffix(text, []byte("\n")) {
		page.NextLine = shown.number
	}
	return nil
}

func (t *textFile) bytes(from, to int64) ([]byte, error) {
	if from <= to && to <= int64(len(t.head)) {
		return t.head[from:to], nil
	}
	return readRange(t.source, from, to)
}

// locate returns the offsets of the range asked for, whatever the limit.
func (t *textFile) locate(want Range) (start, end int64, err error) {
	start, end = int64(t.mark), t.source.Size()
	switch {
	case want.Tail > 0:
		start, err = t.backward(want.Tail)
	case want.Line > 1:
		start, _, err = t.forward(start, end, want.Line-1)
	case want.Offset > start:
		start = t.align(want.Offset)
	}
	if want.Lines > 0 && err == nil {
		end, _, err = t.forward(start, end, want.Lines)
	}
	return start, end, err
}

// align moves an offset back to the start of a character, where that is knowable.
func (t *textFile) align(offset int64) int64 {
	if !t.IsUTF8() {
		return offset - offset%int64(t.Unit())
	}
	from := max(int64(t.mark), offset-utf8.UTFMax+1)
	around, _ := readRange(t.source, from, offset+utf8.UTFMax)
	for i := range min(len(around), int(offset-from)) {
		if _, size := utf8.DecodeRune(around[i:]); from+int64(i+size) > offset {
			return from + int64(i)
		}
	}
	return offset
}

// forward passes up to n line ends, and returns where it stopped.
func (t *textFile) forward(at, end int64, n int) (stop int64, passed int, err error) {
	var buffer []byte
	for at < end {
		block, err := t.block(&buffer, at, end)
		if err != nil {
			return 0, 0, err
		}
		found := countBreaks(block, t.separator)
		if found >= n-passed {
			return at + int64(t.afterBreak(block, n-passed)), n, nil
		}
		at, passed = at+int64(len(buffer)), passed+found
	}
	return end, passed, nil
}

// backward returns where the last n lines start.
func (t *textFile) backward(n int) (int64, error) {
	// The last character is left out: a line end there starts no line.
	size, unit := t.source.Size(), int64(t.Unit())
	var buffer []byte
	for end := size - size%unit - unit; end > int64(t.mark); {
		start := max(int64(t.mark), end-int64(nextBlock(buffer)))
		block, err := t.block(&buffer, start, end)
		if err != nil {
			return 0, err
		}
		found := countBreaks(block, t.separator)
		if found >= n {
			return start + int64(t.afterBreak(block, found-n+1)), nil
		}
		end, n = start, n-found
	}
	return int64(t.mark), nil
}

func nextBlock(last []byte) int { return min(max(firstBlock, 4*len(last)), largestBlock) }

func (t *textFile) block(buffer *[]byte, start, end int64) ([]byte, error) {
	if size := int(min(int64(nextBlock(*buffer)), end-start)); size != len(*buffer) {
		*buffer = make([]byte, size)
	}
	n, err := t.source.ReadAt(*buffer, start)
	if err == nil || errors.Is(err, io.EOF) {
		err = t.ctx.Err()
	}
	return (*buffer)[:n], err
}

// afterBreak returns the offset after the nth line end, or else the length.
func (t *textFile) afterBreak(raw []byte, n int) int {
	for at := range breaks(raw, t.separator) {
		if n--; n == 0 {
			return at
		}
	}
	return len(raw)
}

func (t *textFile) linesIn(raw []byte) int {
	n := countBreaks(raw, t.separator)
	if len(raw) > 0 && !bytes.HasSuffix(raw, t.separator) {
		n++
	}
	return n
}

// A window is stored text on its way to a page.
type window struct {
	*textFile
	raw      []byte
	limit    int
	numbered bool

	// number is that of the line that raw starts in, or 0 if it is not known.
	number int
}

// render returns the whole lines that fit, or else the start of the first, and
// how much of raw they take. Unless raw is complete, its last line is cut.
func (w *window) render(complete bool) (text []byte, used int) {
	if complete && w.isShownAsStored() {
		if w.number > 0 {
			w.number += w.linesIn(w.raw)
		}
		return w.raw, len(w.raw)
	}
	text = make([]byte, 0, min(len(w.raw), w.limit))
	for used < len(w.raw) {
		line := w.raw[used:]
		line = line[:w.afterBreak(line, 1)]
		longer := w.appendLine(text, line)
		if len(longer) > w.limit || !complete && !bytes.HasSuffix(line, w.separator) {
			break
		}
		text, used = longer, used+len(line)
		w.advance()
	}
	if used == 0 && len(w.raw) > 0 {
		used = w.fittingStart(w.raw[:w.afterBreak(w.raw, 1)])
		text = w.appendLine(text, w.raw[:used])
	}
	return text, used
}

// isShownAsStored reports whether all of raw fits, and none of its lines needs a change.
func (w *window) isShownAsStored() bool {
	return len(w.raw) <= w.limit && !w.numbered && w.IsUTF8() && bytes.IndexByte(w.raw, '\r') < 0 && utf8.Valid(w.raw)
}

func (w *window) advance() {
	if w.number > 0 {
		w.number++
	}
}

func (w *window) appendLine(text, raw []byte) []byte {
	if w.numbered {
		text = append(strconv.AppendInt(text, int64(w.number), 10), '\t')
	}
	line := w.Decode(raw)
	if !utf8.Valid(line) {
		line = bytes.ToValidUTF8(line, []byte("\uFFFD"))
	}
	if len(raw)%len(w.separator) != 0 || !bytes.HasSuffix(raw, w.separator) {
		return append(text, line...)
	}
	return append(append(text, bytes.TrimSuffix(line[:len(line)-1], []byte("\r"))...), '\n')
}

// fittingStart returns how much of a long line fits: one character at least.
func (w *window) fittingStart(raw []byte) int {
	line := w.Decode(raw)
	cut := 0
	for room := w.limit - len(w.appendLine(nil, nil)); cut < len(line); {
		r, size := utf8.DecodeRune(line[cut:])
		if r == '\r' && bytes.HasPrefix(line[cut+1:], []byte("\n")) {
			size++
		}
		if room -= utf8.RuneLen(r); room < 0 && cut > 0 {
			break
		}
		cut += size
	}
	offsets := []int{cut}
	w.storedOffsets(raw, offsets)
	return offsets[0]
}

// keepEnd drops lines from the start until the rest fits, and returns the bytes
// dropped. Of one line that is too long, it keeps the end.
func (w *window) keepEnd() (dropped int) {
	if w.isShownAsStored() {
		return 0
	}
	var ends, sizes []int
	var line []byte
	total, first := 0, w.number
	for at := 0; at < len(w.raw); w.advance() {
		end := at + w.afterBreak(w.raw[at:], 1)
		line = w.appendLine(line[:0], w.raw[at:end])
		ends, sizes, total, at = append(ends, end), append(sizes, len(line)), total+len(line), end
	}
	w.number = first
	for i := 0; total > w.limit && i < len(ends)-1; i++ {
		dropped, total = ends[i], total-sizes[i]
		w.advance()
	}
	if total > w.limit {
		last := w.Decode(w.raw[dropped:])
		cut := 0
		for excess := total - w.limit; cut < len(last) && (cut < excess || !utf8.RuneStart(last[cut])); {
			cut++
		}
		offsets := []int{cut}
		w.storedOffsets(w.raw[dropped:], offsets)
		dropped += offsets[0]
	}
	w.raw = w.raw[dropped:]
	return dropped
}
