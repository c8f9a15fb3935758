package history

import (
	"maps"
	"slices"
	"time"

	"github.com/deskrig/deskrig/internal/history/legacy"
)

// Lookup describes the changes that have these ids, however old they are. One that has
// been dropped is left out.
func (h *History) Lookup(ids []string) ([]Summary, error) {
	groups := map[uint64][]*Change{}
	for _, id := range ids {
		groups[h.seqOf(id)] = nil
	}
	delete(groups, 0)
	summaries, err := h.summarizeGroups(groups)
	if !slices.ContainsFunc(ids, legacy.IsID) {
		return summaries, err
	}
	for _, c := range h.older.Recent(len(ids), func(c *legacy.Change) bool { return slices.Contains(ids, c.ID) }) {
		summaries = append(summaries, h.summarizeOlder(c))
	}
	return summaries, err
}

func (h *History) summarizeGroups(groups map[uint64][]*Change) (summaries []Summary, err error) {
	if len(groups) == 0 {
		return nil, nil
	}
	v, err := h.view()
	if err != nil {
		return nil, err
	}
	defer v.close()
	order := slices.Sorted(maps.Keys(groups))
	wanted := func(c *Change) bool {
		v.regroup(c)
		_, isAsked := groups[c.group()]
		return isAsked && c.Joins == 0
	}
	err = v.each(v.backward(time.Time{}, &order[0]), wanted, func(c *Change) bool {
		groups[c.group()] = append(groups[c.group()], c)
		return true
	})
	for _, group := range slices.Backward(order) {
		if len(groups[group]) > 0 {
			summaries = append(summaries, v.summarize(groups[group]))
		}
	}
	return summaries, err
}

// FileChange is what some changes did to one file or link.
type FileChange struct {
	Entry

	// From is where it was before, which is Path unless it was renamed.
	From string

	// Undone says that every one of the changes has been taken back here.
	Undone bool
}

// Files is Net by file: without folders, and with the two ends of a rename joined.
func (h *History) Files(s *Selection) ([]FileChange, []Left, error) {
	entries, left, err := h.Net(s)
	if err != nil {
		return nil, nil, err
	}
	standing, err := h.standingPaths(s)
	var files []FileChange
	for _, pair := range h.pairUp(entries) {
		// A patch has a file that became a link twice.
		if last := len(files) - 1; last >= 0 && files[last].Path == pair.Path {
			files[last].After = pair.After
			continue
		}
		files = append(files, FileChange{Entry: pair.Entry, From: pair.from, Undone: !standing[pair.Path] && !standing[pair.from]})
	}
	return files, left, err
}

func (h *History) standingPaths(s *Selection) (map[string]bool, error) {
	v, err := h.view()
	if err != nil {
		return nil, err
	}
	defer v.close()
	standing := map[string]bool{}
	for _, p := range s.parts {
		for _, place := range p.places {
			if path := p.change.Entries[place].Path; !v.isUndone(p.change.seq, place, path) {
				standing[path] = true
			}
		}
	}
	return standing, nil
}
