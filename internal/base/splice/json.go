package splice

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// maxDepth keeps the recursive parser's stack small.
const maxDepth = 1000

// JSON is JSON with comments and trailing commas. Of two members with one
// name the last counts, as it does in JavaScript.
type JSON struct{}

type jsonTree struct {
	text string
	// root is an object, or nil if the text has no value at all.
	root *hujson.Value
}

func (JSON) parse(text string) (tree, error) {
	// The parser ends a comment only at "\n", not at "\r" or the end of text.
	data := []byte(text + "\n")
	for i := range len(text) {
		if data[i] == '\r' && (i+1 == len(text) || data[i+1] != '\n') {
			data[i] = '\n'
		}
	}
	if hujson.Extra(data).IsValid() {
		return jsonTree{text: text}, nil
	}
	if at := tooDeep(data); at >= 0 {
		return nil, &SyntaxError{lineAt(text, at), fmt.Sprintf("values are nested more than %d deep", maxDepth)}
	}
	root, err := hujson.Parse(data)
	if err != nil {
		// The parser gives the position only in its message.
		broken := &SyntaxError{}
		_, _ = fmt.Sscanf(err.Error(), "hujson: line %d", &broken.Line)
		broken.Line = min(broken.Line, 1+bytes.Count(bytes.TrimRight(data, " \t\r\n"), []byte("\n")))
		broken.Reason = fmt.Sprintf("%.100s", strings.Join(strings.Fields(strings.SplitN(err.Error(), ": ", 3)[2]), " "))
		return nil, broken
	}
	if root.Value.Kind() != '{' {
		return nil, &SyntaxError{lineAt(text, root.StartOffset), "the text is not a JSON object"}
	}
	return jsonTree{text, &root}, nil
}

// tooDeep returns the offset at which brackets pass maxDepth, or -1.
func tooDeep(data []byte) int {
	depth, quoted := 0, false
	for i := 0; i < len(data); i++ {
		switch c := data[i]; {
		case c == '\n':
			quoted = false // a lone quote in a comment
		case c == '"':
			quoted = !quoted
		case quoted && c == '\\':
			i++
		case !quoted && (c == ']' || c == '}'):
			depth = max(depth-1, 0)
		case !quoted && (c == '[' || c == '{'):
			if depth++; depth > maxDepth {
				return i
			}
		}
	}
	return -1
}

// get decodes only what is asked for: a client's file may be many megabytes.
func (t jsonTree) get(path []string) (any, bool) {
	if t.root == nil {
		return nil, false
	}
	found, rest := follow(t.root, path)
	if len(rest) > 0 {
		return nil, false
	}
	plain := found.Clone()
	plain.Standardize()
	decoder := json.NewDecoder(bytes.NewReader(plain.Pack()))
	decoder.UseNumber()
	var value any
	err := decoder.Decode(&value)
	return value, err == nil
}

// member returns the index of the member that counts for a name, or -1.
func member(object *hujson.Object, name string) int {
	for i := range slices.Backward(object.Members) {
		if object.Members[i].Name.Value.(hujson.Literal).String() == name {
			return i
		}
	}
	return -1
}

// follow walks a path as far as it goes, and returns the keys that are left.
func follow(value *hujson.Value, path []string) (*hujson.Value, []string) {
	for len(path) > 0 {
		object, ok := value.Value.(*hujson.Object)
		if !ok {
			break
		}
		i := member(object, path[0])
		if i < 0 {
			break
		}
		value, path = &object.Members[i].Value, path[1:]
	}
	return value, path
}

func (t jsonTree) set(path []string, value any) (string, error) {
	text, root := t.text, t.root
	style := t.layout()
	if root == nil {
		if text != trimLineEnd(text) || text == "" {
			return text + style.render(nest(path, value), "") + style.eol, nil
		}
		return text + style.eol + style.render(nest(path, value), ""), nil
	}
	found, rest := follow(root, path)
	switch kind := found.Value.Kind(); {
	case len(rest) == 0 || kind == 'n':
		return text[:found.StartOffset] + style.render(nest(rest, value), indentAt(text, found.StartOffset)) + text[found.EndOffset:], nil
	case kind != '{':
		return "", &SyntaxError{lineAt(text, found.StartOffset), fmt.Sprintf("%q must be an object", path[len(path)-len(rest)-1])}
	}
	return insertMember(text, found, Member{rest[0], nest(rest[1:], value)}, style), nil
}

// layout returns how the text is laid out, as far as its top level tells.
func (t jsonTree) layout() layout {
	style := layout{eol: lineEnd(t.text), unit: "  "}
	if t.root == nil {
		return style
	}
	if members := t.root.Value.(*hujson.Object).Members; len(members) > 0 {
		if !strings.ContainsAny(t.text[t.root.StartOffset:t.root.EndOffset], "\r\n") {
			return layout{}
		}
		style.unit = cmp.Or(indentAt(t.text, members[0].Name.StartOffset), style.unit)
	}
	return style
}

// insertMember adds a member at the start of an object. There it needs no
// comma on anybody else's line.
func insertMember(text string, into *hujson.Value, added Member, style layout) string {
	members := into.Value.(*hujson.Object).Members
	at := into.StartOffset + 1
	outer := indentAt(text, into.StartOffset)
	indent, after := outer+style.unit, ","
	restOfLine := strings.TrimLeft(text[at:lineStop(text, at)], " \t")
	switch ownLines := restOfLine == "" || strings.HasPrefix(restOfLine, "//"); {
	case ownLines && len(members) > 0:
		at, indent = lineStop(text, at), indentAt(text, members[0].Name.StartOffset)
	case ownLines:
		at, after = lineStop(text, at), ""
	case len(members) > 0:
		style = layout{}
	default:
		after = style.newline(outer)
	}
	return text[:at] + style.newline(indent) + style.member(added, indent) + after + text[at:]
}

func (t jsonTree) cut(path []string) string {
	parent, _ := follow(t.root, path[:len(path)-1])
	object := parent.Value.(*hujson.Object)
	i := member(object, path[len(path)-1])
	var previous *hujson.Value
	if i > 0 {
		previous = &object.Members[i-1].Value
	}
	return cutValue(t.text, object.Members[i].Name.StartOffset, &object.Members[i].Value, previous)
}

// commaAfter returns where the comma or the closing bracket after a value stands.
func commaAfter(value *hujson.Value) int { return value.EndOffset + len(value.AfterExtra) }

// cutValue removes the text from start to the end of a value, one comma, and the
// line break that led to it. Comments around it stay.
func cutValue(text string, start int, value, previous *hujson.Value) string {
	before, after := text[:start], text[value.EndOffset:]
	if at := commaAfter(value); text[at] == ',' {
		after = text[value.EndOffset:at] + text[at+1:]
	} else if previous != nil {
		before = text[:commaAfter(previous)] + text[commaAfter(previous)+1:start]
	}
	if isBlank(after[:lineStop(after, 0)]) && isBlank(before[lineStart(before, len(before)):]) {
		before = trimLineEnd(strings.TrimRight(before, " \t"))
	}
	return before + after
}

// layout is how a document breaks and indents its lines. The zero value
// keeps everything on one line.
type layout struct{ eol, unit string }

func (l layout) newline(indent string) string {
	if l.eol == "" {
		return ""
	}
	return l.eol + indent
}

func (l layout) member(m Member, indent string) string {
	return literal(m.Key) + ": " + l.render(m.Value, indent)
}

func (l layout) render(value any, indent string) string {
	object, ok := value.(Object)
	if !ok {
		return literal(value)
	}
	members := make([]string, len(object))
	for i, m := range object {
		members[i] = l.newline(indent+l.unit) + l.member(m, indent+l.unit)
	}
	return "{" + strings.Join(members, ",") + l.newline(indent) + "}"
}
