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
	for _, set := range j.clients {
		j.clientFiles(set)
	}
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
			j.askIfStrict(j.folderConcern(fmt.Sprintf("This changes %s.", w.Path), w.Path))
		}
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func hasContent(path string) bool {
	info, err := os.Stat(path)
	return err == nil && isFileWithContent(info)
}

// isFileWithContent also counts a cloud file on Windows, which is irregular.
func isFileWithContent(info os.FileInfo) bool {
	return info.Mode().Type()&^os.ModeIrregular == 0 && info.Size() > 0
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
			j.alwaysAsk(concern)
		} else {
			j.ask(concern)
		}
	}
}

// write judges a change by where it is made, and reports whether that is an
// ordinary path inside a root. byCommand is false for Deskrig's own file tools.
func (j *judge) write(path string, removes, byCommand bool) (inRoot bool) {
	var concern Concern
	switch kind := j.places.sensitivityOf(path); {
	case kind == ownState:
		j.denyOwnState(path)
		return false
	case isDisk(path):
		j.catastrophic("This overwrites the device %s.", path)
		return false
	case kind == credential:
		concern = Concern{Reason: fmt.Sprintf("This changes credentials, %s.", path), Subject: "write " + path}
	case kind == startup:
		reason := fmt.Sprintf("This changes %s, which configures a shell, an agent or a login.", path)
		concern = Concern{Reason: reason, Subject: "write " + path}
	case j.places.rootOf(path) != "", byCommand && j.places.isScratch(path):
		if removes && slices.Contains(j.places.roots, path) {
			j.destructive("This removes the whole of %s.", path)
		}
		return true
	case j.sandboxed && !j.policy.NoSandbox && byCommand && !removes:
		return false // the kernel refuses it, so a person's yes would be wasted
	default:
		concern = j.folderConcern(fmt.Sprintf("This changes %s, which is outside the roots.", path), path)
		if !removes || !byCommand {
			concern.Remedy = j.configRemedy("policy", fmt.Sprintf("add %q to roots", cmp.Or(concern.Folder, path)))
		}
	}
	if j.sandboxed && !byCommand {
		concern.Remedy = cmp.Or(concern.Remedy, outOfSandbox)
		j.alwaysAsk(concern) // or a file tool would be the way out of the sandbox
	} else {
		j.ask(concern)
	}
	return false
}

// folderConcern returns a concern that an answer may settle for the path's folder,
// unless that is as wide as a home folder.
func (j *judge) folderConcern(reason, path string) Concern {
	if dir := filepath.Dir(path); !j.places.isVital(dir) {
		return Concern{Reason: reason, Subject: "write", Folder: dir}
	}
	return Concern{Reason: reason, Subject: "write " + path}
}

func (j *judge) denyOwnState(path string) {
	j.deny(Concern{
		Reason: fmt.Sprintf("%s is Deskrig's own state or policy, which no tool may change.", path),
		Remedy: "A person can edit it outside Deskrig.",
	})
}

// removesSensitive judges what goes along when a folder is removed or moved.
func (j *judge) removesSensitive(dir string) {
	if j.places.isVital(dir) {
		j.catastrophic("This removes %s, which the system or the account depends on.", dir)
	}
	switch path, kind := j.places.mostSensitiveIn(dir); kind {
	case ownState:
		j.denyOwnState(path)
	case startup, credential:
		j.write(path, true, false)
	}
}

// touch judges what a command would do to a path.
func (j *judge) touch(t command.Touch) {
	switch {
	case t.Access == command.Read:
		j.touchRead(t)
	case t.Path == "":
		j.touchUnknownPath(t)
	default:
		if coversWholeFolder(t) {
			t.Match = ""
		}
		j.checkContents(t)
		j.checkChange(t)
		j.noteAtStake(t)
	}
}

func isRemoval(t command.Touch) bool {
	return t.Access == command.Remove || t.Access == command.RemoveTree
}

// coversWholeFolder knows `rm -rf DIR/*`, which is as bad as `rm -rf DIR`.
func coversWholeFolder(t command.Touch) bool {
	recursive := t.Access == command.RemoveTree || t.Access == command.ChangeTree
	return recursive && !t.Vague && (t.Match == "*" || t.Match == ".*")
}

func (j *judge) touchRead(t command.Touch) {
	// What a pattern matches follows as touches of its own, if it can be listed.
	if t.Path == "" || (t.Match != "" && !t.Vague) {
		return
	}
	j.read(t.Path)
	// A search or an archive of the home folder takes its keys along.
	nearHome := realpath.Within(t.Path, j.places.home) || filepath.Dir(t.Path) == j.places.home
	if nearHome && j.places.rootOf(t.Path) == "" && t.Program != "ln" {
		path, _ := j.places.mostSensitiveIn(t.Path)
		j.read(path)
	}
}

// touchUnknownPath judges a change below an unknown folder, or on another machine.
func (j *judge) touchUnknownPath(t command.Touch) {
	switch {
	case isRemoval(t) && !isDisposable(filepath.Base(t.Match)):
		j.destructive("%s removes what cannot be checked here (%s).", t.Program, filepath.Join(t.Path, t.Match))
	case t.Match == "*/config.toml":
		j.alwaysAsk(Concern{Reason: "This changes a config.toml in a folder that cannot be checked here, which may be Deskrig's own."})
	}
}

// checkContents judges what lies below a touched folder, or would be put there.
func (j *judge) checkContents(t command.Touch) {
	switch {
	case t.Match != "":
		// The other modes ask about such a removal anyway.
		removesAnything := isRemoval(t) && t.Vague && filepath.Base(t.Match) == "*"
		if removesAnything && j.mode == config.Trusted && realpath.Within(t.Path, j.places.state) {
			j.alwaysAsk(Concern{Reason: fmt.Sprintf("%s may remove Deskrig's own state (%s).", t.Program, filepath.Join(t.Path, t.Match))})
		}
	case t.Access == command.ChangeTree && isSystem(t.Path) && t.Path != j.places.home:
		j.catastrophic("%s changes all of %s, which the system depends on.", t.Program, t.Path)
	case t.Access == command.RemoveTree || t.Access == command.Move:
		j.removesSensitive(t.Path)
	case t.Archive != nil:
		j.unpacks(t)
	case t.From != "":
		for _, path := range j.places.sensitiveDestinations(t.From, t.Path, &j.entriesSeen) {
			j.write(path, false, true)
		}
		if t.Access == command.Replace && t.Program != "ln" {
			j.overwritesNewer(t)
		}
	}
}

// checkChange judges the touched path itself: where it is, and whether work is lost.
func (j *judge) checkChange(t command.Touch) {
	path := filepath.Join(t.Path, t.Match)
	inRoot := j.write(path, isRemoval(t) || t.Access == command.Move, true)
	empties := t.Access == command.Blank && (t.Vague || hasContent(t.Path))
	movesRepository := t.Access == command.Move && filepath.Base(t.Path) == ".git"
	switch {
	case empties && (!inRoot || j.places.holdsWork(t)):
		j.destructive("%s empties %s.", t.Program, path)
	case !inRoot:
		// The kernel keeps a sandboxed command from overwriting it.
		overwrites := takesContent(t) && (!j.sandboxed || j.policy.NoSandbox) && hasContent(path) && j.places.isWorthKeeping(path)
		if isRemoval(t) || t.Access == command.ChangeTree {
			j.destructive("%s could lose work in %s.%s", t.Program, path, j.contents(path))
		} else if overwrites {
			j.destructive("%s overwrites %s, of which history has no copy.", t.Program, path)
		}
	case t.Match == "" && j.places.replacesWork(t):
		j.destructive("%s overwrites %s.", t.Program, path)
	case (isRemoval(t) || movesRepository) && j.places.holdsWork(t):
		j.destructive("%s removes %s, which is not known as build output or dependencies.%s", t.Program, path, j.contents(path))
	}
}
