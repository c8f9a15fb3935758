package deps

import (
	"os"

	"golang.org/x/sys/unix"
)

// cloned reports whether APFS has made a copy that shares the file's blocks.
func cloned(file *os.File, folder *os.Root, name string) bool {
	dir, err := folder.Open(".")
	if err != nil {
		return false
	}
	defer dir.Close()
	return unix.Fclonefileat(int(file.Fd()), int(dir.Fd()), name, 0) == nil
}
