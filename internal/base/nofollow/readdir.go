package nofollow

import (
	"io/fs"
	"slices"
	"strings"
)

// Entry is a name in a folder. Type holds only the type bits of its mode.
type Entry struct {
	Name string
	Type fs.FileMode
}

// packed holds entries without a pointer for the collector to follow: each is a
// name, a NUL, and the upper two bytes of its mode.
type packed struct {
	data  []byte
	count int
}

func (p *packed) add(name []byte, kind fs.FileMode) {
	p.data, p.count = append(append(p.data, name...), 0, byte(kind>>24), byte(kind>>16)), p.count+1
}

// ReadDir returns a folder's entries in the order of their names' bytes.
func ReadDir(path string) ([]Entry, error) {
	found, err := readDir(path)
	return found.sorted(), err
}

// sorted returns each name once, though a folder may give one twice.
func (p *packed) sorted() []Entry {
	text, keys := string(p.data), make([]uint64, 2*p.count)
	keys, spare := keys[:p.count], keys[p.count:]
	at := 0
	for i := range keys {
		keys[i], at = uint64(at), at+strings.IndexByte(text[at:], 0)+3
	}
	sortNames(text, keys, spare, 0)
	entries := make([]Entry, 0, len(keys))
	for _, key := range keys {
		rest := text[uint32(key):]
		end := strings.IndexByte(rest, 0)
		if len(entries) == 0 || entries[len(entries)-1].Name != rest[:end] {
			entries = append(entries, Entry{rest[:end], fs.FileMode(rest[end+1])<<24 | fs.FileMode(rest[end+2])<<16})
		}
	}
	return entries
}

// sortNames orders names that agree up to depth. A key's lower half is where its
// name starts in text, and the upper half gets the name's next four bytes, so
// that most of the work is on numbers. Comparing the names themselves takes half
// as long as reading them from the kernel.
func sortNames(text string, keys, spare []uint64, depth int) {
	var differing uint64
	for i, key := range keys {
		key = uint64(uint32(key))
		for at, shift := int(key)+depth, 56; shift >= 32 && text[at] != 0; at, shift = at+1, shift-8 {
			key |= uint64(text[at]) << shift
		}
		keys[i] = key
		differing |= key ^ keys[0]
	}
	if len(keys) < 128 {
		slices.Sort(keys)
		differing = 0
	}
	for shift := 32; shift < 64; shift += 8 {
		if byte(differing>>shift) != 0 {
			sortByByte(keys, spare, shift)
		}
	}
	for start, end := 0, 0; start < len(keys); start = end {
		for end < len(keys) && keys[end]>>32 == keys[start]>>32 {
			end++
		}
		if goesOn := byte(keys[start]>>32) != 0; goesOn && end-start > 1 {
			sortNames(text, keys[start:end], spare, depth+4)
		}
	}
}

// sortByByte is one stable pass of a radix sort.
func sortByByte(keys, spare []uint64, shift int) {
	var next [257]uint32
	for _, key := range keys {
		next[int(byte(key>>shift))+1]++
	}
	for b := range 256 {
		next[b+1] += next[b]
	}
	for _, key := range keys {
		spare[next[byte(key>>shift)]] = key
		next[byte(key>>shift)]++
	}
	copy(keys, spare)
}
