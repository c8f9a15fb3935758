//go:build unix

package history

import (
	"errors"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

func lstat(path string) (fs.FileInfo, error) { return os.Lstat(path) }

func withTimeOfChange(_ string, info fs.FileInfo) fs.FileInfo { return info }

// scannedFolder is a folder's descriptor. It spares the kernel walking the whole path of each file.
type scannedFolder int

func openFolder(dir string) (scannedFolder, error) {
	for {
		fd, err := unix.Open(dir, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
		if !errors.Is(err, unix.EINTR) {
			return scannedFolder(fd), err
		}
	}
}

func (f scannedFolder) close() { unix.Close(int(f)) }

// isStill is item.isStill without a FileInfo, which saved a fifth of a full scan's CPU time.
// For a folder that is looked into, it reports that its mode and its names are the same.
func (f scannedFolder) isStill(it *item) bool {
	changed := it.changed
	if it.inside != nil {
		changed = it.inside.changed
	}
	var stat unix.Stat_t
	if changed == 0 || unix.Fstatat(int(f), it.name, &stat, unix.AT_SYMLINK_NOFOLLOW) != nil {
		return false
	}
	isSameMode := it.state.Kind == Link || fs.FileMode(stat.Mode).Perm() == it.state.Mode.Perm()
	switch {
	case !isSameMode || changed != stat.Ctim.Nano():
		return false
	case it.inside != nil:
		return stat.Mode&unix.S_IFMT == unix.S_IFDIR
	}
	return it.state.Version == versionOf(stat.Size, stat.Mtim.Nano(), stat.Ino)
}
