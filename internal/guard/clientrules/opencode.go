package clientrules

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/deskrig/deskrig/internal/base/splice"
)

// permissions are OpenCode's, in the order of its merged settings. The last rule that matches holds.
type permissions []permission

// permission is one key of "permission": a tool's name, or a pattern of names.
type permission struct {
	tool    string
	entries []permissionEntry

	// whole says that its value is one word, and no table of patterns.
	whole bool
}

type permissionEntry struct{ pattern, action, file string }

// merge lays a file's value over the others. A key that is there already keeps its place.
func (all *permissions) merge(value any, file string) {
	tools, isObject := value.(splice.Object)
	if !isObject && value != nil {
		tools = splice.Object{{Key: "*", Value: value}}
	}
	for _, tool := range tools {
		if !slices.ContainsFunc(openCodeTools, func(name string) bool { return namesTool(tool.Key, name) }) {
			continue
		}
		i := slices.IndexFunc(*all, func(p permission) bool { return p.tool == tool.Key })
		if i < 0 {
			i = len(*all)
			*all = append(*all, permission{tool: tool.Key})
		}
		(*all)[i].merge(tool.Value, file)
	}
}

func (p *permission) merge(value any, file string) {
	patterns, isTable := value.(splice.Object)
	if !isTable || p.whole {
		p.entries = nil
	}
	p.whole = !isTable
	if p.whole {
		patterns = splice.Object{{Key: "*", Value: value}}
	}
	places := map[string]int{}
	for i, entry := range p.entries {
		places[entry.pattern] = i
	}
	for _, pattern := range patterns {
		action, _ := pattern.Value.(string)
		entry := permissionEntry{pattern.Key, action, file}
		if i, known := places[pattern.Key]; known {
			p.entries[i] = entry
		} else {
			places[pattern.Key] = len(p.entries)
			p.entries = append(p.entries, entry)
		}
	}
}

// openCodeSettings is what its files say, by rising rank.
type openCodeSettings struct {
	switches, general permissions
	agents            map[string]*permissions
	defaultAgent      string
}

func (s *openCodeSettings) merge(values any, file string) {
	s.general.merge(at(values, "permission"), file)
	switches, _ := at(values, "tools").(splice.Object) // the older form: "bash": false
	for _, tool := range switches {
		if tool.Key == "write" || tool.Key == "patch" {
			tool.Key = "edit"
		}
		tool.Value = map[bool]string{true: "deny", false: "allow"}[tool.Value == false]
		s.switches.merge(splice.Object{tool}, file)
	}
	name, _ := at(values, "default_agent").(string)
	s.defaultAgent = cmp.Or(name, s.defaultAgent)
	agents, _ := at(values, "agent").(splice.Object)
	for _, agent := range agents {
		if s.agents[agent.Key] == nil {
			s.agents[agent.Key] = &permissions{}
		}
		s.agents[agent.Key].merge(at(agent.Value, "permission"), file)
	}
}

// readOpenCode follows https://opencode.ai/docs/permissions, and the order in which it loads its files.
func readOpenCode(r *reader) {
	settings := openCodeSettings{agents: map[string]*permissions{}, defaultAgent: "build"}
	words := []string{"permission", "tools", "default_agent"}
	readFile := func(path string) { settings.merge(r.json(source{path, anyAct, words}), path) }
	readFolder := func(dir string) {
		readFile(filepath.Join(dir, "opencode.json"))
		readFile(filepath.Join(dir, "opencode.jsonc"))
	}
	user := filepath.Join(r.folder("XDG_CONFIG_HOME", ".config"), "opencode")
	readFile(filepath.Join(user, "config.json"))
	readFolder(user)
	if path := r.variable("OPENCODE_CONFIG"); path != "" {
		readFile(r.abs(path))
	}
	projectFolders := r.projectFolders()
	if r.variable("OPENCODE_DISABLE_PROJECT_CONFIG") != "" {
		projectFolders = nil
	}
	for _, dir := range projectFolders {
		readFolder(dir)
	}
	slices.Reverse(projectFolders)
	for _, dir := range distinct(append(projectFolders, r.Env.Home())) {
		readFolder(filepath.Join(dir, ".opencode"))
	}
	if dir := r.variable("OPENCODE_CONFIG_DIR"); dir != "" {
		readFolder(r.abs(dir))
	}
	const content, permission = "OPENCODE_CONFIG_CONTENT", "OPENCODE_PERMISSION"
	settings.merge(r.parseJSON(source{"$" + content, anyAct, words}, r.variable(content)), "$"+content)
	programData := cmp.Or(r.variable("ProgramData"), `C:\ProgramData`)
	readFolder(r.managed("/etc/opencode", "/Library/Application Support/opencode", programData+`\opencode`))
	settings.general.merge(r.parseJSON(source{"$" + permission, anyAct, []string{`"`}}, r.variable(permission)), "$"+permission)

	all := slices.Concat(settings.switches, settings.general)
	if own := settings.agents[settings.defaultAgent]; own != nil {
		all = append(all, *own...)
	}
	r.openCodeList(all, "bash", Run, nil)
	r.openCodeList(all, "read", Read, r.openCodeDefaults())
	r.openCodeList(all, "edit", Write, nil)
	r.openCodeList(all, "external_directory", Read|Write, nil)
}

// openCodeDefaults are what its read tool asks about unless it is told otherwise.
func (r *reader) openCodeDefaults() (rules []Rule) {
	for _, entry := range []permissionEntry{{"*.env", "ask", ""}, {"*.env.*", "ask", ""}, {"*.env.example", "allow", ""}} {
		entry.file = Defaults
		rule := r.openCodeRule("read", Read, entry)
		rule.FileTools = true
		rules = append(rules, rule)
	}
	return rules
}

var openCodeActions = map[string]Decision{"allow": Allow, "ask": Ask, "deny": Deny}

func (r *reader) openCodeList(all permissions, tool string, acts Act, rules []Rule) {
	for _, p := range all {
		if !namesTool(p.tool, tool) {
			continue
		}
		for _, entry := range p.entries {
			rule := r.openCodeRule(tool, acts, entry)
			_, known := openCodeActions[entry.action]
			switch {
			case p.tool == "*" && entry.pattern == "*" && entry.action != "allow":
				// The client applies it to Deskrig's tools itself.
			case !known:
				r.addAlone(rule.unclear("its action is unknown"))
			case strings.Contains(entry.pattern, "{env:") || strings.Contains(entry.pattern, "{file:"):
				if rule.Decision != Allow {
					r.addAlone(rule.withoutPattern().unclear("a part of it is filled in later"))
				}
			case p.whole && tool != "external_directory" && rule.Decision != Allow:
				rules = append(rules, rule.onTool())
			default:
				rules = append(rules, rule)
			}
		}
	}
	slices.Reverse(rules)
	r.add(List{Rules: rules})
}

var openCodeTools = []string{"bash", "read", "edit", "external_directory"}

func namesTool(pattern, tool string) bool {
	matched, _ := path.Match(pattern, tool)
	return matched
}

// openCodeWildcard also knows ? for one character, and takes \ for /.
func openCodeWildcard(pattern string) string {
	return strings.NewReplacer(`\?`, ".", `\\`, `[/\\]`).Replace(wildcard(pattern))
}

func (r *reader) openCodeRule(tool string, acts Act, entry permissionEntry) Rule {
	rule := Rule{Acts: acts, Decision: openCodeActions[entry.action], Text: tool + ": " + entry.pattern, File: entry.file}
	if tool == "external_directory" {
		rule.Except = r.Project
	}
	pattern := entry.pattern
	if strings.Trim(pattern, "*") == "" && pattern != "" {
		return rule
	}
	if acts == Run {
		return rule.onCommands(openCodeWildcard(pattern), pattern)
	}
	// A path is matched as it is seen from the project.
	first, rest, _ := strings.Cut(strings.ReplaceAll(pattern, `\`, "/"), "/")
	switch {
	case first == "~" || first == "$HOME":
		rule.Base = r.Env.Home()
		pattern = rest
	case first != "" && !hasDrive(pattern) && tool != "external_directory":
		rule.Base = r.Project
		rule.Climbs = true
		pattern = strings.TrimPrefix(pattern, "./")
	}
	rule.Regexp = openCodeWildcard(pattern)
	// OpenCode itself would let "**/.env" miss the one at the top.
	if rest, ok := strings.CutPrefix(pattern, "**/"); ok {
		rule.Regexp = strings.Replace(openCodeWildcard(rest), "^", "(^|/)", 1)
	}
	return rule
}
