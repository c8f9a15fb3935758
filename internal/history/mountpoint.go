package history

// isMountPoint knows the empty folders that Codex's sandbox makes in a project for as long
// as a tool runs, and reports whether one has just come or gone. That is no change.
func isMountPoint(path string, old item, now State) bool {
	switch {
	case old.name != ".agents" && old.name != ".aws" && old.name != ".codex":
		return false
	case old.state.Kind == Absent:
		return now.Kind == Folder && countEntries(path, 0) == 0
	}
	return now.Kind == Absent && old.inside != nil && len(old.inside.items) == 0
}
