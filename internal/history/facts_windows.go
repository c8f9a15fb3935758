package history

import (
	"io/fs"
	"syscall"
)

// factsOf has the time of creation stand in for an inode, and that of the last
// write for the time of a change.
func factsOf(info fs.FileInfo) systemFacts {
	data := info.Sys().(*syscall.Win32FileAttributeData)
	return systemFacts{inode: uint64(data.CreationTime.Nanoseconds()), changed: data.LastWriteTime.Nanoseconds()}
}
