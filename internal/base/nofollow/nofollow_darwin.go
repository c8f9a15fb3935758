package nofollow

import (
	"io/fs"

	"golang.org/x/sys/unix"
)

const searchOnly = unix.O_RDONLY

func openDirect(path string, flag int, perm uint32) (int, error) {
	return unix.Open(path, flag|always|unix.O_NOFOLLOW_ANY, perm)
}

func renameExclusive(fromDir int, from string, toDir int, to string) error {
	return unix.RenameatxNp(fromDir, from, toDir, to, unix.RENAME_EXCL)
}

// attributesOf returns what only Windows has.
func attributesOf(fs.DirEntry) uint32 { return 0 }
