package command

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// transfer follows the programs that take sources and then a destination.
func (a *analyser) transfer(name string, words []string) {
	valued := "-t --target-directory -S --suffix"
	switch name {
	case "install":
		valued += " -m --mode -o -g"
	case "scp":
		valued = "-i -P -o -F -J -l -c"
	case "rsync":
		valued = "-e --rsh -f --filter --exclude --include --exclude-from --files-from"
	}
	args := readArguments(words, valued)
	sources := args.operands
	target, into := args.value("-t --target-directory")
	switch into = into && name != "rsync"; {
	case name == "rsync" && args.has("-n --dry-run"):
		return
	case name == "ln" && len(sources) == 1 && !into:
		target = "."
	case !into && len(sources) > 0:
		sources, target = sources[:len(sources)-1], sources[len(sources)-1]
	}
	elsewhere := func(word string) bool {
		host, _, ok := strings.Cut(word, ":")
		return ok && len(host) > 1 && !strings.Contains(host, "/") && (name == "scp" || name == "rsync")
	}
	leaves := elsewhere(target)
	if leaves {
		target = unknown + "/" + path.Base(target)
	}
	if slices.ContainsFunc(args.flags, func(f flag) bool { return f.name == "--del" || strings.HasPrefix(f.name, "--delete") }) {
		a.touch(name, RemoveTree, target+"/"+unknown)
	}
	info, err := os.Stat(a.absolute(target)[0])
	into = (into || err == nil && info.IsDir() || strings.HasSuffix(target, "/")) && !args.has("-T")
	arrival := Replace
	if args.has("-n --no-clobber -i -b --backup -u --update --ignore-existing") || name == "ln" && !args.has("-f --force") {
		arrival = Write
	}
	for _, source := range sources {
		before := len(a.plan.Touches)
		switch {
		case name == "mv" && target == "/dev/null", leaves && args.has("--remove-source-files"):
			a.touch(name, RemoveTree, source)
		case name == "mv" || args.has("--remove-source-files"):
			a.touch(name, Move, source)
		case name == "ln" && !args.has("-s --symbolic"):
			a.touch(name, Write, source) // the file can be changed by its new name
		case !elsewhere(source):
			a.touch(name, Read, source)
		}
		found := a.plan.Touches[before:]
		// To rsync, a slash after a folder's name means its entries.
		named, destination := into && (name != "rsync" || !strings.HasSuffix(source, "/")), target
		if named {
			destination += "/" + path.Base(source)
		}
		switch {
		case source == "/dev/null":
			a.touch(name, Blank, destination)
		case len(found) == 1 && found[0].Match == "":
			a.arrive(name, arrival, found[0].Path, destination)
		default:
			a.touch(name, Write, destination)
			for _, match := range found {
				if match.Match == "" && named {
					a.arrive(name, arrival, match.Path, target+"/"+filepath.Base(match.Path))
				} else if match.Match == "" {
					a.arrive(name, arrival, match.Path, target)
				}
			}
		}
		a.fill(destination, a.content(source))
	}
	if len(sources) == 0 && name == "install" {
		a.touch(name, Write, target)
	}
}

// arrive notes a write that brings all that is below a real path along.
func (a *analyser) arrive(program string, access Access, from, destination string) {
	before := len(a.plan.Touches)
	a.touch(program, access, destination)
	for i := before; i < len(a.plan.Touches); i++ {
		a.plan.Touches[i].From = from
	}
}
