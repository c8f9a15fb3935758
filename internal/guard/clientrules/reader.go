package clientrules

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"

	"github.com/deskrig/deskrig/internal/base/charset"
	"github.com/deskrig/deskrig/internal/base/realpath"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/base/splice"
)

// Past these, every call that the file may cover asks.
const (
	maxFileSize = 4 << 20
	maxRules    = 20_000
)

// Place is where a client runs. Project is a real path.
type Place struct {
	Env          spawn.Env
	Project, Dir string

	// Roots are other folders that the client has open.
	Roots []string

	// ToolsReplaced says that the client's own tools are turned off only so that it uses Deskrig's.
	ToolsReplaced bool
}

// reader gathers one client's rules, and notes what they were read from.
type reader struct {
	Place

	// system is the kind of system, and top what its managed folders lie in: "" outside tests.
	system, top string

	lists []List
	count int
	basis basis
}

// basis is all that a set was made from.
type basis struct {
	variables map[string]string

	// files holds nil for one that is missing.
	files map[string]fs.FileInfo

	// unsettled says that a file was so new that its next change might not show in its time.
	unsettled bool
}

func (b *basis) holds(env spawn.Env) bool {
	for name, value := range b.variables {
		if env.Get(name) != value {
			return false
		}
	}
	for path, was := range b.files {
		now, _ := os.Stat(path)
		if !unchanged(was, now) {
			return false
		}
	}
	return !b.unsettled
}

func unchanged(was, now fs.FileInfo) bool {
	if was == nil || now == nil {
		return was == nil && now == nil
	}
	return os.SameFile(now, was) && now.Size() == was.Size() && now.Mode() == was.Mode() && now.ModTime().Equal(was.ModTime())
}

func (r *reader) variable(name string) string {
	r.basis.variables[name] = r.Env.Get(name)
	return r.basis.variables[name]
}

// folder returns the folder that a variable names, or else one in the home folder.
func (r *reader) folder(variable, fallback string) string {
	if named := r.variable(variable); named != "" {
		return r.abs(named)
	}
	return filepath.Join(r.Env.Home(), fallback)
}

func (r *reader) abs(path string) string {
	if path = r.Env.Expand(path); filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(r.Dir, path)
}

// managed returns this system's folder for an administrator's settings.
func (r *reader) managed(linux, mac, windows string) string {
	switch r.system {
	case "darwin":
		return filepath.Join(r.top, mac)
	case "windows":
		return filepath.Join(r.top, windows)
	}
	return filepath.Join(r.top, linux)
}

// anchors are the folders that a relative pattern may be meant for.
func (r *reader) anchors() []string { return distinct(append([]string{r.Project, r.Dir}, r.Roots...)) }

// projectFolders are those that may hold a project's settings, the outermost first.
func (r *reader) projectFolders() (folders []string) {
	for dir := r.Dir; len(dir) > len(r.Project) && realpath.Within(r.Project, dir); dir = filepath.Dir(dir) {
		folders = append(folders, dir)
	}
	folders = append(folders, r.Project)
	slices.Reverse(folders)
	return distinct(append(folders, r.Roots...))
}

func distinct(all []string) (each []string) {
	for _, one := range all {
		if one != "" && !slices.Contains(each, one) {
			each = append(each, one)
		}
	}
	return each
}

func (r *reader) add(list List) {
	if len(list.Rules) == 0 || r.count > maxRules {
		return
	}
	r.count += len(list.Rules)
	if r.count > maxRules {
		list = List{Rules: []Rule{Rule{Acts: anyAct, File: list.Rules[0].File}.unclear("there are over %d rules", maxRules)}}
	}
	r.lists = append(r.lists, list)
}

// addAlone adds a rule that no other can make an exception to.
func (r *reader) addAlone(rule Rule) { r.add(List{Rules: []Rule{rule}, Inherited: rule.Glob != ""}) }

// stat returns neither a file nor an error if there is none.
func (r *reader) stat(path string) (fs.FileInfo, error) {
	info, err := os.Stat(path)
	r.basis.files[path] = info
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, nil
	}
	if err != nil {
		r.basis.unsettled = true
		return nil, err
	}
	// The clock of a file system ticks every few milliseconds, or on old ones every two seconds.
	tick := 50 * time.Millisecond
	if info.ModTime().Nanosecond() == 0 {
		tick = 2 * time.Second
	}
	r.basis.unsettled = r.basis.unsettled || time.Since(info.ModTime()).Abs() < tick
	return info, nil
}

// list returns the files of a folder whose names end so, in order.
func (r *reader) list(dir, suffix string, acts Act) (paths []string) {
	info, err := r.stat(dir)
	var entries []os.DirEntry
	if info != nil && info.IsDir() {
		entries, err = os.ReadDir(dir)
	}
	if err != nil {
		r.addAlone(Rule{Acts: acts, File: dir}.unclear("%v", err))
	}
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), suffix) {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}

// text returns a file's text, or "". One that cannot be read makes these acts ask.
func (r *reader) text(path string, acts Act) string {
	info, err := r.stat(path)
	var data []byte
	switch {
	case info == nil || !info.Mode().IsRegular(): // a sandbox may have put a device in its place
	case info.Size() > maxFileSize:
		err = errors.New("it is over 4 MiB")
	default:
		data, err = os.ReadFile(path)
	}
	if err != nil {
		r.addAlone(Rule{Acts: acts, File: path}.unclear("%v", err))
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(charset.Text(data))
}

// source is a settings file. Unless it holds one of the words, it has no rules, however broken it is.
type source struct {
	path  string
	acts  Act
	words []string
}

func (r *reader) checkSyntax(file source, text string, format splice.Format) bool {
	if !slices.ContainsFunc(file.words, func(word string) bool { return strings.Contains(text, word) }) {
		return false
	}
	_, err := splice.Parse(format, text)
	if err != nil {
		r.addAlone(Rule{Acts: file.acts, File: file.path}.unclear("%v", err))
	}
	return err == nil
}

// toml reads a file into a struct, and reports whether it could.
func (r *reader) toml(file source, into any) bool {
	text := r.text(file.path, file.acts)
	if !r.checkSyntax(file, text, splice.TOML{}) {
		return false
	}
	err := toml.Unmarshal([]byte(text), into)
	if err != nil {
		r.addAlone(Rule{Acts: file.acts, File: file.path}.unclear("%v", err))
	}
	return err == nil
}

// json reads a file that may have comments and trailing commas.
func (r *reader) json(file source) any { return r.parseJSON(file, r.text(file.path, file.acts)) }

// parseJSON returns a splice.Object for each object, since the order of keys ranks some clients' rules.
func (r *reader) parseJSON(file source, text string) any {
	if !r.checkSyntax(file, text, splice.JSON{}) {
		return nil
	}
	root, err := hujson.Parse([]byte(text + "\n"))
	if err != nil {
		return nil // it holds only comments
	}
	return ordered(root)
}

func ordered(value hujson.Value) (plain any) {
	switch node := value.Value.(type) {
	case *hujson.Object:
		object := splice.Object{}
		for _, member := range node.Members {
			key, _ := ordered(member.Name).(string)
			object = append(object, splice.Member{Key: key, Value: ordered(member.Value)})
		}
		return object
	case *hujson.Array:
		items := []any{}
		for _, item := range node.Elements {
			items = append(items, ordered(item))
		}
		return items
	case hujson.Literal:
		_ = json.Unmarshal(node, &plain) // a number out of range stays nil
	}
	return plain
}

// at returns the value at a path of keys, or nil. Of two equal keys the last counts.
func at(value any, keys ...string) any {
	for _, key := range keys {
		object, _ := value.(splice.Object)
		value = nil
		for _, member := range object {
			if member.Key == key {
				value = member.Value
			}
		}
	}
	return value
}

// stringsIn reads a list of strings, or one string alone. ok is false if there is anything else.
func stringsIn(value any) (texts []string, ok bool) {
	items, isList := value.([]any)
	if !isList && value != nil {
		items = []any{value}
	}
	for _, item := range items {
		if text, isText := item.(string); isText {
			texts = append(texts, text)
		}
	}
	return texts, len(texts) == len(items)
}

// ruleTexts returns the list of rules at a path of keys.
func (r *reader) ruleTexts(file source, settings any, keys ...string) []string {
	texts, ok := stringsIn(at(settings, keys...))
	parent := at(settings, keys[:len(keys)-1]...)
	if _, isObject := parent.(splice.Object); !ok || (parent != nil && !isObject) {
		r.addAlone(Rule{Acts: file.acts, File: file.path, Text: strings.Join(keys, ".")}.unclear("it is no list of strings"))
	}
	return texts
}

// ignoreFile reads a file in the syntax of gitignore(5), which binds only file tools.
func (r *reader) ignoreFile(dir, name string, acts Act) {
	path := filepath.Join(dir, name)
	list := List{Inherited: true}
	for line := range strings.Lines(r.text(path, acts)) {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' {
			continue
		}
		if strings.HasSuffix(line, `\`) {
			line += " "
		}
		rule := Rule{Acts: acts, Decision: Deny, Text: line, File: path, FileTools: true}
		pattern, negated := strings.CutPrefix(line, "!")
		if negated {
			rule.Decision = Allow
		}
		rule = rule.onIgnoreLine(dir, pattern)
		if strings.HasSuffix(rule.Glob, "**") {
			rule.Glob += "/*" // to git, "a/**" is not "a" itself
		}
		list.Rules = append(list.Rules, rule)
	}
	slices.Reverse(list.Rules)
	r.add(list)
}
