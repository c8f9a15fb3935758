package ports

import (
	"context"
	"errors"
	"io"
	"net"
	"net/netip"
	"os"
	"syscall"
	"time"
)

// Accepts reports whether what listens on a port takes connections. A program that only
// tries whether a port is free listens for a moment too, but resets those that came
// meanwhile. Nothing is sent, so a web server has no request to log.
func Accepts(ctx context.Context, port int) bool {
	const patience = 2 * time.Second
	sockets, _ := listeners(ctx)
	sockets = onPort(sockets, port)
	if len(sockets) == 0 {
		return false
	}
	address := sockets[0].local.Addr().Unmap()
	if address == netip.IPv4Unspecified() {
		address = netip.AddrFrom4([4]byte{127, 0, 0, 1})
	} else if address.IsUnspecified() {
		address = netip.IPv6Loopback()
	}
	dialer := net.Dialer{Timeout: patience}
	conn, err := dialer.DialTCP(ctx, "tcp", netip.AddrPort{}, netip.AddrPortFrom(address, uint16(port)))
	if err != nil {
		// A system may have IPv6 sockets and no ::1.
		return errors.Is(err, syscall.EADDRNOTAVAIL) || errors.Is(err, syscall.ENETUNREACH)
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	_ = conn.CloseWrite()
	_ = conn.SetReadDeadline(time.Now().Add(patience))
	_, err = conn.Read(make([]byte, 1))
	// One that is busy, or waits for more, has kept the port all that time.
	return err == nil || errors.Is(err, io.EOF) || errors.Is(err, os.ErrDeadlineExceeded)
}
