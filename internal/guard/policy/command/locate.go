package command

import (
	"os"
	"path"
	"path/filepath"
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
	if access == Replace && a.careful {
		access = Write
	}
	for _, full := range a.absolute(word) {
		t := Touch{Program: program, Access: access}
		first := strings.IndexFunc(full, func(r rune) bool { return r >= rune(unknown[0]) && r <= rune(class[0]) })
		switch {
		case !a.spend(lookupCost + len(full)/8):
		case a.remote && strings.HasPrefix(path.Clean(full), "/tmp/") && Known(full):
		case a.remote && (access == Remove || access == RemoveTree), !a.remote && first == 0 && !a.guessing:
			t.Match, t.Vague = strings.TrimRight(spell(full, "*"), "/"), true
			a.plan.Touches = append(a.plan.Touches, t)
		case a.remote, a.guessing && vague(full):
		case first < 0:
			a.touchExactly(t, full)
		default:
			cut := strings.LastIndexByte(full[:first], '/') + 1
			a.touchMatches(t, full[:cut], full[cut:])
		}
	}
}

// isStream knows the paths that are no files, and must not be resolved here:
// they would name the daemon's own descriptors.
func isStream(path string) bool {
	if rest, ok := strings.CutPrefix(path, "/dev/"); ok && !strings.Contains(rest, "..") {
		name, _, _ := strings.Cut(rest, "/")
		return listed("null zero full random urandom stdin stdout stderr tty fd pts tcp udp", name)
	}
	return strings.HasPrefix(path, "/proc/self/fd/") && !strings.Contains(path, "..")
}

func (a *analyser) touchExactly(t Touch, full string) {
	resolve := realpath.Resolve
	// Removing a link removes the link, unless a slash follows its name.
	if (t.Access == Remove || t.Access == RemoveTree || t.Access == Move) && !strings.HasSuffix(full, "/") {
		resolve = realpath.Entry
	}
	if t.Path, _ = resolve(a.rooted(full)); t.Path == "" {
		t.Match, t.Vague = full, true
	}
	if t.Access == Replace && t.Program == "ln" {
		_, err := os.Readlink(full)
		t.Link = err == nil
	}
	a.plan.Touches = append(a.plan.Touches, t)
}

// rooted gives a path such as /tmp a drive, on a system that has drives.
func (a *analyser) rooted(full string) string {
	if filepath.IsAbs(full) {
		return full
	}
	return filepath.VolumeName(a.Dir) + full
}

// touchMatches notes an access to a pattern below a folder, and then to the
// entries that match it now.
func (a *analyser) touchMatches(t Touch, dir, pattern string) {
	whole := t
	whole.Path, _ = realpath.Resolve(a.rooted(dir))
	whole.Match = path.Clean(spell(pattern, "*"))
	if strings.Contains("/"+pattern+"/", "/../") {
		whole.Path = ""
	}
	parts := strings.Split(strings.TrimRight(pattern, "/"), "/")
	whole.Vague = whole.Path == ""
	for _, part := range parts {
		// An unknown inside a name is a wildcard; a whole one may be any path.
		whole.Vague = whole.Vague || vague(part) && (len(part) == 1 || t.Access == RemoveTree) || strings.Contains(part, star+star)
	}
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
	matches, seen := []string{strings.TrimSuffix(dir, "/")}, 0
	for _, part := range parts {
		pattern := strings.ReplaceAll(spell(part, "*"), "[!", "[^")
		var next []string
		for _, parent := range matches {
			if Known(part) {
				next = append(next, parent+"/"+part)
				continue
			}
			for _, name := range names(parent + "/") {
				if seen++; seen > maxEntries || !a.spend(1) {
					return nil, false
				}
				if ok, _ := path.Match(a.folded(pattern), a.folded(name)); ok && (name[0] != '.' || part[0] == '.' || a.ignoresCase()) {
					next = append(next, parent+"/"+name)
				}
			}
		}
		matches = next
	}
	return matches, true
}

// names lists a folder. The slash at its end keeps a FIFO from being opened.
func names(dir string) []string {
	file, err := os.Open(dir)
	if err != nil {
		return nil
	}
	defer file.Close()
	list, _ := file.Readdirnames(maxEntries + 1)
	return list
}
