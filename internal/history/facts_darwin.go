package history

import (
	"io/fs"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/deskrig/deskrig/internal/base/nofollow"
)

func factsOf(info fs.FileInfo) systemFacts {
	stat := info.Sys().(*syscall.Stat_t)
	facts := systemFacts{
		inode: stat.Ino, links: uint64(stat.Nlink), uid: stat.Uid, gid: stat.Gid, changed: stat.Ctimespec.Nano(),
	}
	if stat.Flags&unix.SF_DATALESS != 0 {
		facts.cloud = nofollow.OnlineOnly
	}
	return facts
}
