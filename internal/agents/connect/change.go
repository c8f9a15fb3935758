package connect

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/splice"
	"github.com/deskrig/deskrig/internal/history/linediff"
)

// Subject is which of Deskrig's parts in a client a change is about.
type Subject string

// The subjects, as a sentence names them.
const (
	TheEntry Subject = "the entry"
	TheHooks Subject = "the hooks"
	TheTrust Subject = "the hooks' trust"

	// TheExtension is the manifest that has Gemini CLI load the hooks.
	TheExtension Subject = "the hooks' extension"
)

// Action is what a change does to its subject.
type Action string

// A custom entry is one that a person set up by hand; it is kept as it is.
const (
	Added     Action = "added"
	Updated   Action = "updated"
	Removed   Action = "removed"
	Unchanged Action = "unchanged"
	Custom    Action = "custom"
)

// Change is the edit of one file, worked out but not yet made.
type Change struct {
	Client  Client
	Path    string
	Subject Subject
	Action  Action
	// Entry is what the client will start, unless the action is Removed or Custom.
	Entry Entry
	// Disabled is true if the client has the entry switched off.
	Disabled bool
	// Err says why the file cannot be changed.
	Err error

	// format is nil for a file that is Deskrig's alone. key is the setting that changes.
	format splice.Format
	key    string

	scope   Scope
	backups backups
	old     *file
	text    string
	erase   bool
	// plan works the change out from the file as it is now.
	plan func(*Change) error
}

// Connect plans the client's entry in each file that it reads.
func (c Client) Connect(p Place, scope Scope, options Options) []*Change {
	if !c.Has(scope) {
		return []*Change{{Client: c, Err: fault.New(fault.InvalidArgument, "%s has no settings for one project. Connect it without --project.", c.Title)}}
	}
	var changes []*Change
	for _, path := range c.targets(p, scope) {
		changes = append(changes, c.newChange(p, scope, path, func(change *Change) error { return change.connect(p, options) }))
	}
	return changes
}

// Disconnect plans the entry's removal from every file that has it, also from
// those that the client no longer reads.
func (c Client) Disconnect(p Place, scope Scope) []*Change {
	var changes []*Change
	for _, f := range c.candidates(p, scope) {
		if change := c.newChange(p, scope, f.path, (*Change).disconnect); change.Action != Unchanged {
			changes = append(changes, change)
		}
	}
	return changes
}

func (c Client) newChange(p Place, scope Scope, path string, plan func(*Change) error) *Change {
	return planned(p, &Change{Client: c, Path: path, Subject: TheEntry, format: c.format, key: c.servers, scope: scope, plan: plan})
}

func planned(p Place, change *Change) *Change {
	change.backups = backupsOf(p, change.Client, change.Subject, change.Path)
	change.Err = change.replan()
	return change
}

func (change *Change) replan() (err error) {
	if change.old, err = load(change.Path, change.format, change.key); err != nil {
		return err
	}
	change.text, change.erase = change.old.text, false
	if err := change.plan(change); err != nil {
		return unusable(change.Path, err)
	}
	return nil
}

func (change *Change) connect(p Place, options Options) error {
	c, doc := change.Client, change.old.doc
	old, taken := c.entry(doc)
	change.Disabled = c.disabled(p, old)
	if c.custom(p, old) {
		change.Action = Custom
		return nil
	}
	change.Entry = c.merge(p, options, old)
	doc, err := put(doc, []string{c.servers, EntryName}, change.Entry.Fields)
	if err != nil {
		return err
	}
	change.settle(doc.String(), taken)
	return nil
}

// settle takes the text that a file is to have, given whether it had the subject before.
func (change *Change) settle(text string, had bool) {
	switch {
	case text == change.text:
		change.Action = Unchanged
	case had:
		change.Action = Updated
	default:
		change.Action = Added
	}
	change.text = text
}

// put sets only the values that differ, so that the keys and comments which a
// person added to the entry stay.
func put(doc *splice.Document, path []string, value any) (_ *splice.Document, err error) {
	current, _ := doc.Get(path...)
	members, isObject := value.(splice.Object)
	if _, isTable := current.(map[string]any); isObject && isTable {
		for _, m := range members {
			if doc, err = put(doc, append(slices.Clip(path), m.Key), m.Value); err != nil {
				return nil, err
			}
		}
		return doc, nil
	}
	if spell(current) == spell(value) {
		return doc, nil
	}
	return doc.Set(path, value)
}

func spell(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

func (change *Change) disconnect() error {
	servers := change.Client.servers
	add := func(doc *splice.Document) (*splice.Document, error) {
		return doc.Set([]string{servers, EntryName}, splice.Object{})
	}
	remove := func(doc *splice.Document) (*splice.Document, error) { return doc.Remove(servers, EntryName) }
	return change.takeOut(add, remove, []string{servers})
}

// edit is one way to change a document.
type edit func(*splice.Document) (*splice.Document, error)

// takeOut plans the removal of what add puts in. Adding may also have made the
// containers, given from the inside out, or the whole file. Only the copy from
// before can tell.
func (change *Change) takeOut(add, remove edit, containers ...[]string) error {
	doc, err := remove(change.old.doc)
	if err != nil {
		return err
	}
	if doc.String() == change.text {
		change.Action = Unchanged
		return nil
	}
	change.Action, change.text = Removed, doc.String()
	original := change.backups.original(change.format, change.key)
	if original == nil {
		return nil
	}
	again, err := add(original.doc)
	if err == nil {
		again, err = remove(again)
	}
	if original.text == change.text || (err == nil && again.String() == change.text) {
		change.text, change.erase = original.text, original.missing
		return nil
	}
	for _, path := range containers {
		value, _ := doc.Get(path...)
		_, had := original.doc.Get(path...)
		if had || (spell(value) != "{}" && spell(value) != "[]") {
			continue
		}
		if doc, err = doc.Remove(path...); err != nil {
			return err
		}
	}
	change.text = doc.String()
	return nil
}

// Diff shows the change, and as little else as it can, because the neighbouring
// entries often hold keys: no lines of context, and no neighbour on its line.
func (change *Change) Diff() string {
	before, after := change.old.text, change.text
	start, same := 0, 0
	for start < min(len(before), len(after)) && before[start] == after[start] {
		start++
	}
	for start+same < min(len(before), len(after)) && before[len(before)-1-same] == after[len(after)-1-same] {
		same++
	}
	own := 0 // how many keys on a changed line may be the entry's
	if change.Action == Updated {
		own = 1
	}
	hide := func(text string) string {
		if strings.Count(text, ":")+strings.Count(text, "=") > own {
			return "…"
		}
		return text
	}
	head, tail := before[:start], before[len(before)-same:]
	from, to := strings.LastIndexByte(head, '\n')+1, strings.IndexByte(tail+"\n", '\n')
	head, tail = head[:from]+hide(head[from:]), hide(tail[:to])+tail[to:]
	before, after = head+before[start:len(before)-same]+tail, head+after[start:len(after)-same]+tail
	lines := linediff.Split([]byte(before))
	edits := linediff.Edits(lines, linediff.Split([]byte(after)))
	if len(edits) == 0 {
		return ""
	}
	diff := bytes.NewBufferString("--- " + change.Path + "\n+++ " + change.Path + "\n")
	linediff.Layout{}.Write(diff, lines, edits)
	return diff.String()
}

// Apply makes the change, and returns the path of the backup if it made one.
// A running client may save the file at any time, so what it has saved since
// the change was planned is kept.
func (change *Change) Apply() (backup string, err error) {
	if change.Err != nil {
		return "", change.Err
	}
	if change.Client.locks && change.Subject == TheEntry && change.scope == User && !change.old.missing && change.Action != Unchanged {
		defer lock(change.Path + ".lock")()
	}
	for range 5 {
		before := change.old.text
		if change.text == before && !change.erase {
			return "", nil
		}
		if backup, err = change.backups.keep(change.old, change.Action); err != nil {
			return "", fault.From(fmt.Errorf("%s was not changed, because no backup could be made: %w", change.Path, err))
		}
		now, err := load(change.Path, change.format, change.key)
		if err != nil {
			return "", err
		}
		if now.text == before {
			return backup, change.write()
		}
		if err := change.replan(); err != nil {
			return "", err
		}
	}
	return "", fault.New(fault.Conflict, "%s keeps changing. Close %s and try again.", change.Path, change.Client.Title)
}
