package connect

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/deskrig/deskrig/internal/agents/hooks"
	"github.com/deskrig/deskrig/internal/base/doctor"
	"github.com/deskrig/deskrig/internal/base/realpath"
	"github.com/deskrig/deskrig/internal/base/splice"
)

// Runner returns how hooks start program in this account. An app started from a
// dock does not have the shell's variables, so the home folder is spelled out.
func (p Place) Runner(program string) hooks.Runner {
	runner := hooks.Runner{Program: program, Windows: p.OS == "windows"}
	if p.Env.Get("DESKRIG_HOME") != "" {
		runner.Home = p.folder("DESKRIG_HOME", "")
	}
	return runner
}

// hookFile is a file that holds some of a client's hooks.
type hookFile struct {
	path    string
	subject Subject

	// format is nil for a file that is Deskrig's alone.
	format          splice.Format
	install, remove func(*Change) error
}

// hookFiles lists them in the order in which they are installed.
func (c Client) hookFiles(p Place, runner hooks.Runner) []hookFile {
	beside := func(name string) string { return join(filepath.Dir(c.user(p)[0].path), name) }
	switch c.Name {
	case "claude":
		return []hookFile{hookList{c.Name, runner}.in(join(claudeFolder(p), "settings.json"))}
	case "cursor":
		return []hookFile{hookList{c.Name, runner}.in(beside("hooks.json"))}
	case "codex":
		list := hookList{c.Name, runner}
		return []hookFile{list.in(beside("hooks.json")), list.trustIn(p, beside("config.toml"), beside("hooks.json"))}
	case "gemini": // hooks in its settings would not run in a folder that is not trusted
		manifest := wholeFile(beside("extensions/deskrig/gemini-extension.json"), geminiManifest, "deskrig disconnect")
		manifest.subject = TheExtension
		return []hookFile{manifest, wholeFile(beside("extensions/deskrig/hooks/hooks.json"), runner.File(c.Name), "' hook gemini")}
	case "opencode":
		return []hookFile{wholeFile(beside("plugins/deskrig.js"), runner.Plugin(), "deskrig disconnect")}
	case "vscode":
		return []hookFile{wholeFile(p.home(".copilot/hooks/deskrig.json"), runner.File(c.Name), "' hook vscode")}
	}
	return nil
}

const geminiManifest = `{
  "name": "deskrig",
  "version": "1.0.0",
  "description": "Deskrig's hooks. deskrig disconnect gemini removes them."
}
`

// ConnectHooks plans the client's hooks, in the user's files. Apply them in order.
func (c Client) ConnectHooks(p Place, program string) (changes []*Change) {
	for _, f := range c.hookFiles(p, p.Runner(program)) {
		changes = append(changes, f.change(p, c, f.install))
	}
	return changes
}

// DisconnectHooks plans their removal. Apply them in order, and before the entry's,
// so that each file goes back the way it came.
func (c Client) DisconnectHooks(p Place) (changes []*Change) {
	for _, f := range slices.Backward(c.hookFiles(p, p.Runner("/any/"+EntryName))) {
		if change := f.change(p, c, f.remove); change.Action != Unchanged {
			changes = append(changes, change)
		}
	}
	return changes
}

func (f hookFile) change(p Place, c Client, plan func(*Change) error) *Change {
	return planned(p, &Change{Client: c, Path: f.path, Subject: f.subject, format: f.format, key: "hooks", scope: User, plan: plan})
}

// wholeFile leaves a file of that name alone if it lacks the sign of being ours.
func wholeFile(path, text, sign string) hookFile {
	install := func(change *Change) error {
		if change.old.text != "" && !strings.Contains(change.old.text, sign) {
			change.Action = Custom
			return nil
		}
		change.settle(text, !change.old.missing)
		return nil
	}
	remove := func(change *Change) error {
		change.Action = Unchanged
		if strings.Contains(change.old.text, sign) {
			change.Action, change.text, change.erase = Removed, "", true
		}
		return nil
	}
	return hookFile{path: path, subject: TheHooks, install: install, remove: remove}
}

// sharedFile is one that also holds the person's own settings, with ours in containers under "hooks".
func sharedFile(path string, subject Subject, format splice.Format, add, remove edit, containers ...[]string) hookFile {
	install := func(change *Change) error {
		without, _ := remove(change.old.doc)
		doc, err := add(change.old.doc)
		if err == nil {
			change.settle(doc.String(), without != change.old.doc)
		}
		return err
	}
	takeOut := func(change *Change) error {
		return change.takeOut(add, remove, append(containers, []string{"hooks"})...)
	}
	return hookFile{path: path, subject: subject, format: format, install: install, remove: takeOut}
}

// hookList edits a file in which our hooks stand among the person's own.
type hookList struct {
	kind   string
	runner hooks.Runner
}

func (l hookList) in(path string) hookFile {
	var containers [][]string
	for _, name := range hooks.Names(l.kind) {
		containers = append(containers, []string{"hooks", name})
	}
	return sharedFile(path, TheHooks, splice.JSON{}, l.add, l.remove, containers...)
}

// find returns a hook's items, and the index of ours or -1. An item that a person
// has added their own command to is theirs.
func find(doc *splice.Document, name string) (items []any, index int) {
	value, _ := doc.Get("hooks", name)
	items, _ = value.([]any)
	return items, slices.IndexFunc(items, func(item any) bool {
		handler, _ := item.(map[string]any)
		if inner, _ := handler["hooks"].([]any); len(inner) == 1 {
			handler, _ = inner[0].(map[string]any)
		}
		command, _ := handler["command"].(string)
		return hooks.IsCommand(command)
	})
}

func (l hookList) add(doc *splice.Document) (_ *splice.Document, err error) {
	for _, name := range hooks.Names(l.kind) {
		path, item := []string{"hooks", name}, l.runner.Item(l.kind, name)
		items, index := find(doc, name)
		switch {
		case index < 0:
			doc, err = doc.Append(path, item)
		case spell(items[index]) != spell(l.runner.Table(l.kind)[name].([]any)[0]):
			doc, err = doc.SetItem(path, index, item)
		}
		if err != nil {
			return nil, err
		}
	}
	if _, has := doc.Get("version"); !has && l.kind == "cursor" {
		return doc.Set([]string{"version"}, 1)
	}
	return doc, nil
}

func (l hookList) remove(doc *splice.Document) (_ *splice.Document, err error) {
	for _, name := range hooks.Names(l.kind) {
		for items, index := find(doc, name); index >= 0; items, index = find(doc, name) {
			// Codex trusts a hook by its place in the list, so the later ones must keep theirs.
			if l.kind == "codex" && index < len(items)-1 {
				doc, err = doc.SetItem([]string{"hooks", name}, index, splice.Object{{Key: "hooks", Value: []any{}}})
			} else {
				doc, err = doc.RemoveItem([]string{"hooks", name}, index)
			}
			if err != nil {
				return nil, err
			}
		}
	}
	return doc, nil
}

// trustIn marks exactly our hooks as reviewed. Without that, Codex stops for a
// dialog, and when headless skips them in silence.
func (l hookList) trustIn(p Place, path, listPath string) hookFile {
	keys := l.trustKeys(p, listPath)
	add := func(doc *splice.Document) (_ *splice.Document, err error) {
		for _, name := range hooks.Names(l.kind) {
			if keys[name] != "" && err == nil {
				doc, err = put(doc, []string{"hooks", "state", keys[name]}, splice.Object{{Key: "trusted_hash", Value: l.runner.CodexHash(name)}})
			}
		}
		return doc, err
	}
	remove := func(doc *splice.Document) (_ *splice.Document, err error) {
		for _, name := range slices.Backward(hooks.Names(l.kind)) {
			if keys[name] != "" && err == nil {
				doc, err = doc.Remove("hooks", "state", keys[name])
			}
		}
		return doc, err
	}
	return sharedFile(path, TheTrust, splice.TOML{}, add, remove, []string{"hooks", "state"})
}

// trustKeys names each of our hooks by the place that it has, or is about to get.
func (l hookList) trustKeys(p Place, listPath string) map[string]string {
	list, err := load(listPath, splice.JSON{}, "hooks")
	if err != nil {
		return nil // the list's own change says why
	}
	if folder, err := realpath.Resolve(filepath.Dir(listPath)); err == nil && p.Env.Get("CODEX_HOME") != "" {
		listPath = join(folder, filepath.Base(listPath)) // Codex resolves the links in that variable
	}
	keys := map[string]string{}
	for _, name := range hooks.Names(l.kind) {
		items, index := find(list.doc, name)
		if index < 0 {
			index = len(items)
		}
		keys[name] = hooks.CodexKey(listPath, name, index)
	}
	return keys
}

// hooksOff reports whether a setting keeps the client from running our hooks.
func (c Client) hooksOff(p Place) bool {
	says := func(value any, format splice.Format, key string, paths ...string) bool {
		return slices.Contains(settings(format, strings.Split(key, "."), paths...), value)
	}
	switch c.Name {
	case "claude":
		return says(true, splice.JSON{}, "disableAllHooks", claudeSettings(p)...) ||
			says(true, splice.JSON{}, "allowManagedHooksOnly", claudeSettings(p)[0])
	case "gemini":
		return says(false, splice.JSON{}, "hooksConfig.enabled", geminiSettings(p)...)
	case "codex":
		path := codexFiles(p)[0].path
		for _, key := range (hookList{kind: c.Name}).trustKeys(p, join(filepath.Dir(path), "hooks.json")) {
			if slices.Contains(settings(splice.TOML{}, []string{"hooks", "state", key, "enabled"}, path), false) {
				return true
			}
		}
		return says(false, splice.TOML{}, "features.hooks", path)
	}
	return false
}

// CheckHooks reports on the client's hooks, if it can have any.
func (c Client) CheckHooks(p Place, program string) (_ doctor.Finding, has bool) {
	changes := c.ConnectHooks(p, program)
	reconnect := "Run `deskrig connect " + c.Name + "`."
	finding := func(status doctor.Status, fix, format string, args ...any) (doctor.Finding, bool) {
		return doctor.Finding{Name: c.Name + " hooks", Status: status, Detail: fmt.Sprintf(format, args...), Fix: fix}, true
	}
	unrecorded := c.Title + "'s own commands and edits are not recorded"
	for _, change := range changes {
		switch {
		case change.Err != nil:
			return finding(doctor.Warn, reconnect, "%s", change.Err)
		case change.Action == Unchanged:
		case change.Action == Custom:
			return finding(doctor.Warn, "Rename that file, and connect again.", "%s is not Deskrig's, so %s.", change.Path, unrecorded)
		case change.Subject == TheTrust:
			return finding(doctor.Warn, reconnect, "%s does not mark the hooks as trusted, so %s.", change.Path, unrecorded)
		case change.Action == Added:
			return finding(doctor.Warn, reconnect, "The hooks are missing from %s, so %s.", change.Path, unrecorded)
		default:
			return finding(doctor.Warn, reconnect, "The hooks in %s are stale: they are not those of this program (%s).", change.Path, program)
		}
	}
	if changes == nil {
		return doctor.Finding{}, false
	}
	if c.hooksOff(p) {
		return finding(doctor.Warn, "Switch hooks on in "+c.Title+".", "Hooks are switched off, so %s.", unrecorded)
	}
	return finding(doctor.OK, "", "In %s.", changes[0].Path)
}
