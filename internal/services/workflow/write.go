package workflow

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// TOML returns one workflow of a detected stack as the text of a deskrig.toml, with the
// reason for each unit above it.
func (f *File) TOML(workflow string) (string, error) {
	members, err := f.Members(workflow)
	if err != nil {
		return "", err
	}
	var tables []string
	for _, name := range members {
		e := f.entries[name]
		var table strings.Builder
		kind := "services"
		if e.Step {
			kind = "steps"
		}
		fmt.Fprintf(&table, "# From %s.\n[%s.%s]\n", strings.Join(strings.Fields(e.why), " "), kind, tomlKey(name))
		set := func(key string, value any, isSet bool) {
			if isSet {
				table.WriteString(tomlLine(key, value))
			}
		}
		set("command", e.Command, true)
		set("cwd", filepath.ToSlash(e.Cwd), e.Cwd != ".")
		for _, variable := range slices.Sorted(maps.Keys(e.Env)) {
			table.WriteString("env." + tomlLine(variable, e.Env[variable]))
		}
		set("port", e.Port, e.Port != 0)
		set("auto_port", true, e.AutoPort)
		set("creates", filepath.ToSlash(e.Creates), e.Creates != "")
		set("needs", e.Needs, len(e.Needs) > 0)
		set("wait", e.Limit.Milliseconds(), e.Limit != 0)
		tables = append(tables, table.String())
	}
	return strings.Join(tables, "\n"), nil
}

func tomlLine(key string, value any) string {
	line, _ := toml.Marshal(map[string]any{key: value})
	return string(line)
}

func tomlKey(name string) string { return strings.TrimSuffix(tomlLine(name, 0), " = 0\n") }
