package sandbox

import "golang.org/x/sys/unix"

const (
	filteredArch = unix.AUDIT_ARCH_X86_64
	sysOpen      = unix.SYS_OPEN
)
