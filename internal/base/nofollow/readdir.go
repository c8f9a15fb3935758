package nofollow

import "io/fs"

// Entry is a name in a folder. Type holds only the type bits of its mode.
type Entry struct {
	Name  string
	Type  fs.FileMode
	Cloud Cloud
}

// IsFile reports whether the entry is a plain file, here or in the cloud.
func (e Entry) IsFile() bool { return e.Type.IsRegular() || e.Cloud != NotCloud }

// ReadDir returns a folder's entries in the order of their names' bytes.
func ReadDir(path string) ([]Entry, error) {
	entries, err := readDir(path)
	// A name may come twice: if the folder changes meanwhile, or is read in ranges.
	return sortedByName(entries), err
}
