package tree

import (
	"encoding/binary"
	"strings"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// stateZombie is SZOMB, from sys/proc.h.
const stateZombie = 5

// macOS has no unused limit to carry a tag.
func startTagged(start func() (int, error)) (pid int, tag uint64, err error) {
	pid, err = start()
	return pid, 0, err
}

func tagOf(int) uint64 { return 0 }

func (t *Tree) candidatePIDs() (numbers []int) {
	all, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	for i := range all {
		numbers = append(numbers, int(all[i].Proc.P_pid))
	}
	return numbers
}

func seenBefore(int, time.Time) bool { return false }

// Now returns this moment, as the last process to have started by it.
func Now() Process { return Process{Start: uint64(time.Now().UnixNano())} }

func inspect(pid int) (status, bool) {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil || pid == 0 || int(info.Proc.P_pid) != pid {
		return status{}, false
	}
	session, _ := unix.Getsid(pid)
	return status{
		Process: Process{PID: pid, Start: uint64(info.Proc.P_starttime.Nano())},
		parent:  int(info.Eproc.Ppid), session: session, foreground: int(info.Eproc.Tpgid),
		dead: info.Proc.P_stat == stateZombie,
		name: unix.ByteSliceToString(info.Proc.P_comm[:]),
	}, true
}

// environment returns the word count, the program's path, its words and its
// variables; all but the count end in NULs.
func environment(pid int) []byte {
	data, _ := unix.SysctlRaw("kern.procargs2", pid)
	return data
}

// Words returns the words that a process was last started with.
func Words(pid int) []string {
	data := environment(pid)
	if len(data) < 4 {
		return nil
	}
	fields := strings.FieldsFunc(string(data[4:]), func(r rune) bool { return r == 0 })
	if count := int(binary.NativeEndian.Uint32(data)); count < len(fields) {
		return fields[1 : count+1]
	}
	return nil
}

// Image returns a value that changes when a process runs exec.
func Image(pid int) string { return string(environment(pid)) }

// Dir returns the real folder that a process works in, or "".
func Dir(pid int) string {
	const flavorVnodePath = 9
	var paths [2]struct { // struct proc_vnodepathinfo
		vnode [152]byte
		path  [1024]byte
	}
	if !pidInfo(pid, flavorVnodePath, &paths) {
		return ""
	}
	return unix.ByteSliceToString(paths[0].path[:])
}

// Runs reports whether a thread of the process is on a processor or ready for
// one. The state of the process itself is SRUN even while it sleeps.
func Runs(pid int) bool {
	const flavorTask = 4
	var task struct { // struct proc_taskinfo
		_       [6]uint64
		_       [10]int32
		running int32
		_       int32
	}
	return pidInfo(pid, flavorTask, &task) && task.running > 0
}

// pidInfo is proc_pidinfo. Its flavors and their structs are in sys/proc_info.h.
func pidInfo[T any](pid int, flavor uintptr, into *T) bool {
	const callPIDInfo = 2
	//nolint:staticcheck // x/sys has no wrapper for it.
	size, _, errno := unix.Syscall6(unix.SYS_PROC_INFO, callPIDInfo, uintptr(pid), flavor, 0,
		uintptr(unsafe.Pointer(into)), unsafe.Sizeof(*into))
	return errno == 0 && size == unsafe.Sizeof(*into)
}

// Boot is empty here, because start times are wall-clock times.
func Boot() string { return "" }

// Outside starts a process that is in no tree.
func Outside(start func() error) error { return start() }

// SeesSameFiles is true, since this system's processes share their paths.
func SeesSameFiles(int) bool { return true }
