package files

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/nofollow"
	"github.com/deskrig/deskrig/internal/files/documents"
)

const (
	// Base64 is the encoding that stands for a file's very bytes.
	Base64 = "base64"

	// A file up to smallFile is read whole; of a larger one, headSize tells the format.
	smallFile = 128 << 10
	headSize  = 8 << 10

	// maxUnsized bounds a file that does not know its size, as in /proc.
	maxUnsized = 16 << 20
)

// Range selects part of a file. At most one of Line, Tail, Offset and Section is set.
type Range struct {
	Line, Lines, Tail int
	Offset            int64
	Numbers           bool

	// Section is a document's page, sheet, slide or cell, from 1.
	Section int

	// Encoding, if set, also makes a document be read as it is stored.
	Encoding string

	// Limit bounds Page.Text, in bytes.
	Limit int
}

// Page is part of a file's text, or what stands in for a file that has none.
type Page struct {
	Info      fs.FileInfo
	Size      int64
	Encoding  string
	Uncertain bool
	BOM       bool
	LineEnd   string
	Text      string

	// Start and End are the offsets that Text covers, out of Length. They are in the
	// file or, for a document, in its text.
	Start, End, Length int64

	// NextLine is the number of the line that starts at End, and TotalLines the
	// number in the file. Each is 0 unless it came without further reading.
	NextLine, TotalLines int

	// Omitted is how many bytes of the range asked for the limit left out.
	Omitted int64

	// MIME is set for a file that is not text, and Picture too if it is one.
	MIME    string
	Picture *Picture

	// The rest is for a document. Missing says what its text lacks, and Pictures are
	// those that Text stands for.
	Document documents.Kind
	Sections int
	Missing  string
	Pictures []*Picture
}

// Reader reads files. Its zero value is ready for use.
type Reader struct {
	Documents documents.Extractor

	// decoding lets one image at a time take its memory.
	decoding sync.Mutex
}

// Read returns a range of a file, in memory that depends on the limit alone, or
// of a document's text.
func (r *Reader) Read(ctx context.Context, path string, want Range) (*Page, error) {
	file, info, err := openRegular(path, os.O_RDONLY)
	if err != nil {
		return nil, cmp.Or(nofollow.Misspelled(path), err)
	}
	defer file.Close()
	source, head, err := load(file, info.Size())
	if err != nil {
		return nil, err
	}
	page := &Page{Info: info, Size: source.Size(), Length: source.Size()}
	if want.Encoding == "" {
		page.Document = documents.Detect(path, head)
	}
	if page.Document != documents.None && page.Document != documents.Unsupported {
		err := r.readDocument(ctx, page, path, want)
		if !errors.Is(err, documents.ErrPlainText) {
			return page, err
		}
		page.Document = documents.None
	}
	switch {
	case want.Section > 1:
		return nil, fault.New(fault.InvalidArgument, "%s is not read by pages. Use line or offset.", path)
	case want.Offset > page.Size:
		return nil, errPastEnd(path, want.Offset, page.Size)
	case strings.EqualFold(want.Encoding, Base64):
		return page, page.readBytes(source, want)
	}
	f, isText, err := formatOf(head, want.Encoding)
	if err != nil {
		return nil, err
	}
	if !isText || (want.Encoding == "" && hasSignature(head)) || page.Document == documents.Unsupported {
		page.MIME, page.Picture = identify(source, head, &r.decoding)
		return page, nil
	}
	text := &textFile{ctx: ctx, source: source, head: head, format: f, separator: f.separator()}
	if int64(len(head)) == page.Size {
		page.TotalLines = text.linesIn(head[f.mark:])
	}
	if err := text.read(page, want); err != nil {
		return nil, err
	}
	page.Encoding = text.Name()
	page.Uncertain = text.Uncertain
	page.BOM = f.mark > 0
	page.LineEnd = f.lineEnd
	return page, nil
}

func errPastEnd(path string, offset, length int64) error {
	return fault.New(fault.InvalidArgument,
		"The offset %d is past the end of %s, which has %d bytes. It may have been rewritten; read it from the start.", offset, path, length)
}

// load returns a file to read from, and its start: all of it, if it is small.
func load(file *os.File, size int64) (source *io.SectionReader, head []byte, err error) {
	switch {
	case size > smallFile:
		head, err = readRange(file, 0, headSize)
		return io.NewSectionReader(file, 0, size), head, err
	case size > 0:
		head, err = readRange(file, 0, size)
	default:
		// Some of these wait for news instead of ending. Others cannot have a deadline.
		_ = file.SetReadDeadline(time.Now().Add(200 * time.Millisecond))
		if head, err = io.ReadAll(io.LimitReader(file, maxUnsized)); os.IsTimeout(err) {
			err = nil
		}
	}
	return sectionOf(head), head, err
}

func (p *Page) readBytes(source io.ReaderAt, want Range) error {
	data, err := readRange(source, want.Offset, min(p.Size, want.Offset+int64(max(1, want.Limit/4)*3)))
	p.Encoding, p.Text = Base64, base64.StdEncoding.EncodeToString(data)
	p.Start, p.End = want.Offset, want.Offset+int64(len(data))
	p.Omitted = p.Size - p.End
	return err
}
