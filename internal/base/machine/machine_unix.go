//go:build unix

package machine

import "golang.org/x/sys/unix"

func disk(dir string) Space {
	var fs unix.Statfs_t
	if unix.Statfs(dir, &fs) != nil {
		return Space{}
	}
	return Space{Total: fs.Blocks * blockSize(&fs), Available: fs.Bavail * blockSize(&fs)}
}
