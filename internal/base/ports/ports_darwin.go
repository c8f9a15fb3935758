package ports

import (
	"context"
	"net"
	"strconv"
	"time"
)

// Listening reports whether anything accepts connections on a loopback port.
// It connects, because lsof is too slow to poll and hides other users' sockets.
func Listening(ctx context.Context, port int) bool {
	dialer := net.Dialer{Timeout: 200 * time.Millisecond}
	for _, host := range []string{"127.0.0.1", "::1"} {
		if conn, err := dialer.DialContext(ctx, "tcp", net.JoinHostPort(host, strconv.Itoa(port))); err == nil {
			conn.Close()
			return true
		}
	}
	return false
}

func socketsOn(ctx context.Context, port int) ([]socket, bool, error) {
	sockets, err := listeners(ctx)
	sockets = onPort(sockets, port)
	return sockets, len(sockets) > 0 || Listening(ctx, port), err
}

func listeners(ctx context.Context) ([]socket, error) { return lsofListeners(ctx) }
