package clientrules

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/deskrig/deskrig/internal/base/gitdir"
)

// readClaude follows https://code.claude.com/docs/en/permissions. Deny goes before ask,
// and ask before allow, whichever file each is in, so allow rules need no reading.
func readClaude(r *reader) {
	managed := r.managed("/etc/claude-code", "/Library/Application Support/ClaudeCode", `C:\Program Files\ClaudeCode`)
	user := r.folder("CLAUDE_CONFIG_DIR", ".claude")
	files := r.list(filepath.Join(managed, "managed-settings.d"), ".json", anyAct)
	// The second is its copy of the settings that an organisation keeps on a server.
	files = append(files, filepath.Join(managed, "managed-settings.json"), filepath.Join(user, "remote-settings.json"))
	for _, path := range files {
		r.claudeFile(path, r.Project)
	}
	r.claudeFile(filepath.Join(user, "settings.json"), user)
	for _, dir := range r.projectFolders() {
		r.claudeFile(filepath.Join(dir, ".claude", "settings.json"), dir)
		r.claudeFile(filepath.Join(dir, ".claude", "settings.local.json"), dir)
	}
	// A worktree shares the main checkout's local settings.
	if repository, ok := gitdir.At(r.Project); ok && repository.IsLinkedWorktree() {
		r.claudeFile(filepath.Join(filepath.Dir(repository.Common), ".claude", "settings.local.json"), r.Project)
	}
}

// claudeFile reads one file, in which "/path" starts from the folder top.
func (r *reader) claudeFile(path, top string) {
	file := source{path, anyAct, []string{"deny", "ask"}}
	settings := r.json(file)
	for decision, key := range []string{Ask: "ask", Deny: "deny"} {
		if key != "" {
			r.claudeList(Rule{Decision: Decision(decision), File: path}, r.ruleTexts(file, settings, "permissions", key), top)
		}
	}
}

// claudeActs gives the acts of Claude Code's tools. It takes paths only for Read and
// Edit, and warns of the others; whoever wrote Write(.env) means it all the same.
var claudeActs = map[string]Act{
	"Bash": Run, "PowerShell": Run,
	"Read": Read, "Grep": Read, "Glob": Read,
	"Edit": Write, "Write": Write, "MultiEdit": Write, "NotebookEdit": Write,
}

func (r *reader) claudeList(rule Rule, texts []string, top string) {
	var general, anchored, relative []Rule
	for _, text := range texts {
		tool, argument, wellFormed := splitCall(text)
		rule.Text = text
		rule.Acts = claudeActs[tool]
		rule.PowerShell = tool == "PowerShell"
		argument = strings.NewReplacer(`\(`, "(", `\)`, ")").Replace(argument)
		switch {
		case rule.Acts == 0: // also a pattern of names such as "*", which the client applies to Deskrig's tools itself
		case !wellFormed:
			r.addAlone(rule.unclear("a parenthesis is not closed"))
		case argument == "" || argument == "*":
			// Without one of the others, the client can still read and change every file.
			if rule.Acts == Run || tool == "Read" || tool == "Edit" || tool == "Write" {
				general = append(general, rule.onTool())
			}
		case rule.Acts == Run:
			general = append(general, claudeCommand(rule, argument))
		case r.claudeIsAnchored(argument):
			anchored = append(anchored, withEdits(r.claudeAnchored(rule, argument, top))...)
		default:
			for _, dir := range r.anchors() {
				relative = append(relative, withEdits(claudeRelative(rule, argument, dir))...)
			}
		}
	}
	slices.Reverse(relative)
	r.add(List{Rules: general})
	r.add(List{Rules: anchored, Inherited: true})
	r.add(List{Rules: relative, Inherited: true})
}

// withEdits adds that what may not be read may not be edited either.
func withEdits(rule Rule) []Rule {
	if rule.Acts != Read || rule.Decision == Ask {
		return []Rule{rule}
	}
	edit := rule
	edit.Acts = Write
	edit.FileTools = true
	return []Rule{rule, edit}
}

func claudeCommand(rule Rule, pattern string) Rule {
	if start, ok := strings.CutSuffix(pattern, ":*"); ok {
		pattern = strings.TrimSpace(start) + " *"
	}
	expression := wildcard(strings.ReplaceAll(pattern, `\*`, "\x00"))
	expression = strings.ReplaceAll(expression, "\x00", `\*`)
	if rule.PowerShell {
		expression = "(?i)" + expression
	}
	return rule.onCommands(expression, pattern)
}

func (r *reader) claudeIsAnchored(pattern string) bool {
	return pattern[0] == '/' || pattern[0] == '~' || (r.system == "windows" && hasDrive(pattern))
}

func hasDrive(path string) bool { return len(path) > 2 && path[1] == ':' }

func (r *reader) claudeAnchored(rule Rule, pattern, top string) Rule {
	if r.system == "windows" {
		pattern = strings.ReplaceAll(pattern, `\`, "/")
	}
	base := top
	switch {
	case pattern[0] == '~':
		base = r.Env.Home()
		pattern = pattern[1:]
	case hasDrive(pattern):
		base = ""
	case strings.HasPrefix(pattern, "//"):
		base = ""
		if r.system == "windows" && len(pattern) > 3 && pattern[3] == '/' && pattern[2] != '*' { // //c/Users
			pattern = pattern[2:3] + ":" + pattern[3:]
		}
	}
	return rule.onIgnoreLine(base, "/"+pattern)
}

// claudeRelative reads a pattern in which "!" makes an exception to those before it.
func claudeRelative(rule Rule, pattern, dir string) Rule {
	pattern, negated := strings.CutPrefix(pattern, "!")
	if negated {
		rule.Decision = Allow
	}
	// So "secrets/**" is that folder at any depth.
	pattern = strings.TrimSuffix(strings.TrimPrefix(pattern, "./"), "/**")
	return rule.onIgnoreLine(dir, pattern)
}
