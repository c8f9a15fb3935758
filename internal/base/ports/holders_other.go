//go:build !linux

package ports

import (
	"maps"
	"net/netip"
	"slices"
)

// OtherUser is false, since these systems do not tell whose a connection is.
func OtherUser(_, _ netip.AddrPort) bool { return false }

func suspects(sockets []socket) []int { return slices.Collect(maps.Keys(holders(sockets, nil))) }

// holders picks the sockets of pids, or of all processes if nil.
func holders(sockets []socket, pids []int) map[int][]int {
	held := map[int][]int{}
	for _, s := range sockets {
		if pid := int(s.key); pid != 0 && (pids == nil || slices.Contains(pids, pid)) {
			held[pid] = append(held[pid], int(s.local.Port()))
		}
	}
	return held
}
