package detect

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/deskrig/deskrig/internal/services/deps"
	"github.com/deskrig/deskrig/internal/services/devserver"
)

// launchConfiguration is one preview server of Claude Code's desktop app.
type launchConfiguration struct {
	Name              string
	RuntimeExecutable string
	RuntimeArgs       []string
	Program           string
	Args              []string
	Port              int
	AutoPort          bool
	Cwd               string
	Env               map[string]string
}

// launchJSON returns the servers of .claude/launch.json. Those that share a port are
// alternatives, and only offered.
func (d detector) launchJSON(dir string) (units []Unit) {
	const name, maxBrackets, defaultPort = ".claude/launch.json", 1000, 3000
	text := d.Files.Text(dir, name)
	if strings.Count(text, "[")+strings.Count(text, "{") > maxBrackets { // the parser recurses
		return nil
	}
	standard, err := hujson.Standardize([]byte(text))
	if err != nil {
		return nil
	}
	var file struct{ Configurations []launchConfiguration }
	_ = json.Unmarshal(standard, &file)
	for _, c := range file.Configurations {
		words := append([]string{c.RuntimeExecutable}, c.RuntimeArgs...)
		if c.Program != "" {
			words[0] = cmp.Or(words[0], "node")
			words = slices.Concat(words, []string{c.Program}, c.Args)
		}
		if words[0] == "" { // it only names an address
			continue
		}
		kind := deps.Python
		if slices.Contains(strings.Fields("node npm npx pnpm yarn bun bunx"), words[0]) {
			kind = deps.Node
		}
		cwd := filepath.Join(dir, strings.TrimPrefix(c.Cwd, "${workspaceFolder}"))
		if filepath.IsAbs(c.Cwd) {
			cwd = c.Cwd
		}
		top, _ := filepath.Rel(cwd, dir)
		for i, word := range words {
			words[i] = devserver.Quote(strings.ReplaceAll(word, "${workspaceFolder}", top))
		}
		u := service(kind, cwd, strings.Join(words, " "), cmp.Or(c.Port, defaultPort), name)
		u.Name = c.Name
		u.Env = c.Env
		u.AutoPort = c.AutoPort
		for i := range units {
			if units[i].Port == u.Port && (!u.AutoPort || !units[i].AutoPort) {
				units[i].optional, u.optional = true, true
			}
		}
		units = append(units, u)
	}
	return units
}
