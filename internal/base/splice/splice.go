// Package splice sets and removes single values in JSON (with comments and
// trailing commas) and TOML text, leaving every other byte as it was. It knows
// nothing of files or of what the values mean.
package splice

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// Format is the syntax of a document.
type Format interface {
	parse(text string) (tree, error)
}

// tree is a parsed text. Its edits return the new text.
type tree interface {
	get(path []string) (any, bool)
	set(path []string, value any) (string, error)
	// cut removes one of the places that spell a value which is there.
	cut(path []string) string
}

// SyntaxError is text that is not in its format.
type SyntaxError struct {
	Line   int
	Reason string
}

func (e *SyntaxError) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Reason) }

const utf8BOM = "\uFEFF"

// Document is a text that is known to parse. Edits return a new one.
type Document struct {
	format Format
	data   string
	bom    string
	tree   tree
}

// Parse reads a document. Text with nothing but blanks and comments is empty.
func Parse(format Format, data string) (*Document, error) {
	// Neither format allows a zero byte, and every ASCII letter has one in
	// UTF-16 and UTF-32, with or without a byte order mark.
	if at := strings.IndexByte(data, 0); at >= 0 {
		return nil, &SyntaxError{lineAt(data, at), "the text is UTF-16 or binary, not UTF-8"}
	}
	text := strings.TrimPrefix(data, utf8BOM)
	parsed, err := format.parse(text)
	if err != nil {
		return nil, err
	}
	return &Document{format: format, data: data, bom: data[:len(data)-len(text)], tree: parsed}, nil
}

func (d *Document) String() string { return d.data }

// Get returns the value at a path as maps, slices and scalars, and whether
// there is one.
func (d *Document) Get(path ...string) (any, bool) { return d.tree.get(path) }

// Set puts a string, number, bool, []string or Object at a path, making the tables
// that lead to it.
func (d *Document) Set(path []string, value any) (*Document, error) {
	text, err := d.tree.set(path, value)
	if err != nil {
		return nil, err
	}
	return Parse(d.format, d.bom+text)
}

// Remove takes out the value at a path, if there is one.
func (d *Document) Remove(path ...string) (_ *Document, err error) {
	for err == nil {
		if _, found := d.Get(path...); !found {
			return d, nil
		}
		d, err = Parse(d.format, d.bom+d.tree.cut(path))
	}
	return nil, err
}

// Object is a table that keeps the order of its members.
type Object []Member

// Member is one key of an Object.
type Member struct {
	Key   string
	Value any
}

// MarshalJSON writes the members in order.
func (o Object) MarshalJSON() ([]byte, error) {
	return []byte(layout{}.render(o, "")), nil
}

// nest wraps a value in one table for each key.
func nest(path []string, value any) any {
	for _, key := range slices.Backward(path) {
		value = Object{{key, value}}
	}
	return value
}

// literal spells a scalar or a list of strings in a way that JSON and TOML share.
func literal(value any) string {
	if list, ok := value.([]string); ok {
		items := make([]string, len(list))
		for i, item := range list {
			items[i] = literal(item)
		}
		return "[" + strings.Join(items, ", ") + "]"
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	// JSON lets DEL stand in a string; TOML does not.
	return strings.ReplaceAll(strings.TrimSuffix(out.String(), "\n"), "\x7f", `\u007f`)
}

// lineEnd returns the first line end of a text, or "\n".
func lineEnd(text string) string {
	switch at := strings.IndexAny(text, "\r\n"); {
	case at < 0:
		return "\n"
	case strings.HasPrefix(text[at:], "\r\n"):
		return "\r\n"
	default:
		return text[at : at+1]
	}
}

func lineAt(text string, offset int) int { return 1 + strings.Count(text[:offset], "\n") }

func lineStart(text string, offset int) int { return strings.LastIndexAny(text[:offset], "\r\n") + 1 }

// lineStop returns where the line at offset stops, before its line end.
func lineStop(text string, offset int) int {
	if at := strings.IndexAny(text[offset:], "\r\n"); at >= 0 {
		return offset + at
	}
	return len(text)
}

// indentAt returns the blanks that start the line at offset.
func indentAt(text string, offset int) string {
	line := text[lineStart(text, offset):offset]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

// trimLineEnd drops one line end from the end of a text.
func trimLineEnd(text string) string {
	return strings.TrimSuffix(strings.TrimSuffix(text, "\n"), "\r")
}

func isBlank(text string) bool { return strings.Trim(text, " \t\r\n") == "" }
