package remote

import (
	"reflect"
	"slices"
	"strings"

	"github.com/deskrig/deskrig/internal/tool"
)

// idNames returns the arguments that any tool declares as ids.
func idNames(tools []*tool.Tool) []string {
	var names []string
	for _, t := range tools {
		names = append(names, t.Schema.Named(tool.IsID)...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// qualifier puts a host's name before the ids in its replies, so that each id
// leads back there.
type qualifier struct {
	host    string
	idNames []string
}

func (q qualifier) id(bare string) string {
	if bare == "" {
		return ""
	}
	return q.host + ":" + bare
}

// reply qualifies a reply that has been decoded.
func (q qualifier) reply(reply *tool.Reply) {
	reply.Host = q.host
	reply.UndoID = q.id(reply.UndoID)
	q.fields(reflect.ValueOf(reply.Fields))
	if reply.Error != nil {
		q.details(reply.Error.Details)
	}
}

// fields looks at the fields of structs only. A map's keys are data, such as the
// names of variables.
func (q qualifier) fields(value reflect.Value) {
	switch value.Kind() {
	case reflect.Pointer:
		q.fields(value.Elem())
	case reflect.Slice:
		for i := range value.Len() {
			q.fields(value.Index(i))
		}
	case reflect.Struct:
		for field, member := range value.Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if member.Kind() == reflect.String && slices.Contains(q.idNames, name) {
				member.SetString(q.id(member.String()))
			} else if name != "-" && (field.IsExported() || field.Anonymous) {
				q.fields(member)
			}
		}
	}
}

// details are an error's, whose keys are all Deskrig's own.
func (q qualifier) details(details map[string]any) {
	for name, value := range details {
		if id, isText := value.(string); isText && slices.Contains(q.idNames, name) {
			details[name] = q.id(id)
		} else if nested, isObject := value.(map[string]any); isObject {
			q.details(nested)
		}
	}
}
