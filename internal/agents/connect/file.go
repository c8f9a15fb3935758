package connect

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/splice"
)

const (
	// maxFileSize is far above Claude Code's file, which may hold its history.
	maxFileSize = 64 << 20

	// maxParsed bounds what is left after folding, since an edit takes some fifty
	// times that in memory.
	maxParsed = 4 << 20

	// bulky is the size from which a setting is folded.
	bulky = 256 << 10
)

// file is a client's configuration as it was read. A missing one is empty.
type file struct {
	path    string
	missing bool
	text    string

	// doc is nil for a file that is Deskrig's alone, and is not parsed.
	doc   *splice.Document
	folds []fold
}

// fold is a bulky setting, and the string that stands for it in the document.
type fold struct {
	mark  string
	value []byte
}

func read(path string) (data []byte, missing bool, err error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, true, nil
	case err != nil:
		return nil, false, fault.From(err)
	case !info.Mode().IsRegular():
		return nil, false, fault.New(fault.InvalidArgument, "%s is not a regular file. Move it away.", path)
	case info.Size() > maxFileSize:
		return nil, false, fault.New(fault.TooLarge, "%s is over %d MiB. Make it smaller.", path, maxFileSize>>20)
	}
	if data, err = os.ReadFile(path); err != nil {
		return nil, false, fault.From(err)
	}
	return data, false, nil
}

// load reads a file, to look at one of its top-level keys.
func load(path string, format splice.Format, key string) (*file, error) {
	data, missing, err := read(path)
	if err != nil {
		return nil, err
	}
	f := &file{path: path, missing: missing}
	if format == nil {
		f.text = string(data)
		return f, nil
	}
	text := f.fold(data, key)
	if len(text) > maxParsed {
		return nil, fault.New(fault.TooLarge, "%s is over %d MiB, which only plain JSON may be. Correct it, or make it smaller.", path, maxParsed>>20)
	}
	f.text = string(text)
	if f.doc, err = splice.Parse(format, f.text); err != nil {
		return nil, unusable(path, err)
	}
	return f, nil
}

// fold takes the bulky settings out of a large file of plain JSON, but for the
// one with this key. Each leaves its hash, so that texts can still be compared.
func (f *file) fold(data []byte, key string) (text []byte) {
	if len(data) <= maxParsed || !json.Valid(data) {
		return data
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if opening, _ := decoder.ReadToken(); opening.Kind() != '{' {
		return data
	}
	copied := 0
	for decoder.PeekKind() == '"' {
		name, _ := decoder.ReadToken() // the text is valid
		kept := name.String() == key
		value, _ := decoder.ReadValue()
		if kept || len(value) < bulky {
			continue
		}
		end := int(decoder.InputOffset())
		start := end - len(value)
		mark := fmt.Sprintf(`"…%x"`, sha256.Sum256(value))
		f.folds = append(f.folds, fold{mark, data[start:end]})
		text = slices.Concat(text, data[copied:start], []byte(mark))
		copied = end
	}
	return append(text, data[copied:]...)
}

// unfold returns the bytes of a text that was made from the file's.
func (f *file) unfold(text string) []byte {
	var parts [][]byte
	for _, each := range f.folds {
		before, after, _ := strings.Cut(text, each.mark)
		parts, text = append(parts, []byte(before), each.value), after
	}
	return slices.Concat(append(parts, []byte(text))...)
}

func unusable(path string, err error) error {
	return fault.New(fault.InvalidArgument, "%s, %w. The file was not changed; correct it and try again.", path, err)
}

// entry returns Deskrig's entry, and whether its name is taken at all.
func (c Client) entry(doc *splice.Document) (map[string]any, bool) {
	value, found := doc.Get(c.servers, EntryName)
	entry, _ := value.(map[string]any)
	return entry, found
}
