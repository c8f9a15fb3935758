package search

import (
	"bytes"
	"context"
	"errors"
	"io"
	"path/filepath"
	"strconv"

	"github.com/deskrig/deskrig/internal/base/charset"
	"github.com/deskrig/deskrig/internal/base/nofollow"
	"github.com/deskrig/deskrig/internal/files/documents"
)

const (
	// chunkSize fits the processor's cache, so what is read is still there to scan.
	chunkSize = 128 << 10

	// A line longer than maxLine is searched in pieces, which overlap.
	maxLine = 16 << 20
	overlap = 64 << 10

	// shownLine is how much of a long line is shown, around its match.
	shownLine = 500

	// groupMark parts runs of lines, when there is context.
	groupMark = "--\n"
)

// A scanner searches one file after another, for one worker.
type scanner struct {
	ctx     context.Context
	query   *Query
	results *collector
	matcher *Matcher
	buffer  []byte

	// document is the one whose text is being searched, after the walk.
	document *documents.Document

	// The rest is about the current file.
	fileScan
}

type fileScan struct {
	excerpt
	matches int

	// label is set at the first match, if the file's lines are wanted.
	label string

	// line is the number of the line that starts the current chunk.
	line int

	// lastMatch and lastShown are line numbers. after counts the context lines
	// that are due, and before holds the last lines of earlier chunks.
	lastMatch, lastShown, after int
	before                      [][]byte
}

func newScanner(ctx context.Context, q *Query, results *collector) *scanner {
	return &scanner{ctx: ctx, query: q, results: results, matcher: q.Matcher.Clone(), buffer: make([]byte, chunkSize)}
}

func (s *scanner) scan(dir string, paths []string) {
	open := nofollow.Reader
	if len(paths) > 2 {
		if folder, err := nofollow.OpenFolder(dir); err == nil {
			defer folder.Close()
			open = func(path string) (io.ReadCloser, error) { return folder.Reader(filepath.Base(path)) }
		}
	}
	for _, path := range paths {
		if s.ctx.Err() != nil {
			return
		}
		s.scanFile(path, open)
	}
}

func (s *scanner) scanFile(path string, open func(path string) (io.ReadCloser, error)) {
	s.fileScan = fileScan{excerpt: excerpt{path: path}, line: 1}
	file, err := open(path)
	if err == nil {
		err = s.read(file)
		file.Close()
	}
	if err != nil {
		s.results.unreadable(path, err)
	}
	if s.matches > 0 {
		s.results.add(s.excerpt, s.matches)
	}
}

// read passes a file to search in chunks of whole lines.
func (s *scanner) read(file io.Reader) error {
	data, last, err := fill(file, s.buffer[:0])
	if err != nil || len(data) == 0 {
		return err
	}
	if s.document == nil && s.putAside(data) {
		return nil
	}
	encoding, isText := charset.Wide(data)
	if !isText {
		s.results.count(&s.results.result.Binary)
		return nil
	}
	data = data[encoding.MarkSize(data):]
	if encoding.Unit() > 1 {
		file = encoding.Decoder().Reader(io.MultiReader(bytes.NewReader(bytes.Clone(data)), file))
		if data, last, err = fill(file, s.buffer[:0]); err != nil {
			return err
		}
		encoding = charset.Charset{}
	}
	oldMac := charset.LineEnd(data) == "\r"
	for s.ctx.Err() == nil {
		if oldMac {
			data = bytes.ReplaceAll(data, []byte("\r"), []byte("\n"))
		}
		whole := len(data)
		if !last {
			whole = bytes.LastIndexByte(data, '\n') + 1
		}
		done := whole
		if whole == 0 && len(data) >= maxLine {
			whole, done = len(data), len(data)-overlap
		}
		chunk := data[:whole]
		possible := !s.matcher.RulesOut(chunk)
		if possible || s.query.Context > 0 && (!last || s.after > 0) {
			if encoding.IsUTF8() {
				encoding = charset.DetectNarrow(chunk)
			}
			chunk = encoding.Decode(chunk)
		}
		s.search(chunk, possible, last)
		if last {
			break
		}
		rest := data[done:]
		if len(rest) > cap(s.buffer)/2 {
			s.buffer = make([]byte, min(4*cap(s.buffer), maxLine+chunkSize))
		}
		if data, last, err = fill(file, append(s.buffer[:0], rest...)); err != nil {
			return err
		}
	}
	return nil
}

// fill reads until the buffer is full or the file ends.
func fill(file io.Reader, buffer []byte) (data []byte, last bool, err error) {
	n, err := io.ReadFull(file, buffer[len(buffer):cap(buffer)])
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return buffer[:len(buffer)+n], true, nil
	}
	return buffer[:len(buffer)+n], false, err
}

func (s *scanner) search(text []byte, possible, last bool) {
	// s.line is the number of the line at counted, as long as lines are shown.
	counted := 0
	if possible {
		for line := range s.matcher.Lines(text) {
			if s.matches == 0 && s.results.wants(s.path) {
				s.label = s.results.label(s.path)
			}
			if s.showing() {
				s.pass(text[counted:line.Start], true)
				counted = min(line.End+1, len(text))
			} else if line.End == len(text) || line.Start == 0 {
				// Only a line in pieces can come twice, and it touches the chunk's edge.
				s.pass(text[counted:line.Start], false)
				counted = min(line.End+1, len(text))
			} else {
				s.matches++
				continue
			}
			s.match(text[line.Start:line.End], line.At-line.Start)
			if line.End < len(text) {
				s.line++
			}
		}
	}
	if !last || s.after > 0 {
		s.pass(text[counted:], !last)
	}
}

func (s *scanner) showing() bool { return s.label != "" && len(s.text) <= s.query.Limit }

// pass moves over lines that do not match. It shows those that follow a match
// and, if remember is set, keeps those that may precede one.
func (s *scanner) pass(text []byte, remember bool) {
	for ; s.after > 0 && len(text) > 0; s.after-- {
		var line []byte
		line, text, _ = bytes.Cut(text, []byte("\n"))
		s.show(s.line, '-', line, 0)
		s.line++
	}
	lines := bytes.Count(text, []byte("\n"))
	s.line += lines
	if !remember {
		return
	}
	start := len(text)
	for range min(lines, s.query.Context) {
		start = lineStart(text, 0, start-1)
	}
	for line := range bytes.Lines(text[start:]) {
		s.before = append(s.before, bytes.Clone(bytes.TrimSuffix(line[:min(len(line), 2*shownLine)], []byte("\n"))))
	}
	s.before = s.before[max(0, len(s.before)-s.query.Context):]
}

func (s *scanner) match(line []byte, at int) {
	if s.line == s.lastMatch {
		return
	}
	s.matches++
	s.lastMatch = s.line
	if !s.showing() {
		return
	}
	for i, earlier := range s.before {
		s.show(s.line-len(s.before)+i, '-', earlier, 0)
	}
	if s.show(s.line, ':', line, at) {
		s.ends = append(s.ends, len(s.text))
	}
	s.before, s.after = nil, s.query.Context
}

func (s *scanner) show(number int, mark byte, line []byte, at int) bool {
	if !s.showing() {
		return false
	}
	if s.query.Context > 0 && (s.lastShown == 0 || number > s.lastShown+1) {
		s.text = append(s.text, groupMark...)
	}
	s.lastShown = number
	s.text = append(append(s.text, s.label...), mark)
	s.text = append(strconv.AppendInt(s.text, int64(number), 10), mark)

	if s.document != nil && mark == ':' {
		s.text = append(s.text, s.document.PlaceOf(number)...)
	}

	line = bytes.TrimSuffix(line, []byte("\r"))
	start := max(0, min(at-shownLine/2, len(line)-shownLine))
	end := min(len(line), start+shownLine)
	if start > 0 {
		s.text = append(s.text, "…"...)
	}
	s.text = append(s.text, bytes.ToValidUTF8(line[start:end], nil)...)
	if end < len(line) {
		s.text = append(s.text, "…"...)
	}
	s.text = append(s.text, '\n')
	return true
}
