package client

import (
	"io"
	"net"
	"testing"
	"testing/synctest"
	"time"

	"github.com/deskrig/deskrig/internal/link/wire"
)

func TestASilentLinkIsGivenUpAfter18Seconds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ours, theirs := net.Pipe()
		go func() { _, _ = io.Copy(io.Discard, theirs) }()
		l := newLink(wire.NewConn(ours))
		defer l.close()
		time.Sleep(16 * time.Second)
		if err := wire.NewConn(theirs).Send(wire.Frame{Header: wire.Header{Op: wire.OpProgress}}); err != nil {
			t.Fatal(err)
		}
		if time.Sleep(15 * time.Second); l.isClosed() {
			t.Fatal("it was given up 15 s after a frame")
		}
		if time.Sleep(3 * time.Second); !l.isClosed() {
			t.Fatal("it is open 18 s after a frame")
		}
	})
}
