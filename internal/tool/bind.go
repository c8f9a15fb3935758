package tool

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/deskrig/deskrig/internal/base/fault"
)

// maxExact is the largest whole number that every JSON client holds exactly.
const maxExact = 1 << 53

// Bind fills the struct that input points to, or names the argument that is
// wrong. It returns the arguments as they were read: each in the schema's type,
// and without those that count as left out.
func (s *Schema) Bind(args Args, input any) (Args, error) {
	return s.bindStruct(args, reflect.ValueOf(input).Elem(), "")
}

func (s *Schema) bind(value any, into reflect.Value, name string) (any, error) {
	if into.Kind() == reflect.Pointer {
		into.Set(reflect.New(into.Type().Elem()))
		into = into.Elem()
	}
	switch typed := value.(type) {
	case map[string]any:
		if s.Values != nil {
			return s.bindMap(typed, into, name)
		}
		if s.Type == "object" {
			return s.bindStruct(typed, into, name+".")
		}
	case []any:
		if s.Type == "array" {
			return s.bindArray(typed, into, name)
		}
	case float64:
		if s.Type == "number" || (s.Type == "integer" && typed == math.Trunc(typed)) {
			return typed, s.bindNumber(typed, into, name)
		}
	case bool:
		if s.Type == "boolean" {
			into.SetBool(typed)
			return typed, nil
		}
	case string:
		if s.Type == "string" {
			return typed, s.bindString(typed, into, name)
		}
	}
	// The value is not quoted, since it may be a secret in the wrong place.
	return nil, fault.New(fault.InvalidArgument, "Argument %.80q must be %s, not %s.", name, s.withArticle(), describe(value))
}

// unwrap decodes a value that came as its JSON text, as "2" for 2. Some clients
// send every argument as a string.
func (s *Schema) unwrap(value any) any {
	text, isText := value.(string)
	if !isText || s.Type == "string" {
		return value
	}
	decoded, err := parseValue([]byte(text))
	if err != nil {
		return value
	}
	return decoded
}

// leftOut reports whether a value only fills the place of an optional argument:
// models send null, and "" or 0 even where those have no meaning.
func (s *Schema) leftOut(value any) bool {
	switch value {
	case nil:
		return true
	case "":
		return s.Type != "string" || len(s.Enum) > 0
	case 0.0:
		return s.Minimum != nil && *s.Minimum > 0
	}
	return false
}

func (s *Schema) bindStruct(members map[string]any, into reflect.Value, prefix string) (map[string]any, error) {
	for key := range members {
		if s.Properties[key] == nil {
			return nil, fault.New(fault.InvalidArgument, "There is no argument %.80q. %s", prefix+key, s.suggest(key))
		}
	}
	read := make(map[string]any, len(members))
	for _, key := range s.Order {
		property := s.Properties[key]
		value := property.unwrap(members[key])
		required := slices.Contains(s.Required, key)
		if value == nil && required {
			return nil, fault.New(fault.InvalidArgument, "Argument %q is required. Give it as %s.", prefix+key, property.withArticle())
		}
		if !required && property.leftOut(value) {
			continue
		}
		bound, err := property.bind(value, into.FieldByIndex(property.field), prefix+key)
		if err != nil {
			return nil, err
		}
		read[key] = bound
	}
	return read, nil
}

func (s *Schema) bindMap(members map[string]any, into reflect.Value, name string) (any, error) {
	into.Set(reflect.MakeMapWithSize(into.Type(), len(members)))
	read := make(map[string]any, len(members))
	for key, member := range members {
		element := reflect.New(into.Type().Elem()).Elem()
		bound, err := s.Values.bind(s.Values.unwrap(member), element, name+"."+key)
		if err != nil {
			return nil, err
		}
		into.SetMapIndex(reflect.ValueOf(key), element)
		read[key] = bound
	}
	return read, nil
}

func (s *Schema) bindArray(items []any, into reflect.Value, name string) (any, error) {
	into.Set(reflect.MakeSlice(into.Type(), len(items), len(items)))
	read := make([]any, len(items))
	for i, item := range items {
		bound, err := s.Items.bind(s.Items.unwrap(item), into.Index(i), fmt.Sprintf("%s[%d]", name, i))
		if err != nil {
			return nil, err
		}
		read[i] = bound
	}
	return read, nil
}

func (s *Schema) bindNumber(value float64, into reflect.Value, name string) error {
	low, high := float64(-maxExact), float64(maxExact)
	if s.Minimum != nil {
		low = *s.Minimum
	}
	if s.Maximum != nil {
		high = *s.Maximum
	}
	switch {
	case value < low:
		return fault.New(fault.InvalidArgument, "Argument %q is %.60s. Give at least %s.", name, spell(value), spell(low))
	case value > high:
		return fault.New(fault.InvalidArgument, "Argument %q is %.60s. Give at most %s.", name, spell(value), spell(high))
	case s.Type == "integer":
		into.SetInt(int64(value))
	default:
		into.SetFloat(value)
	}
	return nil
}

func (s *Schema) bindString(value string, into reflect.Value, name string) error {
	if len(s.Enum) > 0 && !slices.Contains(s.Enum, value) {
		return fault.New(fault.InvalidArgument, "Argument %q cannot be %.60q. Use one of: %s.", name, value, strings.Join(s.Enum, ", "))
	}
	into.SetString(value)
	return nil
}

func spell(number float64) string { return strconv.FormatFloat(number, 'f', -1, 64) }

func describe(value any) string {
	switch value.(type) {
	case string:
		return "a string"
	case map[string]any:
		return "an object"
	case []any:
		return "an array"
	case bool:
		return "a boolean"
	case nil:
		return "null"
	}
	return "that number"
}

func (s *Schema) withArticle() string {
	if strings.ContainsRune("aio", rune(s.Type[0])) {
		return "an " + s.Type
	}
	return "a " + s.Type
}
