package history

import (
	"cmp"
	"path/filepath"
	"slices"
)

// withFolders adds, to the places of some entries that are to be taken back, the folders that
// came or went with them. A deleted folder then returns with its own mode, and a new one goes
// with its last file. isGone knows the entries that have been taken back before.
func withFolders(entries []Entry, places []int, isGone func(place int) bool) []int {
	isSelected := make([]bool, len(entries))
	for _, place := range places {
		isSelected[place] = true
	}
	deepestFirst := allPlaces(entries)
	slices.SortFunc(deepestFirst, func(a, b int) int { return cmp.Compare(len(entries[b].Path), len(entries[a].Path)) })

	holdsSelected, holdsOthers := map[string]bool{}, map[string]bool{}
	for _, place := range deepestFirst {
		e := &entries[place]
		wasDeleted := e.Before.Kind == Folder && e.After.Kind == Absent
		wasMade := e.Before.Kind == Absent && e.After.Kind == Folder
		switch dir := filepath.Dir(e.Path); {
		case isSelected[place]:
			holdsSelected[dir] = true
		case e.Path == "" || isGone(place):
		case holdsSelected[e.Path] && (wasDeleted || (wasMade && !holdsOthers[e.Path])):
			places = append(places, place)
			holdsSelected[dir] = true
		default:
			holdsOthers[dir] = true
		}
	}
	slices.Sort(places)
	return places
}

func allPlaces(entries []Entry) []int {
	places := make([]int, len(entries))
	for i := range places {
		places[i] = i
	}
	return places
}
