// Package documents gives the text of PDFs, Office files and notebooks. They are
// parsed in a worker process, so that no file can stall the daemon or swell it. The
// package knows nothing of tools or policy, and changes no document.
package documents

import (
	"bytes"
	"errors"
	"path/filepath"
	"sort"
	"strings"
	"time"

	"github.com/deskrig/deskrig/internal/base/charset"
	"github.com/deskrig/deskrig/internal/base/fault"
)

// The limits on one document.
const (
	// MaxSize bounds the file.
	MaxSize = 256 << 20

	// Past maxText or readingTime, the text so far is given.
	maxText     = 16 << 20
	readingTime = 20 * time.Second

	// maxImages bounds a notebook's images, in bytes.
	maxImages = 32 << 20

	// Past maxMemory or stuckTime, the worker is ended.
	maxMemory = 1 << 30
	stuckTime = 30 * time.Second

	// compileTime is added for a worker's first PDF, for a slow or busy machine.
	compileTime = 90 * time.Second
)

// Kind is a document's format, by its media type.
type Kind string

// Unsupported is an office format that is known to hold text, and is not read.
const (
	None        Kind = ""
	PDF         Kind = "application/pdf"
	Word        Kind = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
	Excel       Kind = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
	PowerPoint  Kind = "application/vnd.openxmlformats-officedocument.presentationml.presentation"
	Notebook    Kind = "application/x-ipynb+json"
	Unsupported Kind = "application/octet-stream"
)

// ConvertFirst is the remedy for an Unsupported document.
const ConvertFirst = "Its format is not read. Convert it first, as with soffice --headless --convert-to pdf."

// ErrPlainText says that a file is no document after all, and is best read as it
// stands, as a notebook with a merge conflict is.
var ErrPlainText = errors.New("the file is plain text")

// Detect tells a file's kind from its name and its first bytes. Text under a
// document's name, such as a Git LFS pointer, is no document.
func Detect(path string, head []byte) Kind {
	if bytes.HasPrefix(head, []byte("%PDF-")) {
		return PDF
	}
	kind := kindByName(path)
	switch kind {
	case None, Notebook:
		return kind
	case PDF:
		// Readers take a header anywhere in the first kilobyte.
		if bytes.Contains(head[:min(len(head), 1024)], []byte("%PDF-")) {
			return PDF
		}
	}
	if _, isText := charset.Wide(head); isText && !bytes.HasPrefix(head, []byte("PK\x03\x04")) {
		return None
	}
	return kind
}

func kindByName(path string) Kind {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".pdf":
		return PDF
	case ".docx", ".docm", ".dotx":
		return Word
	case ".xlsx", ".xlsm", ".xltx":
		return Excel
	case ".pptx", ".pptm", ".ppsx", ".potx":
		return PowerPoint
	case ".ipynb":
		return Notebook
	case ".doc", ".xls", ".xlsb", ".ppt", ".odt", ".ods", ".odp", ".wps", ".et", ".dps", ".pages", ".numbers", ".epub":
		return Unsupported
	}
	return None
}

// Document is a file's text, in UTF-8 lines. Nothing may change it, since it is shared.
type Document struct {
	Text []byte

	// Sections are the pages, sheets, slides or cells. A Word file has none.
	Sections []Section
	Images   []Image

	// Missing says, in sentences, what Text lacks.
	Missing string
}

// Section starts with a line such as "[page 7]" or "[sheet 2: Sales]".
type Section struct {
	// Name is "page 7" or "sheet 2: Sales".
	Name         string
	Offset, Line int
}

// Image is a picture, which the line at Offset stands for.
type Image struct {
	Offset int
	Data   []byte
}

// PlaceOf returns what goes before a line that is shown alone, such as "[page 7] ".
func (d *Document) PlaceOf(line int) string {
	next := sort.Search(len(d.Sections), func(i int) bool { return d.Sections[i].Line > line })
	if next == 0 || d.Sections[next-1].Line == line {
		return ""
	}
	return "[" + d.Sections[next-1].Name + "] "
}

// Searchable returns Text with the sections' headings as empty lines, so that "page"
// is found only where the author wrote it. A sheet's name is the author's, and stays.
func (d *Document) Searchable() []byte {
	text := make([]byte, 0, len(d.Text))
	done := 0
	for _, section := range d.Sections {
		if !strings.HasPrefix(section.Name, "sheet") {
			text = append(text, d.Text[done:section.Offset]...)
			done = section.Offset + bytes.IndexByte(d.Text[section.Offset:], '\n')
		}
	}
	return append(text, d.Text[done:]...)
}

func errDamaged(cause any) error {
	return fault.New(fault.InvalidArgument, "It is damaged, or not what its name says (%.200v). Get a new copy.", cause)
}

func errEncrypted() error {
	return fault.New(fault.InvalidArgument, "It is encrypted. Ask for a copy without a password.")
}

func errTooLarge(how string) error {
	return fault.New(fault.TooLarge, "It is too large to read: %s. Split it, or convert it with a command.", how)
}
