package clientrules

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/deskrig/deskrig/internal/base/splice"
)

// readCursor reads .cursorignore, and the deny list of https://cursor.com/docs/cli/reference/permissions.
func readCursor(r *reader) {
	paths := []string{
		filepath.Join(r.folder("CURSOR_CONFIG_DIR", ".cursor"), "cli-config.json"),
		filepath.Join(r.folder("XDG_CONFIG_HOME", ".config"), "cursor", "cli-config.json"),
	}
	for _, dir := range r.projectFolders() {
		paths = append(paths, filepath.Join(dir, ".cursor", "cli.json"))
		r.ignoreFile(dir, ".cursorignore", Read|Write)
	}
	for _, path := range paths {
		file := source{path, anyAct, []string{"deny"}}
		for _, text := range r.ruleTexts(file, r.json(file), "permissions", "deny") {
			r.cursorRule(Rule{Decision: Deny, Text: text, File: path})
		}
	}
}

func (r *reader) cursorRule(rule Rule) {
	tool, pattern, wellFormed := splitCall(rule.Text)
	rule.Acts = map[string]Act{"Shell": Run, "Read": Read, "Write": Write}[tool]
	switch {
	case rule.Acts == 0:
	case !wellFormed:
		r.addAlone(rule.unclear("a parenthesis is not closed"))
	case pattern == "" || pattern == "**" || (pattern == "*" && rule.Acts == Run):
		r.addAlone(rule.onTool())
	case rule.Acts == Run:
		// Shell(git) is any use of git, and Shell(git:push*) one with such arguments.
		program, arguments, hasArguments := strings.Cut(pattern, ":")
		if hasArguments && !strings.Contains(program, " ") {
			pattern = program + " " + arguments
		}
		r.addAlone(rule.onCommands(wildcard(strings.TrimSuffix(pattern, " *")+" *"), pattern))
	default:
		for _, dir := range r.anchors() {
			base, glob := r.splitPath(dir, pattern)
			if base != dir {
				glob = "/" + glob
			}
			r.addAlone(rule.onGlob(base, glob))
		}
	}
}

// The settings in which false makes VS Code ask. It has none that denies.
const (
	vsCodeCommands = "chat.tools.terminal.autoApprove"
	vsCodeEdits    = "chat.tools.edits.autoApprove"
)

func readVSCode(r *reader) {
	apps := r.folder("XDG_CONFIG_HOME", ".config")
	switch r.system {
	case "darwin":
		apps = filepath.Join(r.Env.Home(), "Library", "Application Support")
	case "windows":
		apps = r.folder("APPDATA", "AppData/Roaming")
	}
	paths := []string{
		filepath.Join(apps, "Code - Insiders", "User", "settings.json"),
		filepath.Join(apps, "Code", "User", "settings.json"),
		filepath.Join(r.Env.Home(), ".vscode-server", "data", "Machine", "settings.json"),
	}
	for _, dir := range r.anchors() {
		paths = append(paths, filepath.Join(dir, ".vscode", "settings.json"))
	}
	var commands []Rule
	for _, path := range paths {
		settings := r.json(source{path, Run | Write, []string{vsCodeCommands, vsCodeEdits}})
		entries, _ := at(settings, vsCodeCommands).(splice.Object)
		for _, entry := range entries {
			if entry.Key != "" && (entry.Value == false || at(entry.Value, "approve") == false) {
				commands = append(commands, vsCodeCommand(entry, path))
			}
		}
		// Each file is a list of its own, so a workspace lifts none of the person's rules.
		entries, _ = at(settings, vsCodeEdits).(splice.Object)
		r.vsCodeEditList(entries, path)
	}
	r.add(List{Rules: commands})
}

var vsCodeRegexp = regexp.MustCompile(`^/(.+)/([dgimsuvy]*)$`)

func vsCodeCommand(entry splice.Member, path string) Rule {
	rule := Rule{Acts: Run, Decision: Ask, Text: entry.Key, File: path, Line: at(entry.Value, "matchCommandLine") == true}
	parts := vsCodeRegexp.FindStringSubmatch(entry.Key)
	switch {
	case parts == nil && strings.ContainsAny(entry.Key, `/\`):
		rule.Regexp = `^(\.[/\\])?` + strings.NewReplacer("/", `[/\\]`, `\\`, `[/\\]`).Replace(regexp.QuoteMeta(entry.Key)) + `\b`
	case parts == nil:
		rule.Regexp = "^" + regexp.QuoteMeta(entry.Key) + `\b`
	default:
		rule.Regexp = parts[1]
		for _, flag := range "ims" {
			if strings.ContainsRune(parts[2], flag) {
				rule.Regexp = "(?" + string(flag) + ")" + rule.Regexp
			}
		}
	}
	return rule
}

// vsCodeEditList reads globs, of which the last that matches holds.
func (r *reader) vsCodeEditList(entries splice.Object, path string) {
	var list List
	for _, entry := range slices.Backward(entries) {
		rule := Rule{Acts: Write, Text: entry.Key, File: path, FileTools: true}
		if entry.Value == false {
			rule.Decision = Ask
		}
		for _, dir := range r.anchors() {
			rule.Base, rule.Glob = r.splitPath(dir, entry.Key)
			list.Rules = append(list.Rules, rule)
		}
	}
	r.add(list)
}
