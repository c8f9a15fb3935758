//go:build !linux

package nofollow

import "os"

func readDir(path string) ([]Entry, error) {
	dir, err := Open(path, os.O_RDONLY, 0)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	found, err := dir.ReadDir(-1)
	entries := make([]Entry, len(found))
	for i, entry := range found {
		entries[i] = Entry{Name: entry.Name(), Type: entry.Type(), Cloud: CloudOf(entry.Type(), attributesOf(entry))}
	}
	return entries, err
}
