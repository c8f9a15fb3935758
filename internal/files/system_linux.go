package files

import (
	"context"
	"os"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/deskrig/deskrig/internal/base/nofollow"
	"github.com/deskrig/deskrig/internal/base/spawn"
)

func changeTime(stat *syscall.Stat_t) int64 { return stat.Ctim.Nano() }

// settle sees to it that a file's data reaches the disk before its new name
// does. Ext4 and Btrfs do that themselves for a rename that replaces a file.
func settle(file *os.File) error {
	var disk unix.Statfs_t
	if unix.Fstatfs(int(file.Fd()), &disk) == nil && (disk.Type == unix.EXT4_SUPER_MAGIC || uint32(disk.Type) == unix.BTRFS_SUPER_MAGIC) {
		return nil
	}
	return file.Sync()
}

// dropInherited takes from a new file the access list that its folder gave it,
// which may admit people whom the file that it replaces did not.
func dropInherited(file *os.File) {
	const list = "system.posix_acl_access"
	if n, _ := unix.Fgetxattr(int(file.Fd()), list, nil); n > 0 {
		_ = unix.Fremovexattr(int(file.Fd()), list)
	}
}

// hasFixedAccessList is never so: here an access list is an attribute.
func hasFixedAccessList(*os.File) bool { return false }

// mayBeOpen spares a search of every process: the kernel grants a write lease
// only on a file that nobody else has open.
func mayBeOpen(path string) bool {
	file, _, err := openRegular(path, os.O_RDONLY)
	if err != nil {
		return true
	}
	defer file.Close()
	_, err = unix.FcntlInt(file.Fd(), unix.F_SETLEASE, unix.F_WRLCK)
	// A child that is being started shares the descriptor, and would keep the lease.
	_, _ = unix.FcntlInt(file.Fd(), unix.F_SETLEASE, unix.F_UNLCK)
	return err != nil
}

// openFiles maps each file that a process we may inspect has open, is running
// or works in, to that process.
func openFiles(_ context.Context, _ spawn.Env, onlyWritten bool) (map[string]string, error) {
	processes, err := nofollow.ReadDir("/proc")
	open, target := map[string]string{}, make([]byte, unix.PathMax)
	for _, process := range processes {
		// What we have open ourselves is only being read, or about to be closed.
		if pid, err := strconv.Atoi(process.Name); err != nil || pid == os.Getpid() {
			continue
		}
		dir := "/proc/" + process.Name
		links := []string{dir + "/exe", dir + "/cwd"}
		descriptors, _ := nofollow.ReadDir(dir + "/fd")
		for _, fd := range descriptors {
			links = append(links, dir+"/fd/"+fd.Name)
		}
		for _, link := range links {
			n, err := unix.Readlink(link, target)
			if err == nil && target[0] == '/' && (!onlyWritten || isForWriting(link)) {
				open[string(target[:n])] = process.Name
			}
		}
	}
	return open, err
}

// isForWriting goes by the mode of a descriptor's link, which proc(5) gives as that of the open.
func isForWriting(link string) bool {
	info, err := os.Lstat(link)
	return err == nil && info.Mode()&0o222 == 0o200
}
