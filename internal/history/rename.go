package history

import (
	"path/filepath"
	"slices"

	"github.com/deskrig/deskrig/internal/history/linediff"
)

// findRenames maps the place of each entry that a file has moved to, to that of the
// entry that it has left.
func findRenames(entries []Entry) map[int]int {
	leaving := map[uint64][]int{}
	for i := range entries {
		if e := &entries[i]; e.Skip == 0 && e.Before.Version != 0 && e.Before.Version != e.After.Version {
			leaving[e.Before.Version] = append(leaving[e.Before.Version], i)
		}
	}
	renames := map[int]int{}
	for i := range entries {
		e := &entries[i]
		from := leaving[e.After.Version]
		if len(from) > 0 && e.Before.Version != e.After.Version && entries[from[0]].Before.SameContent(e.After) {
			renames[i] = from[0]
			leaving[e.After.Version] = from[1:]
		}
	}
	return renames
}

// Renames maps each path that gets a file from another of the entries' paths to that one.
func Renames(entries []Entry) map[string]string {
	sources := map[string]string{}
	for to, from := range findRenames(entries) {
		sources[entries[to].Path] = entries[from].Path
	}
	return sources
}

// maxCompared bounds the pairs of files that are read to find which became which.
// Past it, only files of the same name are compared.
const maxCompared = 400

// addEditedRenames adds to renames the new files that wanted accepts and that
// resemble a deleted one.
func (h *History) addEditedRenames(entries []Entry, renames map[int]int, wanted func(Entry) bool) {
	taken := map[int]bool{}
	for _, from := range renames {
		taken[from] = true
	}
	var added, deleted []int
	byName := map[string][]int{}
	for i, e := range entries {
		_, isPaired := renames[i]
		switch {
		case isPaired || taken[i]:
		case e.Before.Kind == Absent && e.After.Kind == File && wanted(e):
			added = append(added, i)
		case e.Before.Kind == File && e.After.Kind == Absent:
			deleted = append(deleted, i)
			byName[filepath.Base(e.Path)] = append(byName[filepath.Base(e.Path)], i)
		}
	}
	for _, to := range added {
		candidates := byName[filepath.Base(entries[to].Path)]
		candidates = candidates[:min(len(candidates), 4)]
		if len(added)*len(deleted) <= maxCompared {
			candidates = slices.Concat(candidates, deleted)
		}
		at := slices.IndexFunc(candidates, func(from int) bool { return !taken[from] && h.resemble(entries[from].Before, entries[to].After) })
		if at >= 0 {
			renames[to] = candidates[at]
			taken[candidates[at]] = true
		}
	}
}

func (h *History) resemble(old, fresh State) bool {
	const maxSize = 1 << 20
	if old.Size == 0 || max(old.Size, fresh.Size) > maxSize {
		return false
	}
	texts, _ := h.texts(old, fresh) // what cannot be read resembles nothing
	return texts != nil && !slices.ContainsFunc(texts, linediff.IsBinary) && linediff.Resembles(texts[0], texts[1])
}

// followRenames has a moved file go back with the work that has been done on it
// since. It does so by editing the entries.
func (w *rewind) followRenames(c *Change, entries []Entry) error {
	renames := findRenames(entries)
	w.history.addEditedRenames(entries, renames, func(e Entry) bool { return !e.After.SameContent(w.places[e.Path].wanted) })
	for to, from := range renames {
		arrived, left := &entries[to].After, &entries[from].Before
		there := w.places[entries[to].Path]
		if there.left != "" {
			w.places[entries[from].Path].left = there.left
			continue
		}
		now := there.wanted
		if now.Kind != arrived.Kind || (arrived.Held() && !arrived.SameContent(now) && !w.history.resemble(*arrived, now)) {
			continue
		}
		if !left.SameContent(*arrived) {
			merged, clean, err := w.merge(Entry{Before: *left, After: *arrived}, now, false)
			if err != nil {
				return err
			}
			if !clean {
				w.conflicts = append(w.conflicts, conflict{entries[to].Path, c})
			}
			now = merged
		}
		now.Mode = revertMode(there.wanted.Mode, left.Mode, arrived.Mode)
		*arrived = there.wanted
		*left = now
	}
	return nil
}
