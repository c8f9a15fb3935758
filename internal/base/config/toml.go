package config

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/deskrig/deskrig/internal/base/fault"
)

// Document is a decoded TOML file that can still name the line of a key.
type Document struct {
	name string
	text []byte
}

// DecodeTOML fills into from a file's bytes, which may start with a UTF-8 or
// UTF-16 byte order mark. Every error names the file and line, and an unknown
// key's error names the nearest known one.
func DecodeTOML(name string, data []byte, into any) (*Document, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, fault.New(fault.InvalidArgument, "%s: %w. Save it as UTF-8.", name, err)
	}
	doc := &Document{name: name, text: text}
	err = toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(into)
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := unknown.Errors[0].Position()
		return nil, doc.errorAt(line, unknownKey(reflect.TypeOf(into), unknown.Errors[0].Key()))
	}
	if broken, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := broken.Position()
		return nil, doc.errorAt(line, explain(strings.TrimPrefix(broken.Error(), "toml: ")))
	}
	if err != nil {
		return nil, fault.New(fault.InvalidArgument, "%s: %w. Correct the file.", name, err)
	}
	return doc, nil
}

// Errorf returns an error about the value of a key, naming its line.
func (d *Document) Errorf(key []string, format string, args ...any) *fault.Error {
	return d.errorAt(d.Line(key...), fmt.Sprintf(format, args...))
}

func (d *Document) errorAt(line int, message string) *fault.Error {
	return fault.New(fault.InvalidArgument, "%s, line %d: %s", d.name, line, message)
}

// Line returns the line that sets a key, or else the nearest table around it.
func (d *Document) Line(key ...string) int {
	var parser unstable.Parser
	parser.Reset(d.text)
	var table []string
	line, longest := 1, 0
	for parser.NextExpression() {
		node := parser.Expression()
		var path []string
		if node.Kind == unstable.KeyValue {
			path = slices.Clone(table)
		}
		var last *unstable.Node
		for part := node.Key(); part.Next(); {
			last = part.Node()
			path = append(path, string(last.Data))
		}
		if node.Kind != unstable.KeyValue {
			table = path
		}
		if len(path) > longest && len(path) <= len(key) && slices.EqualFunc(path, key[:len(path)], strings.EqualFold) {
			line, longest = parser.Shape(last.Raw).Start.Line, len(path)
		}
	}
	return line
}

// explain rewords the decoder's complaint about a type, which names Go's types.
func explain(complaint string) string {
	given, target, mismatch := strings.Cut(strings.TrimPrefix(complaint, "cannot decode TOML "), " into ")
	_, goType, _ := strings.Cut(target, " of type ")
	wanted := map[string]string{
		"int": "a whole number, without quotes", "float64": "a number, without quotes", "bool": "true or false, without quotes",
		"string": "a string in quotes", "[]string": `a list of strings, such as ["a", "b"]`,
	}[strings.TrimPrefix(goType, "*")]
	if !mismatch || wanted == "" {
		return complaint + ". Correct that line; the file is TOML, in UTF-8."
	}
	return "this " + given + " must be " + wanted + "."
}

// unknownKey follows key through t to the first part that t lacks.
func unknownKey(t reflect.Type, key []string) string {
	for i, part := range key {
		for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
			t = t.Elem()
		}
		if t.Kind() == reflect.Map {
			t = t.Elem()
			continue
		}
		if t.Kind() != reflect.Struct {
			break
		}
		var known []string
		var next reflect.Type
		for _, field := range reflect.VisibleFields(t) {
			if name, _, _ := strings.Cut(field.Tag.Get("toml"), ","); name != "" && name != "-" {
				known = append(known, name)
				if strings.EqualFold(name, part) {
					next = field.Type
				}
			}
		}
		if next == nil {
			return fmt.Sprintf("there is no key %q. %s", strings.Join(key[:i+1], "."), fault.Suggest(part, known))
		}
		t = next
	}
	return fmt.Sprintf("there is no key %q. Remove it.", strings.Join(key, "."))
}
