//go:build linux

package xconn

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/desktop/link"
)

const cookieKind = "MIT-MAGIC-COOKIE-1"

// Setup is what the server says of itself and of the screen in use.
type Setup struct {
	Root uint32
	// BitsPerPixel is the size of a pixel in pictures of each depth.
	BitsPerPixel   map[byte]byte
	idBase, idMask uint32
}

// Dial connects to the display that env names. The caller must then Listen.
func Dial(ctx context.Context, env spawn.Env) (*Conn, error) {
	display := env.Get("DISPLAY")
	host, number, screen, ok := parseDisplay(display)
	if !ok {
		return nil, fault.New(fault.Unavailable, "DISPLAY is %.80q, which names no X display. Set it to a name such as :0.", display)
	}
	ctx, cancel := context.WithTimeout(ctx, link.Timeout)
	defer cancel()
	socket, err := dial(ctx, host, number)
	if err != nil {
		return nil, fault.New(fault.Unavailable,
			"There is no X server at display %s (%w). Set DISPLAY to that of a running desktop session.", display, err)
	}
	deadline, _ := ctx.Deadline()
	_ = socket.SetDeadline(deadline) // a closed socket fails below
	authority, _ := os.ReadFile(cmp.Or(env.Get("XAUTHORITY"), filepath.Join(env.Home(), ".Xauthority")))
	if host == "" || host == "localhost" {
		host, _ = os.Hostname()
	}
	setup, err := handshake(socket, findCookie(authority, host, number), screen)
	if err != nil {
		socket.Close()
		return nil, fault.New(fault.PermissionDenied,
			"The X server at display %s refused the connection (%w). Set XAUTHORITY to the desktop session's file.", display, err)
	}
	_ = socket.SetDeadline(time.Time{})
	return &Conn{Setup: setup, Link: link.New(socket)}, nil
}

func parseDisplay(display string) (host string, number, screen int, ok bool) {
	colon := strings.LastIndexByte(display, ':')
	if colon < 0 {
		return "", 0, 0, false
	}
	numberText, screenText, _ := strings.Cut(display[colon+1:], ".")
	number, numberErr := strconv.Atoi(numberText)
	screen, screenErr := strconv.Atoi(cmp.Or(screenText, "0"))
	if host = display[:colon]; host == "unix" {
		host = ""
	}
	return host, number, screen, numberErr == nil && screenErr == nil && number >= 0 && screen >= 0
}

func dial(ctx context.Context, host string, number int) (net.Conn, error) {
	var dialer net.Dialer
	if host != "" {
		return dialer.DialContext(ctx, "tcp", net.JoinHostPort(strings.Trim(host, "[]"), strconv.Itoa(6000+number)))
	}
	path := "/tmp/.X11-unix/X" + strconv.Itoa(number)
	socket, err := dialer.DialContext(ctx, "unix", path)
	if err != nil {
		// A process with a /tmp of its own still sees the abstract socket.
		if socket, abstractErr := dialer.DialContext(ctx, "unix", "@"+path); abstractErr == nil {
			return socket, nil
		}
	}
	return socket, err
}

// findCookie reads an Xauthority file: records of a family and four counted
// strings. An entry for another host name serves when there is no better, since
// a laptop's name changes with its network.
func findCookie(file []byte, host string, number int) (cookie []byte) {
	const familyWild = 0xffff
	for len(file) >= 2 {
		family := binary.BigEndian.Uint16(file)
		file = file[2:]
		var address, display, kind, data string
		for _, field := range []*string{&address, &display, &kind, &data} {
			if len(file) < 2 || len(file) < 2+int(binary.BigEndian.Uint16(file)) {
				return cookie
			}
			end := 2 + int(binary.BigEndian.Uint16(file))
			*field, file = string(file[2:end]), file[end:]
		}
		if kind != cookieKind || (display != "" && display != strconv.Itoa(number)) {
			continue
		}
		if family == familyWild || address == host {
			return []byte(data)
		}
		if own, _ := os.Hostname(); host == own && family == familyLocal {
			cookie = []byte(data)
		}
	}
	return cookie
}

const familyLocal = 256

func handshake(socket io.ReadWriter, cookie []byte, screen int) (Setup, error) {
	kind := ""
	if cookie != nil {
		kind = cookieKind
	}
	if _, err := socket.Write(pack(nil, byte('l'), byte(0), uint16(11), uint16(0), uint16(len(kind)), uint16(len(cookie)), uint16(0),
		[]byte(kind), cookie)); err != nil {
		return Setup{}, err
	}
	m := make(Message, 8)
	if _, err := io.ReadFull(socket, m); err != nil {
		return Setup{}, err
	}
	m = append(m, make([]byte, 4*int(m.U16(6)))...)
	if _, err := io.ReadFull(socket, m[8:]); err != nil {
		return Setup{}, err
	}
	return parseSetup(m, screen)
}

func parseSetup(m Message, screen int) (Setup, error) {
	if m.U8(0) != 1 {
		return Setup{}, errors.New(strings.Trim(string(m.Bytes(8, len(m))), "\x00\n "))
	}
	if screen >= int(m.U8(28)) {
		return Setup{}, fmt.Errorf("it has no screen %d", screen)
	}
	setup := Setup{idBase: m.U32(12), idMask: m.U32(16), BitsPerPixel: map[byte]byte{}}
	at := 40 + (int(m.U16(24))+3)&^3
	for range m.U8(29) {
		setup.BitsPerPixel[m.U8(at)] = m.U8(at + 1)
		at += 8
	}
	for range screen {
		depths := m.U8(at + 39)
		at += 40
		for range depths {
			at += 8 + 24*int(m.U16(at+2))
		}
	}
	setup.Root = m.U32(at)
	return setup, nil
}
