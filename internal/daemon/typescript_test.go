package daemon

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/deskrig/deskrig/internal/tool"
)

func TestThePagesTypesMatchTheDeclarations(t *testing.T) {
	types := typeScript{}
	var tools []string
	for _, declared := range standalone(t).core.pipeline.Tools() {
		input := types.input(declared.Input)
		if declared.Set.Remote {
			input += " & { host?: string }"
		}
		tools = append(tools, fmt.Sprintf("  %s: {\n    input: %s;\n    output: %s;\n  };\n", declared.Name, input, types.output(declared.Output)))
	}
	slices.Sort(tools)
	text := "// Generated from the tools' declarations by `make generate`.\n\n"
	text += "/** The fields that any reply may have. */\nexport type Notes = " + types.output(reflect.TypeFor[tool.Notes]()) + " & { undo_id?: string };\n\n"
	text += "export interface Tools {\n" + strings.Join(tools, "") + "}\n"
	for _, name := range slices.Sorted(maps.Keys(types)) {
		text += fmt.Sprintf("\nexport interface %s {\n%s}\n", name, types[name])
	}
	golden(t, filepath.Join("..", "..", "web", "src", "daemon", "tools.gen.ts"), text)
}

// typeScript has the members of each interface that has been declared.
type typeScript map[string]string

func (ts typeScript) input(t reflect.Type) string {
	return spellType(t, ts.input, func(t reflect.Type) string {
		members := membersOf(t, false, func(field reflect.StructField, _ bool) (bool, string) {
			return field.Tag.Get("required") != "true", orEnum(field, ts.input)
		})
		if members == nil {
			return "object"
		}
		return "{ " + strings.Join(members, "; ") + " }"
	})
}

func (ts typeScript) output(t reflect.Type) string {
	return spellType(t, ts.output, func(t reflect.Type) string {
		members := membersOf(t, false, func(field reflect.StructField, behindPointer bool) (bool, string) {
			omitted := strings.Contains(field.Tag.Get("json"), ",omit")
			spelled := orEnum(field, ts.output)
			if !omitted && field.Type.Kind() == reflect.Pointer {
				spelled += " | null"
			}
			return omitted || behindPointer, spelled
		})
		if members == nil {
			return "object"
		}
		name := capital(path.Base(t.PkgPath())) + capital(t.Name())
		body := "  " + strings.Join(members, ";\n  ") + ";\n"
		if known, taken := ts[name]; t.Name() == "" || (taken && known != body) {
			return "{ " + strings.Join(members, "; ") + " }"
		}
		ts[name] = body
		return name
	})
}

func spellType(t reflect.Type, element, object func(reflect.Type) string) string {
	switch t {
	case reflect.TypeFor[time.Time]():
		return "string"
	case reflect.TypeFor[json.RawMessage]():
		return "Record<string, unknown>"
	case reflect.TypeFor[any]():
		return "unknown"
	}
	switch t.Kind() {
	case reflect.Pointer:
		return element(t.Elem())
	case reflect.Slice, reflect.Array:
		return "Array<" + element(t.Elem()) + ">"
	case reflect.Map:
		return "Record<string, " + element(t.Elem()) + ">"
	case reflect.Struct:
		return object(t)
	case reflect.String:
		return cmp.Or(constantsOf(t), "string")
	case reflect.Bool:
		return "boolean"
	}
	return "number"
}

// membersOf spells the fields that JSON gives a struct. Of two with one name, the outer counts.
func membersOf(t reflect.Type, behindPointer bool, spell func(reflect.StructField, bool) (optional bool, spelled string)) []string {
	var own, embedded []string
	for field := range t.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch {
		case field.Anonymous && field.Type.Kind() == reflect.Pointer:
			embedded = append(embedded, membersOf(field.Type.Elem(), true, spell)...)
		case field.Anonymous:
			embedded = append(embedded, membersOf(field.Type, behindPointer, spell)...)
		case name != "" && name != "-":
			optional, spelled := spell(field, behindPointer)
			if optional {
				name += "?"
			}
			own = append(own, name+": "+spelled)
		}
	}
	embedded = slices.DeleteFunc(embedded, func(member string) bool { return slices.Contains(own, member) })
	return append(embedded, own...)
}

func orEnum(field reflect.StructField, otherwise func(reflect.Type) string) string {
	if enum := field.Tag.Get("enum"); enum != "" {
		return `"` + strings.ReplaceAll(enum, ",", `" | "`) + `"`
	}
	return otherwise(field.Type)
}

// constantsOf spells the union of the constants that a named string type has.
func constantsOf(t reflect.Type) string {
	_, folder, ours := strings.Cut(t.PkgPath(), "deskrig/internal/")
	if !ours {
		return ""
	}
	declaration := regexp.MustCompile(`(?m)^\s+\w+\s+` + t.Name() + `\s+= ("[^"]*")`)
	sources, _ := filepath.Glob(filepath.Join("..", folder, "*.go"))
	var values []string
	for _, source := range sources {
		text, _ := os.ReadFile(source)
		for _, match := range declaration.FindAllStringSubmatch(string(text), -1) {
			values = append(values, match[1])
		}
	}
	slices.Sort(values)
	return strings.Join(slices.Compact(values), " | ")
}

func capital(name string) string {
	if name == "" {
		return ""
	}
	return strings.ToUpper(name[:1]) + name[1:]
}
