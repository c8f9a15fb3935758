package sandbox

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// These are offsets in struct seccomp_data. An argument's low half comes first
// on the processors that have a filter.
const (
	callOffset     = 0
	archOffset     = 4
	argumentOffset = 16
)

// forbidTruncating closes what Landlock leaves open before its third version:
// emptying a file without opening it for writing. A filter cannot see paths, so
// that is refused everywhere, as are the calls whose flags it cannot see.
func forbidTruncating() error {
	load := func(offset uint32) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}
	}
	jump := func(test uint16, value uint32, ifSo, ifNot uint8) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_JMP | test | unix.BPF_K, K: value, Jt: ifSo, Jf: ifNot}
	}
	answer := func(action uint32) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: action}
	}
	allow, refuse := answer(unix.SECCOMP_RET_ALLOW), answer(unix.SECCOMP_RET_ERRNO|uint32(unix.EACCES))
	missing := answer(unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)) // on which programs use the older calls

	// 32-bit programs number their calls otherwise, and x32 ones from here on.
	const firstX32 = 1 << 30
	filter := []unix.SockFilter{
		load(archOffset), jump(unix.BPF_JEQ, filteredArch, 0, 2),
		load(callOffset), jump(unix.BPF_JGE, firstX32, 0, 1),
		answer(unix.SECCOMP_RET_KILL_PROCESS),
		jump(unix.BPF_JEQ, unix.SYS_TRUNCATE, 0, 1), refuse,
		jump(unix.BPF_JEQ, unix.SYS_OPENAT2, 0, 1), missing,
		jump(unix.BPF_JEQ, unix.SYS_IO_URING_SETUP, 0, 1), missing,
	}
	for call, flags := range map[uint32]uint32{sysOpen: 1, unix.SYS_OPENAT: 2, unix.SYS_OPEN_BY_HANDLE_AT: 2} {
		filter = append(filter,
			jump(unix.BPF_JEQ, call, 0, 6), load(argumentOffset+8*flags),
			unix.SockFilter{Code: unix.BPF_ALU | unix.BPF_AND | unix.BPF_K, K: unix.O_TRUNC | unix.O_ACCMODE},
			jump(unix.BPF_JEQ, unix.O_TRUNC|unix.O_RDONLY, 1, 0), jump(unix.BPF_JEQ, unix.O_TRUNC|unix.O_ACCMODE, 0, 1),
			refuse, allow)
	}
	filter = append(filter, allow)
	// Without the flag, kernels before 5.16 slow a filtered program's every store.
	program := &unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW, uintptr(unsafe.Pointer(program))); errno != 0 {
		return errno
	}
	return nil
}
