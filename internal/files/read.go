package files

import (
	"bytes"
	"context"
	"encoding/base64"
	"io"
	"io/fs"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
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

// Range selects part of a file. At most one of Line, Tail and Offset is set.
type Range struct {
	Line, Lines, Tail int
	Offset            int64
	Numbers           bool
	Encoding          string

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

	// Start and End are the offsets in the file that Text covers.
	Start, End int64

	// NextLine is the number of the line that starts at End, and TotalLines the
	// number in the file. Each is 0 unless it came without further reading.
	NextLine, TotalLines int

	// Omitted is how many bytes of the range asked for the limit left out.
	Omitted int64

	// MIME is set for a file that is not text, and Picture too if it is one.
	MIME    string
	Picture *Picture
}

// Reader reads files. Its zero value is ready for use.
type Reader struct {
	// decoding lets one image at a time take its memory.
	decoding sync.Mutex
}

// Read returns a range of a file, in memory that depends on the limit alone.
func (r *Reader) Read(ctx context.Context, path string, want Range) (*Page, error) {
	file, info, err := openRegular(path, os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	source, head, err := load(file, info.Size())
	if err != nil {
		return nil, err
	}
	page := &Page{Info: info, Size: source.Size()}
	if want.Offset > page.Size {
		return nil, fault.New(fault.InvalidArgument, "The offset %d is past the end of %s, which has %d bytes. It may have been rewritten; read it from the start.", want.Offset, path, page.Size)
	}
	if strings.EqualFold(want.Encoding, Base64) {
		return page, page.readBytes(source, want)
	}
	f, isText, err := formatOf(head, want.Encoding)
	if err != nil {
		return nil, err
	}
	if !isText || want.Encoding == "" && hasSignature(head) {
		page.MIME, page.Picture = identify(source, head, &r.decoding)
		return page, nil
	}
	text := &textFile{ctx: ctx, source: source, format: f, separator: f.separator()}
	if int64(len(head)) == page.Size {
		page.TotalLines = text.linesIn(head[f.mark:])
	}
	if err := text.read(page, want); err != nil {
		return nil, err
	}
	page.Encoding, page.Uncertain, page.BOM, page.LineEnd = text.Name(), text.Uncertain, f.mark > 0, f.lineEnd
	return page, nil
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
	return io.NewSectionReader(bytes.NewReader(head), 0, int64(len(head))), head, err
}

func (p *Page) readBytes(source io.ReaderAt, want Range) error {
	data, err := readRange(source, want.Offset, min(p.Size, want.Offset+int64(max(1, want.Limit/4)*3)))
	p.Encoding, p.Text = Base64, base64.StdEncoding.EncodeToString(data)
	p.Start, p.End = want.Offset, want.Offset+int64(len(data))
	p.Omitted = p.Size - p.End
	return err
}
