package proc

import (
	"os"
	"strconv"
	"strings"
	"syscall"
)

// suspendUnlessTrapping stops a process that SIGTERM would end on the spot.
func suspendUnlessTrapping(pid int) bool {
	status, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/status")
	for line := range strings.Lines(string(status)) {
		if name, mask, _ := strings.Cut(line, ":"); name == "SigCgt" || name == "SigIgn" || name == "SigBlk" {
			if bits, err := strconv.ParseUint(strings.TrimSpace(mask), 16, 64); err != nil || bits&(1<<(syscall.SIGTERM-1)) != 0 {
				return false
			}
		}
	}
	return syscall.Kill(pid, syscall.SIGSTOP) == nil
}
