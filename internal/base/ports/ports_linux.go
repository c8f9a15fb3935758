package ports

import (
	"context"
	"errors"
	"os"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// Listening reports whether anything listens on a port. It is cheap enough to
// ask every millisecond, and the listener does not notice.
func Listening(ctx context.Context, port int) bool {
	sockets, _ := listeners(ctx)
	return len(onPort(sockets, port)) > 0
}

func listeners(context.Context) ([]socket, error) { return table(1 << stateListen) }

func socketsOn(ctx context.Context, port int) (sockets []socket, taken bool, err error) {
	if sockets, err = listeners(ctx); err != nil {
		return nil, false, err
	}
	if sockets = onPort(sockets, port); len(sockets) > 0 {
		return sockets, true, nil
	}
	if !bindRefused(unix.AF_INET, &unix.SockaddrInet4{Port: port}) && !bindRefused(unix.AF_INET6, &unix.SockaddrInet6{Port: port}) {
		return nil, false, nil
	}
	sockets, _ = table(anyState)
	return onPort(sockets, port), true, nil
}

// bindRefused binds as a server would, but never listens: under SO_REUSEADDR
// that leaves the port open to a server that starts at the same moment.
func bindRefused(family int, address unix.Sockaddr) bool {
	// A child forked now would keep the socket until it execs.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fd, err := unix.Socket(family, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer unix.Close(fd)
	_ = unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_REUSEADDR, 1)
	return errors.Is(unix.Bind(fd, address), unix.EADDRINUSE)
}

// holders finds the sockets among the descriptors of pids, or of all if nil.
func holders(sockets []socket, pids []int) map[int][]int {
	held := map[int][]int{}
	if len(sockets) == 0 {
		return held
	}
	portOf := make(map[string]int, len(sockets))
	for _, s := range sockets {
		portOf["socket:["+strconv.FormatUint(uint64(s.key), 10)+"]"] = int(s.local.Port())
	}
	if pids == nil {
		pids = suspects(sockets)
	}
	var link [32]byte
	for _, pid := range pids {
		dir, err := os.Open("/proc/" + strconv.Itoa(pid) + "/fd")
		if err != nil {
			continue
		}
		names, _ := dir.Readdirnames(-1)
		fd := int(dir.Fd())
		for _, name := range names {
			if n, err := unix.Readlinkat(fd, name, link[:]); err == nil {
				if port, ok := portOf[string(link[:n])]; ok {
					held[pid] = append(held[pid], port)
				}
			}
		}
		dir.Close()
	}
	return held
}

// suspects returns the processes that may hold sockets: here, any.
func suspects([]socket) (pids []int) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}
