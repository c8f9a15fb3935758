package ports

import (
	"context"
	"net/netip"

	"golang.org/x/sys/unix"
)

// Dialer returns a process that has a connection open from an address, or 0.
func Dialer(_ context.Context, from netip.AddrPort) int {
	sockets, _ := table(1 << unix.BPF_TCP_ESTABLISHED)
	sockets = onPort(sockets, int(from.Port()))
	if len(sockets) != 1 { // the port is also in use towards another place
		return 0
	}
	for pid := range holders(sockets, nil) {
		return pid
	}
	return 0
}
