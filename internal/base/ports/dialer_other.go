//go:build !linux

package ports

import (
	"context"
	"net/netip"

	"github.com/shirou/gopsutil/v4/net"
)

// Dialer returns a process that has a connection open from an address, or 0.
func Dialer(ctx context.Context, from netip.AddrPort) int {
	rows, _ := net.ConnectionsWithContext(ctx, "tcp")
	for _, row := range rows {
		if row.Laddr.IP == from.Addr().String() && row.Laddr.Port == uint32(from.Port()) && row.Status == "ESTABLISHED" {
			return int(row.Pid)
		}
	}
	return 0
}
