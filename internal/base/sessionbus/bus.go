//go:build !darwin && !windows

// Package sessionbus is the one way to dial D-Bus. It connects to the buses of a
// given environment's desktop, never the daemon's own, and never starts one.
package sessionbus

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"net"
	"path/filepath"
	"strings"
	"time"

	"github.com/godbus/dbus/v5"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/spawn"
)

const timeout = 10 * time.Second

// Open connects to the session bus that env names.
func Open(ctx context.Context, env spawn.Env) (*dbus.Conn, error) {
	address := env.Get("DBUS_SESSION_BUS_ADDRESS")
	if runtime := env.Get("XDG_RUNTIME_DIR"); address == "" && runtime != "" {
		address = "unix:path=" + dbus.EscapeBusAddressValue(filepath.Join(runtime, "bus"))
	}
	if address == "" {
		return nil, fault.New(fault.Unavailable, "There is no session bus. Set DBUS_SESSION_BUS_ADDRESS as the desktop session has it.")
	}
	return Dial(ctx, address)
}

// OpenSystem connects to the system bus that env names, or to the usual one.
func OpenSystem(ctx context.Context, env spawn.Env) (*dbus.Conn, error) {
	return Dial(ctx, cmp.Or(env.Get("DBUS_SYSTEM_BUS_ADDRESS"), "unix:path=/var/run/dbus/system_bus_socket"))
}

// Dial connects to a bus by its address. The connection outlives ctx.
func Dial(ctx context.Context, address string) (*dbus.Conn, error) {
	conn, err := dbus.Dial(address)
	if err != nil {
		return nil, unreachable(err)
	}
	return handshake(ctx, conn, conn.Hello)
}

// DialPeer connects to one program's socket, without a bus between.
func DialPeer(ctx context.Context, address string) (*dbus.Conn, error) {
	escaped, _, _ := strings.Cut(strings.TrimPrefix(address, "unix:path="), ",")
	path, err := dbus.UnescapeBusAddressValue(escaped)
	if err != nil {
		return nil, unreachable(err)
	}
	socket, err := new(net.Dialer).DialContext(ctx, "unix", path)
	if err != nil {
		return nil, unreachable(err)
	}
	// The library's own transport makes three system calls for each message.
	conn, err := dbus.NewConn(struct {
		io.Reader
		io.WriteCloser
	}{bufio.NewReaderSize(socket, 64<<10), socket})
	if err != nil {
		socket.Close()
		return nil, unreachable(err)
	}
	return handshake(ctx, conn, func() error { return nil })
}

func handshake(ctx context.Context, conn *dbus.Conn, hello func() error) (*dbus.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	// The handshake takes no context, so closing is the only way to end it.
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	err := conn.Auth(nil)
	if err == nil {
		err = hello()
	}
	if err != nil {
		conn.Close()
		return nil, unreachable(err)
	}
	return conn, nil
}

func unreachable(err error) error {
	return fault.New(fault.Unavailable,
		"The desktop's bus cannot be reached (%w). Set DBUS_SESSION_BUS_ADDRESS as the desktop session has it.", err)
}
