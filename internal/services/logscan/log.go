package logscan

import (
	"bytes"
	"errors"
	"io"
	"os"
	"slices"

	"github.com/deskrig/deskrig/internal/base/charset"
	"github.com/deskrig/deskrig/internal/base/fault"
)

const (
	minChunk  = 16 << 10
	chunkSize = 256 << 10

	// maxLine is where a longer line is read as several.
	maxLine = 16 << 20
)

// Log is a span of text that can be read anywhere.
type Log struct {
	data       io.ReaderAt
	start, end int64

	// charsetOf tells the encoding of some of its lines.
	charsetOf func([]byte) charset.Charset
	newline   []byte
	buffer    []byte
}

// Text returns the log that is the UTF-8 text between two offsets.
func Text(data io.ReaderAt, start, end int64) *Log {
	alwaysUTF8 := func([]byte) charset.Charset { return charset.Charset{} }
	return &Log{data: data, start: start, end: end, newline: []byte("\n"), charsetOf: alwaysUTF8}
}

// File returns the log that a file holds now, in whichever encoding.
func File(file *os.File) (*Log, error) {
	info, err := file.Stat()
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, fault.New(fault.IsDirectory, "%s is a folder. Name one log in it, or use file_search.", file.Name())
	case !info.Mode().IsRegular():
		return nil, fault.New(fault.InvalidArgument, "%s is a pipe or device, not a log. Name a plain file.", file.Name())
	}
	l := Text(file, 0, info.Size())
	head, err := l.read(0, min(l.end, minChunk))
	if err != nil {
		return nil, err
	}
	found, isText := charset.Wide(head)
	l.start = int64(found.MarkSize(head))
	switch {
	case found.Unit() > 1:
		l.newline, _ = found.Encode("\n")
		l.end -= l.end % int64(found.Unit())
		l.charsetOf = func([]byte) charset.Charset { return found }
	// A log that was truncated under its writer starts with a run of NULs.
	case !isText && !bytes.HasPrefix(head, make([]byte, 64)):
		return nil, fault.New(fault.InvalidArgument, "%s is not text. If it is compressed, and not with gzip, unpack it first.",
			file.Name())
	default:
		// A log may be plain ASCII for gigabytes, so its head does not settle this.
		l.charsetOf = charset.Detect
		// A log that only begins with a progress bar still has its lines in LF.
		if charset.LineEnd(head) == "\r" {
			var tail []byte
			tail, err = l.read(max(l.start, l.end-minChunk), l.end)
			if charset.LineEnd(tail) == "\r" {
				l.newline = []byte("\r")
			}
		}
	}
	return l, err
}

// read returns a span of the log, which is valid until the next read.
func (l *Log) read(from, to int64) ([]byte, error) {
	l.buffer = slices.Grow(l.buffer[:0], int(to-from)+1)[:to-from]
	n, err := l.data.ReadAt(l.buffer, from)
	if n == len(l.buffer) {
		return l.buffer, nil
	}
	if errors.Is(err, io.EOF) {
		return nil, fault.New(fault.Conflict, "The log shrank while it was read; it may have been rotated. Ask again.")
	}
	return nil, err
}

// linesBefore returns about size bytes of whole lines that finish at end.
func (l *Log) linesBefore(end int64, size int) ([]byte, error) {
	for ; ; size *= 4 {
		from := max(l.start, end-int64(size))
		raw, err := l.read(from, end)
		if err != nil || from == l.start {
			return raw, err
		}
		if first := l.lineLength(raw); first < len(raw) {
			// What is passed over is read with the chunk before, so that no trace is cut in two.
			whole := raw[first:]
			if string(l.newline) != "\n" {
				return whole, nil
			}
			if cut := firstBreak(whole); cut > 0 || size >= chunkSize {
				return whole[cut:], nil
			}
		}
		if size >= maxLine {
			return raw, nil
		}
	}
}

// lineLength returns the length of raw's first line, with its line end.
func (l *Log) lineLength(raw []byte) int {
	for at := 0; ; at++ {
		i := bytes.Index(raw[at:], l.newline)
		if i < 0 {
			return len(raw)
		}
		// In UTF-16 the same bytes can also straddle two characters.
		at += i
		if at%len(l.newline) == 0 {
			return at + len(l.newline)
		}
	}
}

// decode returns lines as UTF-8 that ends in a newline.
func (l *Log) decode(raw []byte) []byte {
	text := raw
	if found := l.charsetOf(raw); found.Unit() == len(l.newline) {
		text = found.Decode(raw)
	}
	if string(l.newline) == "\r" {
		text = bytes.ReplaceAll(text, l.newline, []byte("\n"))
	}
	if !bytes.HasSuffix(text, []byte("\n")) {
		text = append(text, '\n')
	}
	return text
}
