package command

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/deskrig/deskrig/internal/base/realpath"
)

const (
	// maxEntries bounds the folder entries that one glob looks at.
	maxEntries = 20_000

	// lookupCost is a path's resolution, in steps.
	lookupCost = 20
)

// touch notes an access to whatever a word names.
func (a *analyser) touch(program string, access Access, word string) {
	if word == "" || a.inScript || isStream(word) {
		return
	}
	afterTest := access == Replace && a.hasTested
	if afterTest {
		access = Write
	}
	for _, full := range a.absolute(word) {
		if !a.spend(lookupCost + len(full)/8) {
			continue
		}
		t := Touch{Program: program, Access: access, AfterTest: afterTest}
		if a.remote {
			a.touchRemote(t, full)
		} else {
			a.touchLocal(t, full)
		}
	}
}

// touchRemote notes only removals, and none in the other machine's temp folder.
func (a *analyser) touchRemote(t Touch, full string) {
	inTemp := Known(full) && strings.HasPrefix(path.Clean(full), "/tmp/")
	if !inTemp && (t.Access == Remove || t.Access == RemoveTree) {
		a.touchUnlocated(t, full)
	}
}

func (a *analyser) touchLocal(t Touch, full string) {
	firstPlaceholder := strings.IndexFunc(full, func(r rune) bool { return r >= rune(unknown[0]) && r <= rune(globBracket[0]) })
	switch {
	case a.speculative && hasUnknown(full):
	case firstPlaceholder == 0 && !a.speculative:
		a.touchUnlocated(t, full)
	case firstPlaceholder < 0:
		a.touchExactly(t, full)
	default:
		cut := strings.LastIndexByte(full[:firstPlaceholder], '/') + 1
		a.touchMatches(t, full[:cut], full[cut:])
	}
}

// touchUnlocated notes an access to a path that cannot be looked at from here.
func (a *analyser) touchUnlocated(t Touch, full string) {
	t.Match = strings.TrimRight(render(full, "*"), "/")
	t.Vague = true
	a.plan.Touches = append(a.plan.Touches, t)
}

// isStream knows the paths that are no files, and must not be resolved here:
// they would name the daemon's own descriptors.
func isStream(path string) bool {
	if rest, ok := strings.CutPrefix(path, "/dev/"); ok && !strings.Contains(rest, "..") {
		name, _, _ := strings.Cut(rest, "/")
		return inList("null zero full random urandom stdin stdout stderr tty fd pts tcp udp", name)
	}
	return strings.HasPrefix(path, "/proc/self/fd/") && !strings.Contains(path, "..")
}

func (a *analyser) touchExactly(t Touch, full string) {
	resolve := realpath.Resolve
	// Removing a link removes the link, unless a slash follows its name.
	if (t.Access == Remove || t.Access == RemoveTree || t.Access == Move) && !strings.HasSuffix(full, "/") {
		resolve = realpath.Entry
	}
	t.Path, _ = resolve(a.withDrive(full))
	t.Named = filepath.Clean(a.withDrive(full))
	if t.Path == "" {
		t.Match = full
		t.Vague = true
	}
	if t.Access == Replace && t.Program == "ln" {
		_, err := os.Readlink(full)
		t.Link = err == nil
	}
	a.plan.Touches = append(a.plan.Touches, t)
}

// withDrive gives a path such as /tmp a drive, on a system that has drives.
func (a *analyser) withDrive(full string) string {
	if filepath.IsAbs(full) {
		return full
	}
	return filepath.VolumeName(a.Dir) + full
}

// touchMatches notes an access to a pattern below a folder, and then to the
// entries that match it now.
func (a *analyser) touchMatches(t Touch, dir, pattern string) {
	whole := t
	whole.Path, _ = realpath.Resolve(a.withDrive(dir))
	whole.Match = path.Clean(render(pattern, "*"))
	if strings.Contains("/"+pattern+"/", "/../") {
		whole.Path = ""
	}
	parts := strings.Split(strings.TrimRight(pattern, "/"), "/")
	whole.Vague = whole.Path == "" || slices.ContainsFunc(parts, func(part string) bool {
		// An unknown inside a name is a wildcard; a whole one may be any path.
		mayBeAnyPath := hasUnknown(part) && (len(part) == 1 || t.Access == RemoveTree)
		return mayBeAnyPath || strings.Contains(part, globStar+globStar)
	})
	var matches []string
	if !whole.Vague {
		var complete bool
		matches, complete = a.glob(dir, parts)
		whole.Vague = !complete
	}
	a.plan.Touches = append(a.plan.Touches, whole)
	for _, match := range matches {
		if strings.HasSuffix(pattern, "/") {
			match += "/"
		}
		if a.spend(lookupCost) {
			a.touchExactly(t, match)
		}
	}
}

func (a *analyser) glob(dir string, parts []string) (matches []string, complete bool) {
	matches = []string{strings.TrimSuffix(dir, "/")}
	seen := 0
	for _, part := range parts {
		pattern := a.foldCase(strings.ReplaceAll(render(part, "*"), "[!", "[^"))
		matchesHidden := strings.HasPrefix(part, ".") || a.ignoresCase()
		var next []string
		for _, parent := range matches {
			if Known(part) {
				next = append(next, parent+"/"+part)
				continue
			}
			for _, name := range readNames(parent + "/") {
				seen++
				if seen > maxEntries || !a.spend(1) {
					return nil, false
				}
				matched, _ := path.Match(pattern, a.foldCase(name))
				if matched && (name[0] != '.' || matchesHidden) {
					next = append(next, parent+"/"+name)
				}
			}
		}
		matches = next
	}
	return matches, true
}

// readNames lists a folder. The slash at its end keeps a FIFO from being opened.
func readNames(dir string) []string {
	file, err := os.Open(dir)
	if err != nil {
		return nil
	}
	defer file.Close()
	list, _ := file.Readdirnames(maxEntries + 1)
	return list
}
