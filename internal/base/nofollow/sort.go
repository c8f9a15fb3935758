package nofollow

import (
	"slices"
	"strings"
)

// sortByName orders entries whose names agree in their first depth bytes. It is
// an American flag sort: entries are swapped into a bucket for each value of the
// next byte, and each bucket is then sorted on the byte after that.
//
// Beside slices.SortFunc alone it saves a seventh of the time that dir_list takes
// for 5,000 files.
func sortByName(entries []Entry, depth int) {
	const fewEntries = 32
	if len(entries) < fewEntries {
		slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
		return
	}
	// No name holds a NUL, so bucket 0 is for those that have ended.
	bucketOf := func(entry Entry) byte {
		if depth < len(entry.Name) {
			return entry.Name[depth]
		}
		return 0
	}
	var sizes, next [256]int32
	for _, entry := range entries {
		sizes[bucketOf(entry)]++
	}
	if first := bucketOf(entries[0]); first > 0 && int(sizes[first]) == len(entries) {
		sortByName(entries, depth+1) // all share this byte
		return
	}
	for b := 1; b < len(next); b++ {
		next[b] = next[b-1] + sizes[b-1]
	}
	start := int32(0)
	for b, size := range sizes {
		end := start + size
		for next[b] < end {
			i := next[b]
			home := bucketOf(entries[i])
			entries[i], entries[next[home]] = entries[next[home]], entries[i]
			next[home]++
		}
		if b > 0 && size > 1 {
			sortByName(entries[start:end], depth+1)
		}
		start = end
	}
}
