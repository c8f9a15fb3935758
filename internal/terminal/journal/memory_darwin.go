package journal

import (
	"crypto/rand"
	"unsafe"

	"golang.org/x/sys/unix"
)

// openMemory is shm_open and shm_unlink. A name has at most 31 bytes, and the
// descriptor is closed at exec.
//
//nolint:staticcheck // x/sys has no wrappers for them.
func openMemory() (int, error) {
	name := []byte("/deskrig-" + rand.Text()[:16] + "\x00")
	fd, _, errno := unix.Syscall(unix.SYS_SHM_OPEN, uintptr(unsafe.Pointer(&name[0])), unix.O_RDWR|unix.O_CREAT|unix.O_EXCL, 0o600)
	if errno != 0 {
		return 0, errno
	}
	_, _, _ = unix.Syscall(unix.SYS_SHM_UNLINK, uintptr(unsafe.Pointer(&name[0])), 0, 0)
	return int(fd), nil
}
