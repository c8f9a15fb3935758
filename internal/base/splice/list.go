package splice

import (
	"errors"
	"fmt"
	"strings"

	"github.com/tailscale/hujson"
)

// Append adds an item, on a line of its own, to the JSON list at a path. It makes
// the list if there is none.
func (d *Document) Append(path []string, item any) (*Document, error) {
	if current, _ := d.Get(path...); current == nil {
		return d.Set(path, []any{item})
	}
	return d.editList(path, func(t jsonTree, list *hujson.Value, items []hujson.Value) string {
		text, closing := t.text, list.EndOffset-1
		if len(items) == 0 {
			return text[:list.StartOffset+1] + literal(item) + text[list.StartOffset+1:]
		}
		last := &items[len(items)-1]
		added := literal(item)
		// The item goes after the comments that follow the last one, unless the bracket is on their line.
		at := last.EndOffset
		hasComma := text[commaAfter(last)] == ','
		if hasComma {
			at = commaAfter(last) + 1
			added += ","
		}
		if start := lineStart(text, closing); start > at && isBlank(text[start:closing]) {
			at = len(trimLineEnd(text[:start]))
			added = lineEnd(text) + indentAt(text, last.StartOffset) + added
		}
		if hasComma {
			return text[:at] + added + text[at:]
		}
		return text[:last.EndOffset] + "," + text[last.EndOffset:at] + added + text[at:]
	})
}

// SetItem replaces an item that a JSON list has.
func (d *Document) SetItem(path []string, index int, item any) (*Document, error) {
	return d.editList(path, func(t jsonTree, _ *hujson.Value, items []hujson.Value) string {
		return t.text[:items[index].StartOffset] + literal(item) + t.text[items[index].EndOffset:]
	})
}

// RemoveItem takes out an item that a JSON list has.
func (d *Document) RemoveItem(path []string, index int) (*Document, error) {
	return d.editList(path, func(t jsonTree, _ *hujson.Value, items []hujson.Value) string {
		var previous *hujson.Value
		if index > 0 {
			previous = &items[index-1]
		}
		return cutValue(t.text, items[index].StartOffset, &items[index], previous)
	})
}

func (d *Document) editList(path []string, edit func(t jsonTree, list *hujson.Value, items []hujson.Value) string) (*Document, error) {
	t, isJSON := d.tree.(jsonTree)
	if !isJSON || t.root == nil {
		return nil, errors.New("only a list in a JSON object can be edited")
	}
	found, rest := follow(t.root, path)
	list, isList := found.Value.(*hujson.Array)
	if len(rest) > 0 || !isList {
		return nil, &SyntaxError{lineAt(t.text, found.StartOffset), fmt.Sprintf("%q must be a list", strings.Join(path, "."))}
	}
	return Parse(d.format, d.bom+edit(t, found, list.Elements))
}
