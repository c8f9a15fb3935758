package pty

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"math/bits"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/deskrig/deskrig/internal/terminal/tree"
)

// maxWatched bounds how many descriptors of one wait are looked at.
const maxWatched = 1024

// Waiting asks the kernel which system call the foreground processes are in.
func (p *Process) Waiting() Waiting {
	group := p.Foreground()
	// The order matters: a reader that is blocked after the input has gone has
	// come back for more.
	if group == 0 || p.Unread() {
		return Busy
	}
	waiting := p.groupWaiting(group, p.ttyName)
	if waiting != Unknown && waiting != Relaying {
		return waiting
	}
	members := p.Tree.Group(group)
	if inner, behind := p.innerTerminal(members); inner != 0 {
		return p.innerWaiting(inner, behind)
	}
	if waiting == Unknown && slices.ContainsFunc(members, seemsBusy) {
		return Busy
	}
	return waiting
}

// innerWaiting looks at the command behind a local relay.
func (p *Process) innerWaiting(group int, members []int) Waiting {
	waiting := p.groupWaiting(group, anyTerminal)
	if waiting != Unknown {
		// Input and output may still be on their way through the relay.
		return min(waiting, Listening)
	}
	if slices.ContainsFunc(members, seemsBusy) {
		return Busy
	}
	return Hidden
}

// anyTerminal stands for the name of a terminal that is not known.
const anyTerminal = "/dev/pts/"

func (p *Process) groupWaiting(group int, terminal string) Waiting {
	best, working := threadWaiting(group, strconv.Itoa(group), terminal)
	if best > Unknown || working {
		return best
	}
	for _, pid := range p.Tree.Group(group) {
		threads, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", pid))
		for i, thread := range threads {
			waiting, _ := threadWaiting(pid, thread.Name(), terminal)
			// A helper thread may read keys while the first one works.
			if i > 0 {
				waiting = min(waiting, Listening)
			}
			best = max(best, waiting)
		}
	}
	return best
}

// These stand in for a system call's number.
const (
	noCall  = -1
	running = -100
)

func systemCall(pid int, thread string) (call int, args [6]uint64, err error) {
	data, err := tree.ReadProc("/proc/" + strconv.Itoa(pid) + "/task/" + thread + "/syscall")
	fields := strings.Fields(string(data))
	if len(fields) == 1 {
		return running, args, nil
	}
	if len(fields) <= len(args) {
		return noCall, args, err
	}
	for i := range args {
		args[i], _ = strconv.ParseUint(fields[i+1], 0, 64)
	}
	call, err = strconv.Atoi(fields[0])
	return call, args, err
}

func threadWaiting(pid int, thread, terminal string) (_ Waiting, working bool) {
	call, args, err := systemCall(pid, thread)
	if errors.Is(err, fs.ErrPermission) {
		return Unknown, false
	}
	var watched []int
	var timed bool
	switch call {
	case unix.SYS_READ, unix.SYS_READV, unix.SYS_SPLICE:
		watched = []int{int(args[0])}
	case unix.SYS_PSELECT6, sysSelect:
		watched = selected(pid, args[0], args[1])
		timed = args[4] != 0
	case unix.SYS_PPOLL:
		watched = polled(pid, args[0], args[1])
		timed = args[2] != 0
	case sysPoll:
		watched = polled(pid, args[0], args[1])
		timed = int32(args[2]) >= 0
	case unix.SYS_EPOLL_PWAIT, unix.SYS_EPOLL_PWAIT2, sysEpollWait:
		watched = epolled(pid, args[0])
		timed = true
	}
	var listens, relays bool
	for _, fd := range watched {
		target, _ := os.Readlink("/proc/" + strconv.Itoa(pid) + "/fd/" + strconv.Itoa(fd))
		isTerminal := target == terminal || (terminal == anyTerminal && strings.HasPrefix(target, anyTerminal))
		listens = listens || isTerminal || target == "/dev/tty"
		relays = relays || strings.HasPrefix(target, "socket:") || strings.HasSuffix(target, "/ptmx")
	}
	switch {
	case !listens:
		return Busy, call == running
	case relays:
		return Relaying, false
	case timed || len(watched) > 1:
		return Listening, false
	}
	return Blocked, false
}

// selected lists the descriptors in an fd_set.
func selected(pid int, count, address uint64) (fds []int) {
	for i, b := range readMemory(pid, address, (min(count, maxWatched)+7)/8) {
		for ; b != 0; b &= b - 1 {
			fds = append(fds, i*8+bits.TrailingZeros8(b))
		}
	}
	return fds
}

// polled lists the descriptors that an array of struct pollfd wants to read.
func polled(pid int, address, count uint64) (fds []int) {
	const size = 8
	for entries := readMemory(pid, address, min(count, maxWatched)*size); len(entries) >= size; entries = entries[size:] {
		if binary.NativeEndian.Uint16(entries[4:])&unix.POLLIN != 0 {
			fds = append(fds, int(int32(binary.NativeEndian.Uint32(entries))))
		}
	}
	return fds
}

// epolled lists the descriptors that an epoll instance wants to read.
func epolled(pid int, epoll uint64) (fds []int) {
	info, _ := os.ReadFile(fmt.Sprintf("/proc/%d/fdinfo/%d", pid, epoll))
	for line := range strings.Lines(string(info)) {
		var fd, events int
		if n, _ := fmt.Sscanf(line, "tfd: %d events: %x", &fd, &events); n == 2 && events&unix.EPOLLIN != 0 && len(fds) < maxWatched {
			fds = append(fds, fd)
		}
	}
	return fds
}

func readMemory(pid int, address, size uint64) []byte {
	if address == 0 || size == 0 {
		return nil
	}
	data := make([]byte, size)
	local := []unix.Iovec{{Base: &data[0]}}
	local[0].SetLen(len(data))
	n, _ := unix.ProcessVMReadv(pid, local, []unix.RemoteIovec{{Base: uintptr(address), Len: len(data)}}, 0)
	return data[:max(n, 0)]
}
