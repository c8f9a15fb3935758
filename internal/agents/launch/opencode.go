package launch

import (
	_ "embed"
	"encoding/json"
	"maps"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/deskrig/deskrig/internal/base/fault"
)

//go:embed opencode.js
var openCodePlugin []byte

// OpenCode merges OPENCODE_CONFIG_CONTENT over its files. It has no hooks, so
// a plugin passes its events on.
func prepareOpenCode(l Launch) (Plan, error) {
	plugin := filepath.Join(l.Folder, "deskrig.js")
	if err := writeFile(plugin, openCodePlugin); err != nil {
		return Plan{}, err
	}
	settings := map[string]any{}
	if given := l.Env.Get("OPENCODE_CONFIG_CONTENT"); given != "" {
		if err := json.Unmarshal([]byte(given), &settings); err != nil || settings == nil {
			return Plan{}, fault.New(fault.InvalidArgument, "OPENCODE_CONFIG_CONTENT is not a JSON object. Correct or unset it.")
		}
	}
	servers, ok := settings["mcp"].(map[string]any)
	if !ok {
		servers = map[string]any{}
	}
	maps.Copy(servers, l.servers())
	plugins, _ := settings["plugin"].([]any)
	address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(plugin), "/")}
	settings["mcp"], settings["plugin"] = servers, append(plugins, address.String())
	content, err := json.Marshal(settings)
	env := l.Env.WithAll(map[string]string{"OPENCODE_CONFIG_CONTENT": string(content), "DESKRIG_PROGRAM": l.Program})
	return Plan{Args: l.resumeArgs("--session", "--continue"), Env: env}, err
}
