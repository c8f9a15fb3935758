package nofollow

import "io/fs"

// Cloud says whether a file is a placeholder of a sync service, such as OneDrive.
type Cloud uint8

// Only Windows has Downloaded.
const (
	NotCloud Cloud = iota
	Downloaded
	OnlineOnly // reading it downloads it
)

// CloudOf takes an entry's type and its Windows file attributes. A placeholder is a
// reparse point, which package os calls irregular whether or not its content is there.
// So is a junction, which has the attribute of a folder.
func CloudOf(kind fs.FileMode, attributes uint32) Cloud {
	const directory, offline, recallOnOpen, recallOnDataAccess = 0x10, 0x1000, 0x40000, 0x400000
	switch {
	case kind&^fs.ModeIrregular != 0, attributes&directory != 0:
		return NotCloud
	case attributes&(offline|recallOnOpen|recallOnDataAccess) != 0:
		return OnlineOnly
	case kind == fs.ModeIrregular:
		return Downloaded
	}
	return NotCloud
}
