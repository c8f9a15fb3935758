package ports

import (
	"context"
	"net/netip"

	"github.com/shirou/gopsutil/v4/net"
)

// Listening reports whether anything listens on a port.
func Listening(ctx context.Context, port int) bool {
	_, taken, _ := socketsOn(ctx, port)
	return taken
}

func socketsOn(ctx context.Context, port int) ([]socket, bool, error) {
	sockets, err := listeners(ctx)
	sockets = onPort(sockets, port)
	return sockets, len(sockets) > 0, err
}

func listeners(ctx context.Context) ([]socket, error) {
	rows, err := net.ConnectionsWithContext(ctx, "tcp")
	var sockets []socket
	for _, row := range rows {
		if address, err := netip.ParseAddr(row.Laddr.IP); err == nil && row.Status == "LISTEN" {
			sockets = append(sockets, socket{local: netip.AddrPortFrom(address, uint16(row.Laddr.Port)), listening: true, key: uint32(row.Pid)})
		}
	}
	return sockets, err
}
