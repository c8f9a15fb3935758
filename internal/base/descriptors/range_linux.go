package descriptors

import (
	"math"

	"golang.org/x/sys/unix"
)

// closeOnExecFrom reports false before Linux 5.11.
func closeOnExecFrom(first uint) bool {
	return unix.CloseRange(first, math.MaxUint32, unix.CLOSE_RANGE_CLOEXEC) == nil
}
