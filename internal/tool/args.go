package tool

import (
	"bytes"
	"errors"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/deskrig/deskrig/internal/base/fault"
)

// These bound a call's arguments, far above what any call needs. Without them,
// a request of tiny values would take many times its own size in memory.
const (
	MaxMembers = 100_000 // in one array or object
	maxValues  = 500_000 // in all
)

// Args is a call's arguments, decoded once. A value is a string, a float64, a
// bool, nil, a []any or a map[string]any.
type Args map[string]any

// Lenient makes the JSON library read what clients really send: half a surrogate
// pair or a byte that is not UTF-8 becomes U+FFFD, and of two members with one
// name the last counts.
func Lenient() json.Options { return lenient }

var lenient = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

var errTooMany = errors.New("too many members")

// ParseArgs decodes a request's arguments. No text, or null, means none.
func ParseArgs(text []byte) (Args, error) {
	if len(bytes.TrimSpace(text)) == 0 {
		return Args{}, nil
	}
	value, err := parseValue(text)
	object, isObject := value.(map[string]any)
	switch {
	case errors.Is(err, errTooMany):
		return nil, fault.New(fault.TooLarge,
			"The arguments have more than %d members in one list, or %d in all. Send fewer at once.", MaxMembers, maxValues)
	case err == nil && value == nil:
		return Args{}, nil
	case err != nil || !isObject:
		return nil, fault.New(fault.InvalidArgument, `The arguments must be one JSON object, such as {"name":"value"}.`)
	}
	return object, nil
}

// JSON encodes the arguments, with their names in order.
func (a Args) JSON() []byte {
	text, _ := json.Marshal(a, json.Deterministic(true), Lenient()) // none of its types can fail
	return text
}

func parseValue(text []byte) (any, error) {
	p := parser{decoder: jsontext.NewDecoder(bytes.NewBuffer(text), Lenient()), room: maxValues}
	value, err := p.value()
	if err != nil {
		return nil, err
	}
	if _, err := p.decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return nil, errors.New("more follows the value")
	}
	return value, nil
}

// parser builds values from the library's tokens, and counts them as it goes.
type parser struct {
	decoder *jsontext.Decoder
	room    int
}

func (p *parser) value() (any, error) {
	p.room--
	if p.room < 0 {
		return nil, errTooMany
	}
	switch p.decoder.PeekKind() {
	case '{':
		return p.object()
	case '[':
		return p.array()
	case '"':
		return p.text()
	}
	var scalar any
	err := json.UnmarshalDecode(p.decoder, &scalar)
	return scalar, err
}

func (p *parser) text() (string, error) {
	token, err := p.decoder.ReadToken()
	if err != nil {
		return "", err
	}
	return token.String(), nil
}

func (p *parser) object() (any, error) {
	object := map[string]any{}
	err := p.members('}', func() error {
		name, err := p.text()
		if err != nil {
			return err
		}
		object[name], err = p.value()
		return err
	})
	return object, err
}

func (p *parser) array() (any, error) {
	array := []any{}
	err := p.members(']', func() error {
		item, err := p.value()
		array = append(array, item)
		return err
	})
	return array, err
}

// members calls read for each member between a pair of brackets.
func (p *parser) members(closing jsontext.Kind, read func() error) error {
	if _, err := p.decoder.ReadToken(); err != nil {
		return err
	}
	for count := 0; p.decoder.PeekKind() != closing; count++ {
		if count == MaxMembers {
			return errTooMany
		}
		if err := read(); err != nil {
			return err
		}
	}
	_, err := p.decoder.ReadToken()
	return err
}
