package launch

import (
	"encoding/json"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/deskrig/deskrig/internal/base/fault"
)

// OpenCode merges OPENCODE_CONFIG_CONTENT over its files. It has no hooks, so
// a plugin passes its events on.
func prepareOpenCode(l Launch) (Plan, error) {
	settings := map[string]any{}
	if given := l.Env.Get("OPENCODE_CONFIG_CONTENT"); given != "" {
		if err := json.Unmarshal([]byte(given), &settings); err != nil || settings == nil {
			return Plan{}, fault.New(fault.InvalidArgument, "OPENCODE_CONFIG_CONTENT is not a JSON object. Correct or unset it.")
		}
	}
	maps.Copy(table(settings, "mcp"), l.servers())
	for _, name := range l.Without.tools([]string{"bash"}, []string{"edit"}, []string{"read", "grep"}) {
		table(settings, "permission")[name] = "deny"
	}
	if !l.Hooked {
		plugin := filepath.Join(l.Folder, "deskrig.js")
		if err := writeFile(plugin, []byte(l.Runner.Plugin())); err != nil {
			return Plan{}, err
		}
		plugins, _ := settings["plugin"].([]any)
		address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(plugin), "/")}
		settings["plugin"] = append(plugins, address.String())
	}
	content, err := json.Marshal(settings)
	args := slices.Concat(l.resumeArgs("--session", "--continue"), l.Args, l.promptArgs("--prompt="))
	return Plan{Args: args, Env: l.Env.With("OPENCODE_CONFIG_CONTENT", string(content))}, err
}

// table returns the table under a key, and makes it if there is none.
func table(settings map[string]any, key string) map[string]any {
	found, ok := settings[key].(map[string]any)
	if !ok {
		found = map[string]any{}
		settings[key] = found
	}
	return found
}
