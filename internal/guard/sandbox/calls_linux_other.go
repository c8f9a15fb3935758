//go:build linux && !amd64

package sandbox

import "golang.org/x/sys/unix"

// The only other processor with a filter has no open but openat.
const (
	filteredArch = unix.AUDIT_ARCH_AARCH64
	sysOpen      = 1<<32 - 1
)
