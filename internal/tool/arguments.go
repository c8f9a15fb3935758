package tool

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/rawjson"
)

// maxExact is the largest whole number that every JSON client holds exactly.
const maxExact = 1 << 53

// decodeArguments fills a tool's input from valid JSON, naming the argument
// that is wrong. It goes no deeper than the schema.
func decodeArguments(schema *Schema, args []byte, input reflect.Value) error {
	args = bytes.TrimSpace(args)
	if len(args) == 0 || isNull(args) {
		args = []byte("{}")
	}
	return decode(schema, args, input, "")
}

func decode(s *Schema, raw []byte, into reflect.Value, name string) error {
	if into.Kind() == reflect.Pointer {
		into.Set(reflect.New(into.Type().Elem()))
		into = into.Elem()
	}
	switch s.Type {
	case "object":
		return decodeObject(s, raw, into, name)
	case "array":
		return decodeArray(s, raw, into, name)
	case "integer", "number":
		return decodeNumber(s, raw, into, name)
	case "boolean":
		if string(raw) != "true" && string(raw) != "false" {
			return wrongType(s, raw, name)
		}
		into.SetBool(raw[0] == 't')
		return nil
	}
	text, ok := rawjson.Unquote(raw)
	if !ok {
		return wrongType(s, raw, name)
	}
	into.SetString(text)
	if len(s.Enum) > 0 && !slices.Contains(s.Enum, into.String()) {
		return fault.New(fault.InvalidArgument, "Argument %q cannot be %s. Use one of: %s.", name, excerpt(raw), strings.Join(s.Enum, ", "))
	}
	return nil
}

func decodeObject(s *Schema, raw []byte, into reflect.Value, name string) error {
	members, err := rawjson.Members(raw)
	if err != nil {
		return unsplit(s, raw, name, err)
	}
	prefix := ""
	if name != "" {
		prefix = name + "."
	}
	if s.Values != nil {
		into.Set(reflect.MakeMapWithSize(into.Type(), len(members)))
		for key, member := range members {
			value := reflect.New(into.Type().Elem()).Elem()
			if err := decode(s.Values, member, value, prefix+key); err != nil {
				return err
			}
			into.SetMapIndex(reflect.ValueOf(key), value)
		}
		return nil
	}
	for key := range members {
		if s.Properties[key] == nil {
			return fault.New(fault.InvalidArgument, "There is no argument %.80q. %s", prefix+key, fault.Suggest(key, s.Order))
		}
	}
	for _, key := range s.Order {
		property, member := s.Properties[key], members[key]
		// Models often send null for an argument that they mean to leave out.
		if member != nil && !isNull(member) {
			if err := decode(property, member, into.FieldByIndex(property.field), prefix+key); err != nil {
				return err
			}
		} else if slices.Contains(s.Required, key) {
			return fault.New(fault.InvalidArgument, "Argument %q is required. Give it as %s.", prefix+key, typeName(property))
		}
	}
	return nil
}

func decodeArray(s *Schema, raw []byte, into reflect.Value, name string) error {
	if raw[0] != '[' {
		return wrongType(s, raw, name)
	}
	items, err := rawjson.Split(raw)
	if err != nil {
		return unsplit(s, raw, name, err)
	}
	into.Set(reflect.MakeSlice(into.Type(), len(items), len(items)))
	for i, item := range items {
		if err := decode(s.Items, item, into.Index(i), fmt.Sprintf("%s[%d]", name, i)); err != nil {
			return err
		}
	}
	return nil
}

func decodeNumber(s *Schema, raw []byte, into reflect.Value, name string) error {
	// JSON Schema counts 5.0 and 1e3 as integers, and Python clients send them.
	value, err := strconv.ParseFloat(string(raw), 64)
	if err != nil || (s.Type == "integer" && value != math.Trunc(value)) {
		return wrongType(s, raw, name)
	}
	low, high := float64(-maxExact), float64(maxExact)
	if s.Minimum != nil {
		low = *s.Minimum
	}
	if s.Maximum != nil {
		high = *s.Maximum
	}
	switch {
	case value < low:
		return fault.New(fault.InvalidArgument, "Argument %q is %s. Give at least %s.", name, excerpt(raw), strconv.FormatFloat(low, 'f', -1, 64))
	case value > high:
		return fault.New(fault.InvalidArgument, "Argument %q is %s. Give at most %s.", name, excerpt(raw), strconv.FormatFloat(high, 'f', -1, 64))
	case s.Type == "integer":
		into.SetInt(int64(value))
	default:
		into.SetFloat(value)
	}
	return nil
}

func unsplit(s *Schema, raw []byte, name string, err error) error {
	if errors.Is(err, rawjson.ErrInvalid) {
		return wrongType(s, raw, name)
	}
	return fault.New(fault.TooLarge, "Argument %.80q has more than %d members. Send fewer at once.", name, rawjson.MaxMembers)
}

func isNull(raw []byte) bool { return string(raw) == "null" }

// wrongType does not quote the value, which may be a secret in the wrong place.
func wrongType(s *Schema, raw []byte, name string) error {
	if name == "" {
		return fault.New(fault.InvalidArgument, "The arguments must be one JSON object, such as {\"name\":\"value\"}.")
	}
	got := map[byte]string{'"': "a string", '{': "an object", '[': "an array", 't': "a boolean", 'f': "a boolean", 'n': "null"}[raw[0]]
	if got == "" {
		got = "that number"
	}
	return fault.New(fault.InvalidArgument, "Argument %.80q must be %s, not %s.", name, typeName(s), got)
}

func typeName(s *Schema) string {
	if strings.ContainsRune("aio", rune(s.Type[0])) {
		return "an " + s.Type
	}
	return "a " + s.Type
}

func excerpt(raw []byte) string { return fmt.Sprintf("%.60s", raw) }
