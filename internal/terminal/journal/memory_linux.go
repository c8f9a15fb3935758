package journal

import "golang.org/x/sys/unix"

func openMemory() (fd int, err error) { return unix.MemfdCreate("deskrig-journal", unix.MFD_CLOEXEC) }
