package clientrules

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// In Gemini CLI the rule with the highest priority holds. That is a rule's own, 0 to
// 999, plus its tier. The settings rank among the user's rules.
const (
	extensionTier = 2000
	projectTier   = 3000 // which Gemini CLI does not read yet, so its exceptions do not count
	userTier      = 4000
	adminTier     = 5000

	excludedPriority  = userTier + 400
	confirmedPriority = userTier + 350
	allowedPriority   = userTier + 300
	corePriority      = userTier + 250
)

// geminiTool is one of Gemini CLI's own. Each has a list of rules to itself.
type geminiTool struct {
	name string
	act  Act

	// argument holds the command or the path. A pattern for one of the others cannot be checked.
	argument string
	others   []string
}

const geminiShell = "run_shell_command"

var geminiTools = []geminiTool{
	{geminiShell, Run, "command", []string{"dir_path", "is_background", "description"}},
	{"read_file", Read, "file_path", []string{"start_line", "end_line"}},
	{"write_file", Write, "file_path", []string{"content"}},
	{"replace", Write, "file_path", []string{"old_string", "new_string", "instruction"}},
	{"list_directory", Read, "dir_path", nil},
}

// geminiRule is a [[rule]] of a policy file.
type geminiRule struct {
	ToolName, CommandPrefix   any
	ArgsPattern, CommandRegex string
	Decision                  string
	Priority                  int

	McpName, Subagent string
	Modes             []string
	Interactive       *bool
	ToolAnnotations   map[string]any

	file string
}

// readGemini follows docs/reference/policy-engine.md of Gemini CLI.
func readGemini(r *reader) {
	managed := r.managed("/etc/gemini-cli", "/Library/Application Support/GeminiCli", `C:\ProgramData\gemini-cli`)
	user := filepath.Join(r.folder("GEMINI_CLI_HOME", ""), ".gemini")
	rules := r.geminiPolicies(filepath.Join(managed, "policies"), adminTier)
	rules = append(rules, r.geminiPolicies(filepath.Join(user, "policies"), userTier)...)
	for _, extension := range r.list(filepath.Join(user, "extensions"), "", anyAct) {
		rules = append(rules, r.geminiPolicies(filepath.Join(extension, "policies"), extensionTier)...)
	}
	settings := []string{
		cmp.Or(r.variable("GEMINI_CLI_SYSTEM_SETTINGS_PATH"), filepath.Join(managed, "settings.json")),
		filepath.Join(managed, "system-defaults.json"),
		filepath.Join(user, "settings.json"),
	}
	for _, dir := range r.anchors() {
		rules = append(rules, r.geminiPolicies(filepath.Join(dir, ".gemini", "policies"), projectTier)...)
		settings = append(settings, filepath.Join(dir, ".gemini", "settings.json"))
	}
	ignores := true
	for i, path := range distinct(settings) {
		file := source{path, anyAct, []string{"exclude", "confirmationRequired", "allowed", "core", "olicyPaths", "respectGeminiIgnore"}}
		values := r.json(file)
		isProjects := i > 2
		rules = append(rules, r.geminiSettings(file, values, isProjects)...)
		ignores = ignores && (isProjects || at(values, "context", "fileFiltering", "respectGeminiIgnore") != false)
	}
	slices.SortStableFunc(rules, func(a, b geminiRule) int {
		return cmp.Or(cmp.Compare(b.Priority, a.Priority), cmp.Compare(geminiDecisions[b.Decision], geminiDecisions[a.Decision]))
	})
	for _, tool := range geminiTools {
		var list List
		for _, each := range rules {
			list.Rules = append(list.Rules, r.geminiRulesFor(tool, each)...)
		}
		r.add(list)
	}
	for _, dir := range r.anchors() {
		if ignores {
			r.ignoreFile(dir, ".geminiignore", Read)
		}
	}
}

// geminiPolicies reads a policy file, or a folder of them.
func (r *reader) geminiPolicies(path string, tier int) (rules []geminiRule) {
	paths := []string{path}
	if !strings.HasSuffix(path, ".toml") {
		paths = r.list(path, ".toml", anyAct)
	}
	for _, path := range paths {
		var file struct{ Rule []geminiRule }
		if !r.toml(source{path, anyAct, []string{"deny", "ask"}}, &file) {
			continue
		}
		for _, rule := range file.Rule {
			rule.Priority = tier + min(max(rule.Priority, 0), 999)
			rule.file = path
			if tier >= userTier || rule.Decision != "allow" {
				rules = append(rules, rule)
			}
		}
	}
	return rules
}

// geminiSettings reads the lists under "tools", and the policies that the file names. A
// project that may not be trusted makes no exceptions to the person's rules.
func (r *reader) geminiSettings(file source, values any, isProjects bool) (rules []geminiRule) {
	lowest := func(priority int) int {
		if isProjects {
			return priority - userTier
		}
		return priority
	}
	for _, list := range []struct {
		key, decision string
		priority      int
	}{
		{"exclude", "deny", excludedPriority},
		{"confirmationRequired", "ask_user", confirmedPriority},
		{"allowed", "allow", lowest(allowedPriority)},
		{"core", "allow", lowest(corePriority)},
	} {
		for _, text := range r.ruleTexts(file, values, "tools", list.key) {
			tool, prefix, _ := splitCall(text)
			if tool == "ShellTool" {
				tool = geminiShell
			}
			rule := geminiRule{ToolName: tool, Decision: list.decision, Priority: list.priority, file: file.path}
			if prefix != "" && tool == geminiShell {
				rule.CommandPrefix = strings.TrimSuffix(prefix, " *")
				if list.decision == "allow" { // which denies all other commands
					rules = append(rules, geminiRule{ToolName: tool, Decision: "deny", Priority: list.priority - 10, file: file.path})
				}
			}
			rules = append(rules, rule)
		}
	}
	for key, tier := range map[string]int{"policyPaths": userTier, "adminPolicyPaths": adminTier} {
		if isProjects {
			tier = projectTier
		}
		for _, path := range r.ruleTexts(file, values, key) {
			rules = append(rules, r.geminiPolicies(r.abs(path), tier)...)
		}
	}
	return rules
}

var geminiDecisions = map[string]Decision{"allow": Allow, "ask_user": Ask, "deny": Deny}

// names reports whether a rule is about one of Gemini CLI's own tools.
func (g *geminiRule) names(tool geminiTool) bool {
	names, _ := stringsIn(g.ToolName)
	hasPattern := g.ArgsPattern != "" || g.CommandRegex != "" || g.CommandPrefix != nil
	switch {
	case g.McpName != "" || g.ToolAnnotations != nil:
		return false
	case g.CommandRegex != "" || g.CommandPrefix != nil:
		return tool.act == Run && (g.ToolName == nil || slices.Contains(names, tool.name) || slices.Contains(names, "*"))
	case tool.argument == "dir_path" && !hasPattern:
		return false // without listings it can still read every file
	case slices.Contains(names, "*"):
		return hasPattern || g.Decision == "allow" // else the client applies it to Deskrig's tools itself
	}
	return slices.Contains(names, tool.name)
}

// geminiRulesFor returns what a rule adds to a tool's list. It adds what cannot be understood apart.
func (r *reader) geminiRulesFor(tool geminiTool, g geminiRule) []Rule {
	// In plan mode, Gemini CLI itself keeps back the tools that change something.
	if !g.names(tool) || slices.Equal(g.Modes, []string{"plan"}) {
		return nil
	}
	decision, known := geminiDecisions[g.Decision]
	rules := r.geminiPatterns(tool, g, Rule{Acts: tool.act, Decision: decision, Text: tool.name, File: g.file})
	problem := ""
	switch {
	case !known:
		problem = "its decision is unknown"
	case g.Subagent != "" || g.Interactive != nil || (len(g.Modes) > 0 && !slices.Contains(g.Modes, "default")):
		problem = "it holds only in a mode that cannot be seen from here"
	case slices.ContainsFunc(tool.others, func(other string) bool { return strings.Contains(g.ArgsPattern, other+`"`) }):
		problem = "it is about an argument that Deskrig's tools do not have"
		rules = []Rule{rules[0].withoutPattern()}
		rules[0].FileTools = true
	default:
		return rules
	}
	for _, rule := range rules {
		if g.Decision != "allow" {
			r.addAlone(rule.unclear("%s", problem))
		}
	}
	return nil
}

// geminiPatterns returns at least one rule.
func (r *reader) geminiPatterns(tool geminiTool, g geminiRule, rule Rule) (rules []Rule) {
	prefixes, _ := stringsIn(g.CommandPrefix)
	for _, prefix := range prefixes {
		rule.Text = prefix
		rules = append(rules, rule.onCommands("^"+regexp.QuoteMeta(strings.TrimSpace(prefix))+`(\s|$|")`, prefix))
	}
	if rules != nil {
		return rules
	}
	rule.Text = cmp.Or(g.CommandRegex, g.ArgsPattern, rule.Text)
	rule.Regexp = g.ArgsPattern
	if g.CommandRegex != "" {
		rule.Regexp = `\x00"command":"(?:` + g.CommandRegex + ")"
	}
	if rule.Regexp == "" {
		return []Rule{rule.onTool()}
	}
	rule.Argument = tool.argument
	rule.Line = true
	rules = []Rule{rule}
	if tool.act != Run { // the model may give a path either way
		for _, dir := range r.anchors() {
			rule.Base = dir
			rules = append(rules, rule)
		}
	}
	return rules
}
