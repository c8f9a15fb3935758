//go:build unix

package keeper

import (
	"errors"
	"net"
	"os"
	"os/signal"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/deskrig/deskrig/internal/base/ipc"
)

const (
	// A daemon that fails to come, or lasts less than steadyAfter, doubles the pause
	// before the next, up to maxPause.
	steadyAfter = time.Second
	maxPause    = 5 * time.Second

	// firstMessageLimit keeps a silent connection from shutting the daemon out.
	firstMessageLimit = 10 * time.Second
)

// server is the keeper process. It serves one connection at a time, so all that a
// dead daemon had sent is carried out before the next one is told anything.
type server struct {
	home  string
	admit func(pid int) bool

	listener *net.UnixListener
	socket   os.FileInfo

	// revival starts a daemon when due, which is after pause without one.
	revival *launch
	pause   time.Duration
	due     time.Time

	mu       sync.Mutex
	daemon   *link
	programs map[string]*program
	notes    map[string]Note

	// reviver is the process that is starting a daemon, or 0.
	reviver int
}

// Serve is the keeper's life. It gets its listener as standard input, and returns when
// it holds nothing and has no daemon. Admit says which of the user's processes may connect.
func Serve(home string, admit func(pid int) bool) error {
	listener, err := net.FileListener(os.Stdin)
	if err != nil {
		return errors.New("the keeper is started by the daemon, never by hand")
	}
	_ = unix.Dup2(2, 0)
	s := &server{home: home, admit: admit, pause: firstMessageLimit, programs: map[string]*program{}, notes: map[string]Note{}}
	s.use(listener)

	// Signals that are caught, unlike ignored ones, are not passed on to children.
	signal.Notify(make(chan os.Signal, 1), unix.SIGHUP, unix.SIGTSTP, unix.SIGTTIN, unix.SIGTTOU, unix.SIGPIPE)
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, unix.SIGTERM, unix.SIGINT)
	children := make(chan os.Signal, 1)
	signal.Notify(children, unix.SIGCHLD)
	finished := make(chan struct{})
	go func() {
		defer close(finished)
		s.run()
	}()
	for {
		select {
		case <-children:
			s.reap()
			continue
		case <-stop:
		case <-finished:
		}
		s.endAll()
		return nil
	}
}

func (s *server) use(listener net.Listener) {
	s.listener, _ = listener.(*net.UnixListener)
	s.listener.SetUnlinkOnClose(false) // by then it may be another keeper's
	s.socket, _ = os.Stat(ipc.AddressOf(s.home, socketName))
}

func (s *server) run() {
	s.due = time.Now().Add(s.pause)
	for {
		_ = s.listener.SetDeadline(s.due)
		conn, err := s.listener.AcceptUnix()
		if err == nil && !s.serve(conn) {
			return // the connection ends with the process, which the daemon waits for
		}
		if err == nil {
			conn.Close()
		} else if !errors.Is(err, os.ErrDeadlineExceeded) {
			time.Sleep(s.pause) // no event says that descriptors are free again
		}
		hasServed := err != nil || s.revival != nil
		if hasServed && (!s.needed() || !s.listen()) {
			return
		}
		if err != nil {
			s.revive()
			s.pause = min(2*s.pause, maxPause)
			s.due = time.Now().Add(s.pause)
		}
	}
}

// needed reports whether anything would be lost without the keeper.
func (s *server) needed() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, note := range s.notes {
		if note.Pending {
			return true
		}
	}
	return len(s.programs) > 0
}

// listen reports whether a daemon can still find this keeper, and sees to it if only
// the socket was deleted. Without its folder, nobody could reach or stop what it holds.
func (s *server) listen() bool {
	if _, err := os.Stat(s.home); errors.Is(err, os.ErrNotExist) {
		return false
	}
	now, err := os.Stat(ipc.AddressOf(s.home, socketName))
	if !errors.Is(err, os.ErrNotExist) {
		return err != nil || os.SameFile(now, s.socket)
	}
	listener, err := ipc.ListenAs(s.home, socketName)
	if err == nil {
		s.listener.Close()
		s.use(listener)
	}
	return true
}

// serve answers a connection until it ends, and reports whether the keeper is to go on.
func (s *server) serve(conn *net.UnixConn) bool {
	pid, err := ipc.Peer(conn)
	if err != nil || !s.admit(pid) {
		return true
	}
	peer := &link{UnixConn: conn}
	_ = conn.SetReadDeadline(time.Now().Add(firstMessageLimit))
	first, err := peer.receive()
	defer closeAll(first.fds)
	switch {
	case err != nil || first.Launch == nil:
	case first.Op == opStartDaemon:
		_ = peer.send(s.startDaemon(&first))
	case first.Op == opAttach:
		_ = conn.SetReadDeadline(time.Time{})
		return s.serveDaemon(peer, &first)
	}
	return true
}

func (s *server) serveDaemon(daemon *link, attach *message) bool {
	began := time.Now()
	if s.revival == nil {
		s.pause = attach.Grace
	}
	s.revival = attach.Launch
	s.attach(daemon)
	for {
		m, err := daemon.receive()
		if err != nil {
			break
		}
		if m.Op == opQuit {
			return false
		}
		s.handle(daemon, &m)
	}
	s.mu.Lock()
	s.daemon = nil
	s.mu.Unlock()
	if time.Since(began) > steadyAfter {
		s.pause = attach.Grace
	}
	s.due = time.Now().Add(s.pause)
	return true
}
