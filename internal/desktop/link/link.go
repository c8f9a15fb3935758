//go:build linux

// Package link is a socket to a display server, with the one goroutine that
// reads it. It knows nothing of what is said there.
package link

import (
	"net"
	"time"

	"github.com/deskrig/deskrig/internal/base/event"
)

// Timeout bounds the wait for a server that hangs.
const Timeout = 15 * time.Second

// Link ends for good when a read or a write fails.
type Link struct {
	Socket net.Conn

	done chan struct{}
	err  error // set before done is closed
}

// New takes over a socket. The caller must then call ReadWith.
func New(socket net.Conn) *Link { return &Link{Socket: socket, done: make(chan struct{})} }

// ReadWith starts the reader, whose return ends the link.
func (l *Link) ReadWith(read func() error) {
	go func() {
		l.err = read()
		l.Socket.Close()
		close(l.done)
	}()
}

// Write sends bytes, and any files that rights names. A failure shows in Done.
func (l *Link) Write(message, rights []byte) {
	err := l.Socket.SetWriteDeadline(time.Now().Add(Timeout))
	if err == nil && rights != nil {
		_, _, err = l.Socket.(*net.UnixConn).WriteMsgUnix(message, rights, nil)
	} else if err == nil {
		_, err = l.Socket.Write(message)
	}
	if err != nil {
		l.Socket.Close()
	}
}

// Done is closed when the link has ended.
func (l *Link) Done() <-chan struct{} { return l.done }

// Err tells why, once it has.
func (l *Link) Err() error { return l.err }

// Alive reports whether the link stands.
func (l *Link) Alive() bool { return !event.Closed(l.done) }

// Close ends the link, and waits for its reader.
func (l *Link) Close() {
	l.Socket.Close()
	<-l.done
}
