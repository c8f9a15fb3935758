package files

import (
	"bytes"
	"context"
	"io"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/files/documents"
)

// maxPictures is as many images as clients take in one reply.
const maxPictures = 20

// readDocument reads a range of a document's text, as it would of a text file's.
func (r *Reader) readDocument(ctx context.Context, page *Page, path string, want Range) error {
	extracted, err := r.Documents.Extract(ctx, path, page.Document)
	if err != nil {
		return err
	}
	page.Length = int64(len(extracted.Text))
	page.Sections = len(extracted.Sections)
	page.Missing = extracted.Missing
	switch {
	case want.Offset > page.Length:
		return errPastEnd(path, want.Offset, page.Length)
	case want.Section > 1 && page.Sections == 0:
		return fault.New(fault.InvalidArgument, "%s has no fixed pages. Use line or offset.", path)
	case want.Section > max(page.Sections, 1):
		return fault.New(fault.InvalidArgument, "%s ends with %s. Give a smaller page.", path, extracted.Sections[page.Sections-1].Name)
	case want.Section > 1:
		want.Line = extracted.Sections[want.Section-1].Line
	}
	want.Encoding = "utf-8"
	text := &textFile{ctx: ctx, source: sectionOf(extracted.Text), format: format{lineEnd: "\n"}, separator: []byte("\n")}
	page.TotalLines = text.linesIn(extracted.Text)
	if err := text.read(page, want); err != nil {
		return err
	}
	cut := r.addPictures(page, extracted.Images)
	if cut == page.End {
		return nil
	}
	// The page ends before the first picture that does not fit, so that the next has it.
	wanted := page.End - page.Start + page.Omitted
	err = text.read(page, Range{
		Offset:   page.Start,
		Lines:    bytes.Count(extracted.Text[page.Start:cut], []byte("\n")),
		Numbers:  want.Numbers,
		Encoding: want.Encoding,
		Limit:    want.Limit,
	})
	page.Omitted = wanted - (page.End - page.Start)
	page.NextLine = 1 + bytes.Count(extracted.Text[:cut], []byte("\n"))
	return err
}

// addPictures adds the images that a page's text stands for, as far as one reply
// holds them. It returns the offset of the first that is left out, or else the page's end.
func (r *Reader) addPictures(page *Page, images []documents.Image) int64 {
	size := 0
	for _, image := range images {
		offset := int64(image.Offset)
		if offset < page.Start || offset >= page.End {
			continue
		}
		_, picture := identify(sectionOf(image.Data), image.Data, &r.decoding)
		if picture == nil || picture.Data == nil {
			page.Missing = "An image is damaged or too large, and is left out."
			continue
		}
		size += len(picture.Data)
		if size > MaxPictureBytes || len(page.Pictures) == maxPictures {
			return offset
		}
		page.Pictures = append(page.Pictures, picture)
	}
	return page.End
}

func sectionOf(data []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
}
