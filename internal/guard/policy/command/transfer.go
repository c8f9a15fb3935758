package command

import (
	"path"
	"path/filepath"
	"slices"
	"strings"
)

func (a *analyser) transfer(program string, words []string) {
	t := readTransfer(program, words)
	if program == "rsync" && t.args.has("-n --dry-run") {
		return
	}
	isDelete := func(f flag) bool { return f.name == "--del" || strings.HasPrefix(f.name, "--delete") }
	if slices.ContainsFunc(t.args.flags, isDelete) {
		a.touch(program, RemoveTree, t.target+"/"+unknown)
	}
	targetIsFolder := isDir(a.absolute(t.target)[0]) || strings.HasSuffix(t.target, "/")
	t.intoFolder = (t.intoFolder || targetIsFolder) && !t.args.has("-T")
	for _, source := range t.sources {
		found := a.touchSource(&t, source)
		a.touchDestination(&t, source, found)
	}
	if len(t.sources) == 0 && program == "install" {
		a.touch(program, Write, t.target)
	}
}

// touchSource returns the touches that it adds, which are several for a glob.
func (a *analyser) touchSource(t *transfer, source string) []Touch {
	before := len(a.plan.Touches)
	removesSource := t.args.has("--remove-source-files")
	switch {
	case t.program == "mv" && t.target == "/dev/null", t.toRemote && removesSource:
		a.touch(t.program, RemoveTree, source)
	case t.program == "mv", removesSource:
		a.touch(t.program, Move, source)
	case t.program == "ln" && !t.args.has("-s --symbolic"):
		a.touch(t.program, Write, source) // the file can be changed by its new name
	case !t.isRemote(source):
		a.touch(t.program, Read, source)
	}
	return a.plan.Touches[before:]
}

func (a *analyser) touchDestination(t *transfer, source string, found []Touch) {
	// To rsync, a slash after a folder's name means its entries.
	keepsName := t.intoFolder && (t.program != "rsync" || !strings.HasSuffix(source, "/"))
	destinationOf := func(name string) string {
		if keepsName {
			return t.target + "/" + name
		}
		return t.target
	}
	destination := destinationOf(path.Base(source))
	switch {
	case source == "/dev/null":
		a.touch(t.program, Blank, destination)
	case len(found) == 1 && found[0].Match == "":
		a.touchCopy(t.program, t.targetAccess(), found[0].Path, destination)
	default:
		a.touch(t.program, Write, destination)
		for _, match := range found {
			if match.Match == "" {
				a.touchCopy(t.program, t.targetAccess(), match.Path, destinationOf(filepath.Base(match.Path)))
			}
		}
	}
	a.recordWrite(destination, a.writtenText(source))
}

// touchCopy notes a write that brings all that is below a real path along.
func (a *analyser) touchCopy(program string, access Access, from, destination string) {
	before := len(a.plan.Touches)
	a.touch(program, access, destination)
	for i := before; i < len(a.plan.Touches); i++ {
		a.plan.Touches[i].From = from
	}
}
