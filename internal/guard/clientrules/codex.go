package clientrules

import (
	"cmp"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// readCodex reads its rules for commands, of which the strictest that matches
// holds, and the paths of its permission profile (https://developers.openai.com/codex/permissions).
func readCodex(r *reader) {
	programData := cmp.Or(r.variable("ProgramData"), `C:\ProgramData`)
	managed := r.managed("/etc/codex", "/etc/codex", programData+`\OpenAI\Codex`)
	user := r.folder("CODEX_HOME", ".codex")
	folders := []string{managed, user}
	for _, dir := range r.projectFolders() {
		folders = append(folders, filepath.Join(dir, ".codex"))
	}
	for _, dir := range distinct(folders) {
		for _, path := range r.list(filepath.Join(dir, "rules"), ".rules", Run) {
			r.addStrictest(codexRules(path, r.text(path, Run)))
		}
	}
	required := filepath.Join(managed, "requirements.toml")
	r.codexRequirements(required)

	// A project may tighten the profile. Only one that the person trusts may loosen it.
	own := codexProfiles{entries: map[string]map[codexPath]codexAccess{}, parents: map[string]string{}}
	for _, dir := range folders[:2] {
		own.merge(r, filepath.Join(dir, "config.toml"))
	}
	own.merge(r, filepath.Join(managed, "managed_config.toml"))
	own.merge(r, required)
	trusted := own.trusted
	if !trusted {
		own.addRules(r)
	}
	changed := false
	for _, dir := range folders[2:] {
		changed = own.merge(r, filepath.Join(dir, "config.toml")) || changed
	}
	if trusted || changed {
		own.addRules(r)
	}
}

// codexPrefix makes a rule of the words that a command starts with, each a list of alternatives.
func codexPrefix(path string, words [][]string, decision string) (Rule, bool) {
	var shown, expressions []string
	for _, alternatives := range words {
		shown = append(shown, strings.Join(alternatives, "|"))
		quoted := make([]string, len(alternatives))
		for i, word := range alternatives {
			quoted[i] = regexp.QuoteMeta(word)
		}
		expressions = append(expressions, "(?:"+strings.Join(quoted, "|")+")")
	}
	rule := Rule{Acts: Run, Text: strings.Join(shown, " "), File: path}
	if len(words) > 0 {
		rule.Regexp = "^" + strings.Join(expressions, " ") + "( |$)"
	}
	switch {
	case decision == "allow":
		return rule, false
	case len(words) == 0:
		return rule.unclear("a rule's pattern has no plain words"), true
	case decision == "forbidden":
		rule.Decision = Deny
	case decision == "prompt":
		rule.Decision = Ask
	default:
		return rule.unclear("its decision or a word of its pattern is unknown"), true
	}
	return rule, true
}

// addStrictest adds rules that have no exceptions.
func (r *reader) addStrictest(rules []Rule) {
	slices.SortStableFunc(rules, func(a, b Rule) int { return cmp.Compare(b.Decision, a.Decision) })
	r.add(List{Rules: rules})
}

// codexRequirements reads what an administrator demands.
func (r *reader) codexRequirements(path string) {
	var file struct {
		Rules struct {
			PrefixRules []struct {
				Decision string
				Pattern  []struct {
					Token string
					AnyOf []string `toml:"any_of"`
				}
			} `toml:"prefix_rules"`
		}
		Permissions struct {
			Filesystem struct {
				DenyRead []string `toml:"deny_read"`
			}
		}
	}
	r.toml(source{path, anyAct, []string{"prefix_rules", "deny_read"}}, &file)
	var rules []Rule
	for _, each := range file.Rules.PrefixRules {
		var words [][]string
		for _, word := range each.Pattern {
			words = append(words, distinct(append(word.AnyOf, word.Token)))
		}
		if rule, restricts := codexPrefix(path, words, each.Decision); restricts {
			rules = append(rules, rule)
		}
	}
	r.addStrictest(rules)
	for _, pattern := range file.Permissions.Filesystem.DenyRead {
		// Codex takes a relative one from the file's folder; in a project it is sure to be meant too.
		for _, dir := range append(r.anchors(), filepath.Dir(path)) {
			rule := Rule{Acts: Read | Write, Decision: Deny, Text: pattern, File: path}
			rule.Base, rule.Glob = r.splitPath(dir, pattern)
			r.addAlone(rule)
		}
	}
}

// splitPath returns the folder that a glob starts from, and its rest.
func (r *reader) splitPath(dir, pattern string) (base, glob string) {
	if r.system == "windows" {
		pattern = strings.ReplaceAll(pattern, `\`, "/")
	}
	switch {
	case pattern == "~" || strings.HasPrefix(pattern, "~/"):
		dir = r.Env.Home()
		pattern = pattern[1:]
	case strings.HasPrefix(pattern, "/") || hasDrive(pattern):
		dir = ""
	}
	pattern = strings.TrimPrefix(strings.Trim(pattern, "/"), "./")
	if pattern == "" || pattern == "." {
		return dir, "**"
	}
	return dir, pattern
}

// codexProfiles is the permission profiles of the files merged so far.
type codexProfiles struct {
	chosen  string
	trusted bool
	entries map[string]map[codexPath]codexAccess
	parents map[string]string
}

// codexPath is a key of a profile's table, and one below it or ".".
type codexPath struct{ scope, below string }

type codexAccess struct{ access, file string }

// merge lays a file over those before it, and reports whether it has any profile.
func (p *codexProfiles) merge(r *reader, path string) bool {
	var file struct {
		Default  string `toml:"default_permissions"`
		Projects map[string]struct {
			Trust string `toml:"trust_level"`
		}
		Permissions map[string]any
	}
	if !r.toml(source{path, Read | Write, []string{"permissions", "trust_level"}}, &file) {
		return false
	}
	p.chosen = cmp.Or(file.Default, p.chosen)
	p.trusted = p.trusted || file.Projects[r.Project].Trust == "trusted"
	for name, value := range file.Permissions {
		profile, _ := value.(map[string]any)
		if parent, ok := profile["extends"].(string); ok {
			p.parents[name] = parent
		}
		if p.entries[name] == nil {
			p.entries[name] = map[codexPath]codexAccess{}
		}
		filesystem, _ := profile["filesystem"].(map[string]any)
		delete(filesystem, "glob_scan_max_depth")
		for scope, value := range filesystem {
			below, isTable := value.(map[string]any)
			if !isTable {
				below = map[string]any{".": value}
			}
			for sub, value := range below {
				access, _ := value.(string)
				p.entries[name][codexPath{scope, sub}] = codexAccess{access, path}
			}
		}
	}
	return file.Default != "" || len(file.Permissions) > 0
}

// chosenEntries returns those of the profile in use, over those of its parents.
func (p *codexProfiles) chosenEntries() map[codexPath]codexAccess {
	var line []string
	for name := p.chosen; name != "" && !slices.Contains(line, name); name = p.parents[name] {
		line = append(line, name)
	}
	entries := map[codexPath]codexAccess{}
	for _, name := range slices.Backward(line) {
		if name == ":workspace" {
			for _, scope := range []string{":workspace_roots", ":tmpdir", ":slash_tmp"} {
				entries[codexPath{scope, "."}] = codexAccess{access: "write"}
			}
		}
		maps.Copy(entries, p.entries[name])
	}
	return entries
}

// addRules ranks the entries as Codex does: a denying glob always holds, and else the longest path.
func (p *codexProfiles) addRules(r *reader) {
	var rules []Rule
	for path, entry := range p.chosenEntries() {
		for _, pattern := range r.codexPatterns(path) {
			rule := pattern
			rule.File = entry.file
			rule.Text = strings.TrimSuffix(path.scope+"/"+path.below, "/.") + " = " + entry.access
			isGlob := strings.ContainsAny(strings.TrimSuffix(rule.Glob, "**"), "*?[")
			if !strings.HasSuffix(rule.Glob, "**") {
				rule.Glob += "/**"
			}
			reading, writing := rule, rule
			reading.Acts, writing.Acts = Read, Write
			rule.Acts = Read | Write
			switch entry.access {
			case "deny", "none":
				rule.Decision = Deny
			case "write":
			case "read":
				writing.Decision = Ask // Codex asks to leave its sandbox for such a write
				rules = append(rules, reading, writing)
				continue
			default:
				r.addAlone(rule.unclear("its access is unknown"))
				continue
			}
			if isGlob && rule.Decision == Deny {
				r.add(List{Rules: []Rule{rule}})
			} else {
				rules = append(rules, rule)
			}
		}
	}
	rank := map[Decision]int{Deny: 0, Allow: 1, Ask: 2} // on one path: deny, write, read
	length := func(rule Rule) int { return len(filepath.Join("/", rule.Base, rule.Glob)) }
	slices.SortFunc(rules, func(a, b Rule) int {
		return cmp.Or(cmp.Compare(length(b), length(a)), cmp.Compare(rank[a.Decision], rank[b.Decision]), cmp.Compare(a.Text, b.Text))
	})
	r.add(List{Rules: rules})
}

// codexPatterns returns rules that have only a Base and a Glob.
func (r *reader) codexPatterns(path codexPath) (patterns []Rule) {
	folders := []string{path.scope}
	switch path.scope {
	case ":workspace_roots", ":project_roots":
		for _, dir := range r.anchors() {
			base, glob := r.splitPath(dir, path.below)
			patterns = append(patterns, Rule{Base: base, Glob: glob})
		}
		return patterns
	case ":root":
		folders = []string{"/"}
	case ":minimal":
		folders = []string{"/bin", "/sbin", "/usr", "/etc", "/lib", "/lib64", "/nix/store", "/System", "/Library", "C:/Windows"}
	case ":slash_tmp":
		folders = []string{"/tmp"}
	case ":tmpdir":
		folders = distinct([]string{r.variable("TMPDIR")})
	}
	for _, folder := range folders {
		base, glob := r.splitPath(r.Project, strings.TrimSuffix(folder+"/"+path.below, "/."))
		patterns = append(patterns, Rule{Base: base, Glob: glob})
	}
	return patterns
}
