package history

import (
	"maps"
	"slices"
)

// SelectRedo returns a selection whose undo brings back what some changes did at these
// paths, or with nil at all of theirs. Unlike the undo of an undo it brings back no
// other change, and it is the same however many undos took them back.
func (h *History) SelectRedo(from *Selection, paths []string) (*Selection, error) {
	entries, _, err := h.Net(from)
	if err != nil {
		return nil, err
	}
	standing, err := h.standingPaths(from)
	if err != nil {
		return nil, err
	}
	named := map[string]bool{}
	for _, path := range paths {
		named[path] = true
	}
	wanted := func(path string) bool { return paths == nil || named[path] }
	var places []int
	for i := range entries {
		e := &entries[i]
		e.Before, e.After = e.After, e.Before
		if wanted(e.Path) {
			places = append(places, i)
		}
	}
	for _, place := range withFolders(entries, places, func(place int) bool { return standing[entries[place].Path] }) {
		named[entries[place].Path] = true
	}
	entries = slices.DeleteFunc(entries, func(e Entry) bool { return !wanted(e.Path) })
	undoes, err := h.revive(from, wanted, false)
	return madeUp(from.Latest, entries, undoes), err
}

// revival works out what a redo's record must say for some changes to count as standing again.
type revival struct {
	*view
	selected map[uint64]bool

	// undoes has the entries that the record takes back, by their changes.
	undoes map[uint64][]int

	// undosRead saves reading an undo again for each of its paths.
	undosRead map[uint64]*Change
}

// revive returns the references for a redo at some paths. With partly, only some of
// their lines come back.
func (h *History) revive(from *Selection, wanted func(path string) bool, partly bool) ([]reference, error) {
	v, err := h.view()
	if err != nil {
		return nil, err
	}
	defer v.close()
	r := revival{view: v, selected: map[uint64]bool{}, undoes: map[uint64][]int{}, undosRead: map[uint64]*Change{}}
	for _, p := range from.parts {
		r.selected[p.change.seq] = true
	}
	var references []reference
	for _, p := range from.parts {
		for _, place := range p.places {
			path := p.change.Entries[place].Path
			if !wanted(path) {
				continue
			}
			if partly && v.isUndone(p.change.seq, place, path) {
				references = append(references, someLinesOf(p.change))
			}
			for _, u := range v.undos[p.change.seq] {
				if u.names(place) || (u.Lines && !partly) {
					r.cancel(u, path)
				}
			}
		}
	}
	for _, seq := range slices.Sorted(maps.Keys(r.undoes)) {
		places := slices.Compact(slices.Sorted(slices.Values(r.undoes[seq])))
		references = append(references, reference{Seq: seq, Entries: places, Settles: r.undosRead[seq] != nil})
	}
	return references, nil
}

func (ref reference) names(place int) bool {
	_, named := slices.BinarySearch(ref.Entries, place)
	return named || ref.Entries == nil
}

// cancel takes an undo back at one path. What else it undid there stays undone.
func (r revival) cancel(u undoing, path string) {
	places := r.placesIn(u.by)
	there, found := places[path]
	if !found {
		there = -1
	}
	if places == nil || (u.Lines && !found) || r.isUndone(u.by, there, path) {
		return
	}
	r.undoes[u.by] = append(r.undoes[u.by], there)
	for _, other := range r.undoesOf(u.by) {
		if r.selected[other.Seq] {
			continue
		}
		if place, has := r.placesIn(other.Seq)[path]; has && other.names(place) {
			r.undoes[other.Seq] = append(r.undoes[other.Seq], place)
		}
	}
}

func (r revival) undoesOf(undo uint64) []reference {
	if at, found := r.find(undo); found && r.undosRead[undo] == nil {
		r.undosRead[undo], _ = r.read(at, always) // placesIn has just read it
	}
	if c := r.undosRead[undo]; c != nil {
		return c.Undoes
	}
	return nil
}
