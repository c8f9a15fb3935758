package cli

import (
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"encoding/json"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/tool"
)

// flag is one "--name value". It is bare if no value followed.
type flag struct {
	name, value string
	bare        bool
}

// splitFlags pairs flags with their values. A value that itself starts with
// two dashes is written --name=value.
func splitFlags(words []string) ([]flag, error) {
	var flags []flag
	for i := 0; i < len(words); i++ {
		word, ok := strings.CutPrefix(words[i], "--")
		if !ok {
			return nil, fault.New(fault.InvalidArgument, "%.60q belongs to no flag. Write --name value, and quote a value that has spaces.", words[i])
		}
		name, value, joined := strings.Cut(word, "=")
		f := flag{name: strings.ReplaceAll(name, "-", "_"), value: value}
		if !joined {
			if f.bare = i+1 == len(words) || looksLikeFlag(words[i+1]); !f.bare {
				i++
				f.value = words[i]
			}
		}
		flags = append(flags, f)
	}
	return flags, nil
}

// looksLikeFlag is false for text such as an SQL comment or YAML's "---".
func looksLikeFlag(word string) bool {
	name, _, _ := strings.Cut(word, "=")
	name, ok := strings.CutPrefix(name, "--")
	return ok && name != "" && name[0] != '-' && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789_-") == ""
}

// flagsToJSON adds flags to a JSON object of arguments. What does not fit the
// schema is passed on as it is, for the tool's own validation to name.
func flagsToJSON(schema *tool.Schema, base []byte, flags []flag) ([]byte, error) {
	given := map[string]json.RawMessage{}
	if len(base) > 0 && json.Unmarshal(base, &given) != nil {
		return nil, errNotAnObject()
	}
	args := map[string]any{}
	for name, value := range given {
		args[name] = value
	}
	for _, f := range flags {
		property := schema.Properties[f.name]
		switch {
		case f.bare && (property == nil || property.Type == "boolean"):
			args[f.name] = true
		case property == nil:
			args[f.name] = f.value
		case f.bare:
			return nil, fault.New(fault.InvalidArgument, "--%s needs a value. Write --%[1]s=VALUE if the value starts with two dashes.", f.name)
		case !utf8.ValidString(f.value):
			return nil, errNotText(f.name)
		case property.Items != nil && !isJSON(f.value, '['):
			list, _ := args[f.name].([]any)
			args[f.name] = append(list, typed(property.Items, f.value))
		case property.Values != nil && !isJSON(f.value, '{') && strings.Contains(f.value, "="):
			entries, ok := args[f.name].(map[string]any)
			if !ok {
				entries = map[string]any{}
				args[f.name] = entries
			}
			key, value, _ := strings.Cut(f.value, "=")
			entries[key] = typed(property.Values, value)
		default:
			args[f.name] = typed(property, f.value)
		}
	}
	return json.Marshal(args)
}

func typed(schema *tool.Schema, value string) any {
	if schema.Type != "string" && json.Valid([]byte(value)) {
		return json.RawMessage(value)
	}
	return value
}

func isJSON(value string, opening byte) bool {
	return value != "" && value[0] == opening && json.Valid([]byte(value))
}

// readJSON returns the valid JSON that --json gives.
func readJSON(value string) (text []byte, err error) {
	if text = []byte(value); value == "-" {
		// PowerShell and Notepad write a byte order mark.
		text, err = io.ReadAll(io.LimitReader(transform.NewReader(os.Stdin, unicode.BOMOverride(transform.Nop)), tool.MaxRequest+1))
	}
	switch {
	case err != nil:
		return nil, err
	case len(text) == 0 || len(text) > tool.MaxRequest: // no arguments, or the call says that they are too many
	case !utf8.Valid(text):
		return nil, errNotText("json")
	case !json.Valid(text):
		return nil, errNotAnObject()
	}
	return text, nil
}

func errNotText(name string) error {
	return fault.New(fault.InvalidArgument, "The value of --%s is not UTF-8. Convert it first, or give a file's bytes with --encoding base64.", name)
}

func errNotAnObject() error {
	return fault.New(fault.InvalidArgument, "--json takes one JSON object, such as '{\"name\":\"value\"}'.")
}
