package policy

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/base/realpath"
	"github.com/deskrig/deskrig/internal/guard/policy/command"
	"github.com/deskrig/deskrig/internal/tool"
)

const outOfSandbox = "No mode allows it while the sandbox is on; a person can do it outside Deskrig."

// files judges what Deskrig itself would read and write.
func (j *judge) files() {
	for _, path := range j.effects.Reads {
		j.read(path)
	}
	moves := slices.ContainsFunc(j.effects.Writes, func(w tool.Write) bool { return !w.Removes })
	for _, w := range j.effects.Writes {
		if w.Removes && !moves {
			j.Destructive = true
		}
		if !w.Undoable && exists(w.Path) {
			j.destructive("The change to %s cannot be undone.", w.Path)
		}
		if w.Removes {
			j.removesSensitive(w.Path)
		}
		if j.write(w.Path, w.Removes, false) {
			j.strictly(j.inFolder(fmt.Sprintf("This changes %s.", w.Path), w.Path))
		}
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func hasContent(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Size() > 0
}

func (j *judge) read(path string) {
	switch j.places.sensitivityOf(path) {
	case credential:
		j.ask(Concern{Reason: fmt.Sprintf("This reads credentials, %s.", path), Subject: "read " + path})
	case ownState:
		if j.places.isCapture(path) {
			return
		}
		concern := Concern{Reason: fmt.Sprintf("This reads Deskrig's own state, %s.", path), Subject: "read " + path}
		if j.sandboxed {
			concern.Remedy = outOfSandbox
			j.insist(concern)
		} else {
			j.ask(concern)
		}
	}
}

// write judges a change by where it lands, and reports whether that is simply
// inside a root.
func (j *judge) write(path string, removes, byCommand bool) bool {
	var concern Concern
	switch kind := j.places.sensitivityOf(path); {
	case kind == ownState:
		j.ownState(path)
		return false
	case isDisk(path):
		j.catastrophic("This overwrites the device %s.", path)
		return false
	case kind == credential:
		concern = Concern{Reason: fmt.Sprintf("This changes credentials, %s.", path), Subject: "write " + path}
	case kind == startup:
		concern = Concern{Reason: fmt.Sprintf("This changes %s, which configures a shell, an agent or a login.", path), Subject: "write " + path}
	case j.places.rootOf(path) != "" || byCommand && j.places.scratch(path):
		if removes && slices.Contains(j.places.roots, path) {
			j.destructive("This removes the whole of %s.", path)
		}
		return true
	case j.sandboxed && byCommand && !removes:
		return false // the kernel refuses it, so a person's yes would be wasted
	default:
		concern = j.inFolder(fmt.Sprintf("This changes %s, which is outside the roots.", path), path)
		if !removes || !byCommand {
			concern.Remedy = j.line("policy", fmt.Sprintf("add %q to roots", cmp.Or(concern.Folder, path)))
		}
	}
	if j.sandboxed && !byCommand {
		concern.Remedy = cmp.Or(concern.Remedy, outOfSandbox)
		j.insist(concern) // or a file tool would be the way out of the sandbox
	} else {
		j.ask(concern)
	}
	return false
}

// inFolder returns a concern that an answer may settle for the path's folder,
// unless that is as wide as a home folder.
func (j *judge) inFolder(reason, path string) Concern {
	if dir := filepath.Dir(path); !j.places.vital(dir) {
		return Concern{Reason: reason, Subject: "write", Folder: dir}
	}
	return Concern{Reason: reason, Subject: "write " + path}
}

func (j *judge) ownState(path string) {
	j.deny(Concern{Reason: fmt.Sprintf("%s is Deskrig's own state or policy, which no tool may change.", path), Remedy: "A person can edit it outside Deskrig."})
}

// removesSensitive judges what goes along when a folder is removed or moved.
func (j *judge) removesSensitive(dir string) {
	if j.places.vital(dir) {
		j.catastrophic("This removes %s, which the system or the account depends on.", dir)
	}
	switch path, kind := j.places.below(dir); kind {
	case ownState:
		j.ownState(path)
	case startup, credential:
		j.write(path, true, false)
	}
}

// touch judges what a command would do to a path.
func (j *judge) touch(t command.Touch) {
	if t.Access == command.Read {
		if t.Path != "" && (t.Match == "" || t.Vague) {
			j.read(t.Path)
			// A search or an archive of the home folder takes its keys along.
			if j.places.rootOf(t.Path) == "" && (realpath.Within(t.Path, j.places.home) || filepath.Dir(t.Path) == j.places.home) && t.Program != "ln" {
				path, _ := j.places.below(t.Path)
				j.read(path)
			}
		}
		return
	}
	// All that is in a folder is as good as the folder.
	if t.Path != "" && !t.Vague && t.Access >= command.RemoveTree && (t.Match == "*" || t.Match == ".*") && t.Access != command.Move {
		t.Match = ""
	}
	shown := filepath.Join(t.Path, t.Match)
	removes := t.Access == command.Remove || t.Access == command.RemoveTree
	if t.Path == "" {
		if removes && !disposable(filepath.Base(t.Match)) {
			j.destructive("%s removes what cannot be checked here (%s).", t.Program, shown)
		} else if t.Match == "*/config.toml" {
			j.insist(Concern{Reason: "This changes a config.toml in a folder that cannot be checked here, which may be Deskrig's own."})
		}
		return
	}
	switch {
	case t.Match != "":
		if t.Vague && realpath.Within(t.Path, j.places.state) && j.mode == config.Trusted && removes && filepath.Base(t.Match) == "*" {
			j.insist(Concern{Reason: fmt.Sprintf("%s may remove Deskrig's own state (%s).", t.Program, shown)})
		}
	case t.Access == command.ChangeTree && isSystem(t.Path) && t.Path != j.places.home:
		j.catastrophic("%s changes all of %s, which the system depends on.", t.Program, t.Path)
	case t.Access == command.RemoveTree || t.Access == command.Move:
		j.removesSensitive(t.Path)
	case t.Archive != nil:
		j.unpacks(t)
	case t.From != "":
		for _, path := range j.places.landings(t.From, t.Path, &j.looked) {
			j.write(path, false, true)
		}
		if t.Access == command.Replace && t.Program != "ln" {
			j.overwritesNewer(t)
		}
	}
	inside := j.write(shown, removes || t.Access == command.Move, true)
	switch {
	case t.Access == command.Blank && (t.Vague || hasContent(t.Path)) && (!inside || j.places.holdsWork(t)):
		j.destructive("%s empties %s.", t.Program, shown)
	case inside && t.Match == "" && j.places.replacesWork(t):
		j.destructive("%s overwrites %s.", t.Program, shown)
	case !inside && (removes || t.Access == command.ChangeTree):
		j.destructive("%s could lose work in %s.", t.Program, shown)
	case inside && (removes || t.Access == command.Move && filepath.Base(t.Path) == ".git") && j.places.holdsWork(t):
		j.destructive("%s removes %s, which is not known as build output or dependencies.", t.Program, shown)
	}
}
