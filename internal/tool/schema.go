package tool

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"
)

// Schema is the part of JSON Schema that every known client accepts: each
// type is one string, arrays have items, and there is no reference or union.
type Schema struct {
	Type        string             `json:"type"`
	Description string             `json:"description,omitempty"`
	Enum        []string           `json:"enum,omitempty"`
	Minimum     *float64           `json:"minimum,omitempty"`
	Maximum     *float64           `json:"maximum,omitempty"`
	Items       *Schema            `json:"items,omitempty"`
	Properties  map[string]*Schema `json:"properties,omitempty"`
	Required    []string           `json:"required,omitempty"`
	Values      *Schema            `json:"additionalProperties,omitempty"`

	// The rest is known only in the process that declared the tool.

	// Order lists the properties as they were declared.
	Order []string `json:"-"`

	// Role and Needs are an argument's is and needs tags.
	Role  Role   `json:"-"`
	Needs string `json:"-"`

	// field locates a property in its struct.
	field []int
}

// Role tells code that knows no tool what an argument is.
type Role string

// The roles.
const (
	// IsID marks an id that carries its host, as in "build:sess_4f2a". So does
	// every field of that name in an output.
	IsID Role = "id"

	// IsSecret marks text that may be a password. It stays out of the records when
	// Effects says so, and in every call on another host.
	IsSecret Role = "secret"

	// IsCommand marks shell text, of which the audit log keeps more.
	IsCommand Role = "command"

	// IsEnvironment marks variables, which a person sees before consenting.
	IsEnvironment Role = "environment"

	// IsLimit marks the size of the body, which the hosts of a fan-out share.
	IsLimit Role = "limit"

	// IsWait marks milliseconds that the caller's longest wait may cut short.
	IsWait Role = "wait"

	// IsPosition marks where a read starts.
	IsPosition Role = "position"

	// isHosts marks a field for Go callers alone: the router takes it off.
	isHosts Role = "hosts"
)

// Named lists the arguments that have a role.
func (s *Schema) Named(role Role) []string {
	var names []string
	for _, name := range s.Order {
		if s.Properties[name].Role == role {
			names = append(names, name)
		}
	}
	return names
}

// SchemaFor returns the schema of an input.
func SchemaFor[In any]() *Schema { return schemaOf(reflect.TypeFor[In]()) }

func schemaOf(t reflect.Type) *Schema {
	switch t.Kind() {
	case reflect.Pointer:
		return schemaOf(t.Elem())
	case reflect.String:
		return &Schema{Type: "string"}
	case reflect.Bool:
		return &Schema{Type: "boolean"}
	case reflect.Int, reflect.Int64:
		return &Schema{Type: "integer"}
	case reflect.Float64:
		return &Schema{Type: "number"}
	case reflect.Slice:
		return &Schema{Type: "array", Items: schemaOf(t.Elem())}
	case reflect.Map:
		return &Schema{Type: "object", Values: schemaOf(t.Elem())}
	case reflect.Struct:
		return objectSchema(t)
	}
	panic(fmt.Sprintf("tool: an argument cannot have the type %v", t))
}

func objectSchema(t reflect.Type) *Schema {
	object := &Schema{Type: "object", Properties: map[string]*Schema{}}
	for _, field := range reflect.VisibleFields(t) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		role := Role(field.Tag.Get("is"))
		if !field.IsExported() || name == "" || name == "-" || role == isHosts {
			continue
		}
		property := schemaOf(field.Type)
		property.field = field.Index
		property.Role = role
		property.Needs = field.Tag.Get("needs")
		property.Description = field.Tag.Get("desc")
		property.Minimum = bound(field.Tag.Get("min"))
		property.Maximum = bound(field.Tag.Get("max"))
		if enum := field.Tag.Get("enum"); enum != "" {
			property.Enum = strings.Split(enum, ",")
		}
		if field.Tag.Get("required") == "true" {
			object.Required = append(object.Required, name)
		}
		object.Properties[name] = property
		object.Order = append(object.Order, name)
	}
	return object
}

func bound(tag string) *float64 {
	if tag == "" {
		return nil
	}
	value, err := strconv.ParseFloat(tag, 64)
	if err != nil {
		panic(fmt.Sprintf("tool: the bound %q is not a number", tag))
	}
	return &value
}

// TypeName describes the type to a person.
func (s *Schema) TypeName() string {
	switch {
	case len(s.Enum) > 0:
		return strings.Join(s.Enum, " or ")
	case s.Items != nil:
		return "list of " + s.Items.Type + "s"
	case s.Values != nil:
		return "map of " + s.Values.Type + "s"
	}
	return s.Type
}

// argsOf is the inverse of Bind. It also keeps the fields that are for the router.
func argsOf(input reflect.Value) Args {
	args := Args{}
	for _, field := range reflect.VisibleFields(input.Type()) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		value := input.FieldByIndex(field.Index)
		if name != "" && name != "-" && (!value.IsZero() || field.Tag.Get("required") == "true") {
			args[name] = value.Interface()
		}
	}
	return args
}
