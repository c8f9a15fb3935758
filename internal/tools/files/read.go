package files

import (
	"cmp"
	"context"
	"strings"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/files"
	"github.com/deskrig/deskrig/internal/files/documents"
	"github.com/deskrig/deskrig/internal/tool"
)

const (
	readLimit = 32_000
	maxAlso   = 100
)

type readInput struct {
	Path     string   `json:"path" required:"true"`
	Also     []string `json:"also" desc:"Up to 100 more files, within the same limit"`
	Line     int      `json:"line" desc:"First line, from 1" min:"1"`
	Lines    int      `json:"lines" desc:"How many" min:"1"`
	Tail     int      `json:"tail" desc:"Last N lines" min:"1"`
	Page     int      `json:"page" desc:"First page, sheet, slide or cell of a document" min:"1"`
	Numbers  bool     `json:"numbers" desc:"Prefix line numbers"`
	Offset   int64    `json:"offset" desc:"Start byte, as from next_offset" min:"0"`
	Limit    int      `json:"limit" desc:"Bytes; default 32000, at most 1 MiB" min:"1" max:"1048576"`
	Encoding string   `json:"encoding" desc:"A charset (default: detected), or base64"`

	// real has the real path of Path, and then those of Also.
	real []string
}

// readResult has ReadFacts, or with also SeveralFacts.
type readResult struct {
	tool.Content
	*ReadFacts
	*SeveralFacts
	Truncated bool `json:"truncated,omitempty"`
}

// ReadFacts describes a file, and the part of it that was read.
type ReadFacts struct {
	Path      string `json:"path"`
	Size      int64  `json:"size"`
	Encoding  string `json:"encoding,omitempty"`
	Uncertain bool   `json:"encoding_uncertain,omitempty"`
	BOM       bool   `json:"bom,omitempty"`
	Newline   string `json:"newline,omitempty"`
	Mtime     string `json:"mtime,omitempty"`
	Version   string `json:"version"`

	Binary bool   `json:"binary,omitempty"`
	Type   string `json:"type,omitempty"`
	Width  int    `json:"width,omitempty"`
	Height int    `json:"height,omitempty"`
	Scaled bool   `json:"scaled,omitempty"`

	Pages      int   `json:"pages,omitempty"`
	TotalLines int   `json:"total_lines,omitempty"`
	Start      int64 `json:"start_offset,omitempty"`
	NextLine   int   `json:"next_line,omitempty"`
	NextOffset int64 `json:"next_offset,omitempty"`
	Truncated  bool  `json:"truncated,omitempty"`
	Omitted    int64 `json:"omitted_bytes,omitempty"`

	Hint           string `json:"hint,omitempty"`
	NoFinalNewline bool   `json:"no_final_newline,omitempty"`
}

func (t *Toolset) fileRead() tool.Tool {
	return tool.Define(tool.Spec[readInput, readResult]{
		Name: "file_read",
		Description: "Read a file of any size and encoding, or a PDF, docx, xlsx, pptx or notebook, as text with \\n line ends; " +
			"images come as images. If there is more, go on from next_line or next_offset.",
		ReadOnly: true,
		Effects: func(_ context.Context, c *tool.Caller, in *readInput) (tool.Effects, error) {
			if err := in.check(); err != nil {
				return tool.Effects{}, err
			}
			for _, name := range in.names() {
				real, err := resolve(c, name)
				if err != nil {
					return tool.Effects{}, err
				}
				in.real = append(in.real, real)
			}
			return tool.Effects{Reads: in.real}, nil
		},
		Run: func(ctx context.Context, c *tool.Caller, in *readInput) (*readResult, error) {
			limit := cmp.Or(in.Limit, readLimit)
			if len(in.Also) > 0 {
				return t.readSeveral(ctx, c, in, limit)
			}
			page, err := t.read(ctx, c, in.real[0], in.span(limit))
			if err != nil {
				return nil, err
			}
			fields, images := in.describe(in.real[0], page)
			return &readResult{Content: tool.Content{Body: page.Text, Images: images}, ReadFacts: fields, Truncated: fields.Truncated}, nil
		},
	})
}

// read notes what the caller has seen, so that its next write replaces nothing that it has not.
func (t *Toolset) read(ctx context.Context, c *tool.Caller, path string, span files.Range) (*files.Page, error) {
	page, err := t.reader.Read(ctx, path, span)
	if err == nil {
		t.History.Saw(c.Cause("").Author, path, page.Info)
	}
	return page, err
}

func (in *readInput) names() []string { return append([]string{in.Path}, in.Also...) }

func (in *readInput) span(limit int) files.Range {
	return files.Range{
		Line: in.Line, Lines: in.Lines, Tail: in.Tail, Offset: in.Offset, Section: in.Page,
		Numbers: in.Numbers, Encoding: in.Encoding, Limit: limit,
	}
}

func (in *readInput) check() error {
	switch {
	case in.Tail > 0 && (in.Line > 0 || in.Lines > 0 || in.Offset > 0), in.Line > 1 && in.Offset > 0,
		in.Page > 1 && (in.Line > 1 || in.Offset > 0 || in.Tail > 0):
		return fault.New(fault.InvalidArgument, "Give one place to start: line, offset, page or tail. lines goes with the first three.")
	case strings.EqualFold(in.Encoding, files.Base64) && (in.Line > 0 || in.Lines > 0 || in.Tail > 0):
		return fault.New(fault.InvalidArgument, "base64 has no lines. Use offset and limit.")
	case len(in.Also) > maxAlso:
		return fault.New(fault.TooLarge, "also has %d files; the limit is %d. Split the call.", len(in.Also), maxAlso)
	case len(in.Also) > 0 && in.Offset > 0:
		return fault.New(fault.InvalidArgument, "An offset belongs to one file. Leave out also.")
	case in.Offset > 0:
		in.Line = 0
	}
	return nil
}

func (in *readInput) describe(path string, page *files.Page) (*ReadFacts, []tool.Image) {
	fields := &ReadFacts{
		Path: path, Size: page.Size, Encoding: page.Encoding, Uncertain: page.Uncertain, BOM: page.BOM,
		Mtime: timestamp(page.Info.ModTime()), Version: files.Version(page.Info),
		Binary: page.MIME != "" && page.Picture == nil, Type: page.MIME,
		Truncated: page.Omitted > 0, Omitted: page.Omitted,
	}
	if in.Line > 1 || in.Tail > 0 || page.End < page.Length {
		fields.TotalLines = page.TotalLines
	}
	switch page.LineEnd {
	case "\r\n":
		fields.Newline = "crlf"
	case "\r":
		fields.Newline = "cr"
	}
	if in.Tail > 0 {
		fields.Start = page.Start
	}
	if page.MIME == "" && page.End < page.Length {
		fields.NextLine, fields.NextOffset = page.NextLine, page.End
	}
	if page.Document != documents.None {
		return fields, describeDocument(fields, page)
	}
	if picture := page.Picture; picture != nil {
		fields.Width, fields.Height, fields.Scaled = picture.Width, picture.Height, picture.Scaled
		if picture.Data == nil {
			fields.Binary, fields.Hint = true, "It is too large to show. Scale it down with a command."
			return fields, nil
		}
		return fields, []tool.Image{{MIME: picture.MIME, Data: picture.Data}}
	}
	return fields, nil
}

func describeDocument(fields *ReadFacts, page *files.Page) (images []tool.Image) {
	if page.Document == documents.Unsupported {
		fields.Hint = documents.ConvertFirst
		return nil
	}
	fields.Type = string(page.Document)
	fields.Pages = page.Sections
	howToChange := "This is only its text, which cannot be written back."
	if page.Document == documents.Notebook {
		howToChange = "To change it, read its JSON with encoding utf-8."
	}
	fields.Hint = strings.TrimSpace(page.Missing + " " + howToChange)
	for _, picture := range page.Pictures {
		images = append(images, tool.Image{MIME: picture.MIME, Data: picture.Data})
	}
	return images
}
