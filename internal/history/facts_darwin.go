package history

import (
	"io/fs"
	"syscall"
)

func factsOf(info fs.FileInfo) systemFacts {
	stat := info.Sys().(*syscall.Stat_t)
	return systemFacts{inode: stat.Ino, links: uint64(stat.Nlink), uid: stat.Uid, gid: stat.Gid, changed: stat.Ctimespec.Nano()}
}
