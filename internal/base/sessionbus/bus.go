//go:build linux

// Package sessionbus connects to the D-Bus of a given environment's desktop,
// never the daemon's own, and never starts one.
package sessionbus

import (
	"bufio"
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

const patience = 10 * time.Second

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

// Dial connects to a bus by its address. The connection outlives ctx.
func Dial(ctx context.Context, address string) (*dbus.Conn, error) {
	conn, err := dbus.Dial(address)
	return greet(ctx, conn, err, (*dbus.Conn).Hello)
}

// DialPeer connects to one program's socket, without a bus between.
func DialPeer(ctx context.Context, address string) (conn *dbus.Conn, err error) {
	escaped, _, _ := strings.Cut(strings.TrimPrefix(address, "unix:path="), ",")
	path, err := dbus.UnescapeBusAddressValue(escaped)
	var socket net.Conn
	if err == nil {
		socket, err = new(net.Dialer).DialContext(ctx, "unix", path)
	}
	if err == nil {
		// The library's own transport makes three system calls for each message.
		conn, err = dbus.NewConn(struct {
			io.Reader
			io.WriteCloser
		}{bufio.NewReaderSize(socket, 64<<10), socket})
	}
	return greet(ctx, conn, err, func(*dbus.Conn) error { return nil })
}

func greet(ctx context.Context, conn *dbus.Conn, err error, hello func(*dbus.Conn) error) (*dbus.Conn, error) {
	if err == nil {
		ctx, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		defer context.AfterFunc(ctx, func() { conn.Close() })()
		if err = conn.Auth(nil); err == nil {
			err = hello(conn)
		}
		if err != nil {
			conn.Close()
		}
	}
	if err != nil {
		return nil, fault.New(fault.Unavailable, "The desktop's bus cannot be reached (%w). Set DBUS_SESSION_BUS_ADDRESS as the desktop session has it.", err)
	}
	return conn, nil
}
