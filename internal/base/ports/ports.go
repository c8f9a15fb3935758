// Package ports reads the system's table of TCP ports, IPv4 and IPv6: which
// are taken, and by what process. It knows nothing of services.
package ports

import (
	"context"
	"maps"
	"net/netip"
	"slices"

	"github.com/deskrig/deskrig/internal/base/usage"
)

// Use is what is known of one port.
type Use struct {
	// Taken says that a server could not bind it.
	Taken bool

	// Addresses are where it is listened on. A port may be taken without any:
	// by a connection, or by a socket that is bound and not yet listening.
	Addresses []string

	// Closing says that only connections whose process has let go of them hold it.
	Closing bool

	// PID holds it: of a server with workers, their parent. The system hides
	// other users' processes.
	PID int
}

// socket is one row of the system's table.
type socket struct {
	local     netip.AddrPort
	listening bool

	// key is what the system knows the holder by: an inode on Linux, and a
	// process id elsewhere.
	key uint32
}

// Check tells whether a port is taken, and by whom.
func Check(ctx context.Context, port int) (Use, error) {
	sockets, taken, err := socketsOn(ctx, port)
	if !taken {
		return Use{}, err
	}
	use := Use{Taken: true, Closing: onlyClosing(sockets)}
	for _, s := range sockets {
		if s.listening {
			use.Addresses = append(use.Addresses, s.local.Addr().Unmap().String())
		}
	}
	use.Addresses, use.PID = sortedSet(use.Addresses), mainHolder(ctx, sockets)
	return use, nil
}

// Free reports whether a server could have a port. It is Check without the search
// for the holder, and passes over connections that are only closing.
func Free(ctx context.Context, port int) bool {
	sockets, taken, _ := socketsOn(ctx, port)
	return !taken || onlyClosing(sockets)
}

func onlyClosing(sockets []socket) bool {
	return len(sockets) > 0 && !slices.ContainsFunc(sockets, func(s socket) bool { return s.listening || s.key != 0 })
}

// Holders returns every process that holds a port, lowest first.
func Holders(ctx context.Context, port int) []int {
	sockets, _, _ := socketsOn(ctx, port)
	return slices.Sorted(maps.Keys(holders(sockets, nil)))
}

// mainHolder returns the topmost of a line of processes that hold the sockets,
// or 0. Looking at a process is costly on Linux, so it starts with the newest,
// which a server mostly is among.
func mainHolder(ctx context.Context, sockets []socket) int {
	holds := func(pid int) bool { return len(holders(sockets, []int{pid})) > 0 }
	for _, pid := range slices.Backward(sortedSet(suspects(sockets))) {
		if !holds(pid) {
			continue
		}
		// The bound is for Windows, where reused numbers can make parents a circle.
		for range 16 {
			found, _ := usage.Of(ctx, []int{pid})
			if len(found) == 0 || !holds(found[0].Parent) {
				break
			}
			pid = found[0].Parent
		}
		return pid
	}
	return 0
}

// All returns every port that is listened on. It costs far less than finding
// out by whom.
func All(ctx context.Context) []int {
	sockets, _ := listeners(ctx)
	var all []int
	for _, s := range sockets {
		all = append(all, int(s.local.Port()))
	}
	return all
}

// ByProcess returns the ports that each of these processes listens on. With
// nil, it looks at every process that it may.
func ByProcess(ctx context.Context, pids []int) (map[int][]int, error) {
	sockets, err := listeners(ctx)
	held := holders(sockets, pids)
	for pid, ports := range held {
		held[pid] = sortedSet(ports)
	}
	return held, err
}

// Merge returns the ports that a group of processes has in a ByProcess result.
func Merge(held map[int][]int, pids []int) []int {
	ports := []int{}
	for _, pid := range pids {
		ports = append(ports, held[pid]...)
	}
	return sortedSet(ports)
}

func onPort(sockets []socket, port int) []socket {
	return slices.DeleteFunc(sockets, func(s socket) bool { return int(s.local.Port()) != port })
}

func sortedSet[T int | string](items []T) []T {
	slices.Sort(items)
	return slices.Compact(items)
}
