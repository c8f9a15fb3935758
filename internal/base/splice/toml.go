package splice

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// TOML is TOML, in which a table may be written as a [header], as dotted keys
// or inline. An edit keeps whichever the document uses.
type TOML struct{}

type tomlTree struct {
	text string
	root map[string]any
}

func (TOML) parse(text string) (tree, error) {
	var root map[string]any
	err := toml.Unmarshal([]byte(text), &root)
	if broken, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := broken.Position()
		return nil, &SyntaxError{line, strings.TrimPrefix(broken.Error(), "toml: ")}
	}
	return tomlTree{text, root}, err
}

func (t tomlTree) get(path []string) (value any, found bool) {
	value, found = t.root, true
	for _, key := range path {
		table, _ := value.(map[string]any)
		value, found = table[key]
	}
	return value, found
}

// statement is a table header, or a key with its value.
type statement struct {
	path       []string
	start, end int
	header     bool

	// For a key: how much of path its table gives, where its value starts,
	// and whether it stands inside an inline table.
	base   int
	value  int
	inline bool

	// For a key whose value is a list of strings.
	isList bool
	items  []item
}

// statements lists those of a valid text in order, inline tables' keys too.
func statements(text string) []statement {
	var all []statement
	var add func(node *unstable.Node, table []string, inline bool)
	add = func(node *unstable.Node, table []string, inline bool) {
		s := statement{path: slices.Clone(table), base: len(table), inline: inline, header: node.Kind != unstable.KeyValue}
		keyEnd := 0
		for part := node.Key(); part.Next(); {
			raw := part.Node().Raw
			if keyEnd == 0 {
				s.start = int(raw.Offset)
			}
			keyEnd = int(raw.Offset + raw.Length)
			s.path = append(s.path, string(part.Node().Data))
		}
		if s.header {
			s.start, s.end = lineStart(text, s.start), lineStop(text, keyEnd)
			all = append(all, s)
			return
		}
		s.end = int(node.Raw.Offset + node.Raw.Length)
		s.value = len(text) - len(strings.TrimLeft(text[keyEnd:], " \t="))
		s.items, s.isList = itemsOf(node.Value())
		all = append(all, s)
		if node.Value().Kind == unstable.InlineTable {
			for child := node.Value().Children(); child.Next(); {
				add(child.Node(), s.path, true)
			}
		}
	}
	var parser unstable.Parser
	parser.Reset([]byte(text))
	var table []string
	for parser.NextExpression() {
		if node := parser.Expression(); node.Kind == unstable.KeyValue {
			add(node, table, false)
		} else {
			add(node, nil, false)
			table = all[len(all)-1].path
		}
	}
	return all
}

func hasPrefix(path, prefix []string) bool {
	return len(path) >= len(prefix) && slices.Equal(path[:len(prefix)], prefix)
}

func (t tomlTree) set(path []string, value any) (string, error) {
	text, parent := t.text, path[:len(path)-1]
	var enclosing, last *statement
	for _, s := range statements(text) {
		switch {
		case !s.header && slices.Equal(s.path, path):
			if list, ok := value.([]string); ok && s.isList {
				return text[:s.value] + editList(text, s, list) + text[s.end:], nil
			}
			return text[:s.value] + InlineTOML(value) + text[s.end:], nil
		case hasPrefix(s.path, path):
			// A table that is spread over statements goes before the value comes.
			rest, err := TOML{}.parse(t.cut(path))
			if err != nil {
				return "", err
			}
			return rest.set(path, value)
		case !s.header && hasPrefix(path, s.path):
			enclosing = &s
		case s.header && slices.Equal(s.path, parent),
			!s.header && !s.inline && s.base <= len(parent) && hasPrefix(s.path, parent):
			last = &s
		}
	}
	eol := lineEnd(text)
	if enclosing != nil {
		if text[enclosing.value] != '{' {
			return "", &SyntaxError{lineAt(text, enclosing.start), fmt.Sprintf("%q must be a table", strings.Join(enclosing.path, "."))}
		}
		at, added := enclosing.value+1, " "+assignment(path[len(enclosing.path):], value)
		if !isBlank(withoutComments(text[at : enclosing.end-1])) {
			added += ","
		}
		return text[:at] + added + text[at:], nil
	}
	object, isTable := value.(Object)
	if last != nil && (!isTable || len(path) > 2) {
		base := last.base
		if last.header {
			base = len(last.path)
		}
		at := lineStop(text, last.end)
		return text[:at] + eol + indentAt(text, last.start) + assignment(path[base:], value) + text[at:], nil
	}
	if !isTable {
		path, object = parent, Object{{path[len(parent)], value}}
	}
	table := "[" + dotted(path) + "]"
	for _, m := range object {
		table += eol + assignment([]string{m.Key}, m.Value)
	}
	switch {
	case text == "":
		return table + eol, nil
	case strings.HasSuffix(text, "\n"):
		return text + eol + table + eol, nil
	}
	return text + eol + eol + table, nil
}

// withoutComments is exact only for text without strings: blanks and commas.
func withoutComments(text string) string {
	var out []byte
	for line := range strings.Lines(text) {
		code, _, _ := strings.Cut(line, "#")
		out = append(out, code+strings.Repeat(" ", len(line)-len(code))...)
	}
	return string(out)
}

// cut removes a key, or a header with the keys under it.
func (t tomlTree) cut(path []string) string {
	text, all := t.text, statements(t.text)
	i := slices.IndexFunc(all, func(s statement) bool { return hasPrefix(s.path, path) })
	if all[i].inline {
		return removeInline(text, all, i)
	}
	end := all[i].end
	for _, s := range all[i+1:] {
		if !all[i].header || s.header {
			break
		}
		end = max(end, s.end)
	}
	before, after := text[:lineStart(text, all[i].start)], text[lineStop(text, end):]
	if shorter := trimLineEnd(before); all[i].header && (shorter == "" || strings.HasSuffix(shorter, "\n")) {
		before = shorter // the blank line that set the table apart
	}
	if after == "" {
		before = trimLineEnd(before)
	}
	return before + strings.TrimPrefix(strings.TrimPrefix(after, "\r"), "\n")
}

// removeInline cuts a key from an inline table, with one comma.
func removeInline(text string, all []statement, i int) string {
	before, after := text[:all[i].start], text[all[i].end:]
	gap := withoutComments(after)
	if at := len(gap) - len(strings.TrimLeft(gap, " \t\r\n")); after[at] == ',' {
		return strings.TrimRight(before, " ") + after[:at] + after[at+1:]
	}
	for _, previous := range slices.Backward(all[:i]) {
		if previous.base < all[i].base {
			break
		}
		if previous.base == all[i].base {
			at := previous.end + strings.IndexByte(withoutComments(before[previous.end:]), ',')
			before = before[:at] + before[at+1:]
			break
		}
	}
	return strings.TrimRight(before, " ") + after
}

// InlineTOML spells a value on one line.
func InlineTOML(value any) string {
	object, ok := value.(Object)
	if !ok {
		return literal(value)
	}
	members := make([]string, len(object))
	for i, m := range object {
		members[i] = assignment([]string{m.Key}, m.Value)
	}
	return "{ " + strings.Join(members, ", ") + " }"
}

func assignment(path []string, value any) string { return dotted(path) + " = " + InlineTOML(value) }

func dotted(path []string) string {
	const bare = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-"
	keys := slices.Clone(path)
	for i, key := range keys {
		if key == "" || strings.Trim(key, bare) != "" {
			keys[i] = literal(key)
		}
	}
	return strings.Join(keys, ".")
}
