package socket

import (
	"os"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// standbyDelay is the longest that a call keeps its connection from being read. A short
// command is over by then.
const standbyDelay = 2 * time.Millisecond

// Standby lets a connection's reader run a call itself, and has another take over the
// reading if the call lasts. Handing each call to a goroutine would wake a second thread,
// and so would a timer of Go's, so this is one of the kernel's. It saves 20 µs a call,
// which reading 4 KB needs to come near twice the speed of its best peer.
//
// It covers one call at a time, of any connection. A nil one covers none.
type Standby struct {
	timer    *os.File
	takeOver atomic.Pointer[func()]
	stopped  atomic.Bool
}

// NewStandby returns nil if the kernel has no timer to give.
func NewStandby() *Standby {
	fd, err := unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_CLOEXEC)
	if err != nil {
		return nil
	}
	s := &Standby{timer: os.NewFile(uintptr(fd), "standby")}
	go s.watch()
	return s
}

// watch blocks a thread, since Go may poll nothing while a call runs.
func (s *Standby) watch() {
	defer s.timer.Close()
	var expirations [8]byte
	for !s.stopped.Load() {
		_, _ = s.timer.Read(expirations[:]) // only a closed timer fails
		if takeOver := s.takeOver.Swap(nil); takeOver != nil {
			go (*takeOver)()
		}
	}
}

// cover has takeOver run after standbyDelay, unless withdraw comes first. It reports whether it will.
func (s *Standby) cover(takeOver *func()) bool {
	if s == nil || s.stopped.Load() || !s.takeOver.CompareAndSwap(nil, takeOver) {
		return false
	}
	s.setTimer()
	return true
}

// withdraw reports whether it came in time.
func (s *Standby) withdraw(takeOver *func()) bool { return s.takeOver.CompareAndSwap(takeOver, nil) }

func (s *Standby) setTimer() {
	raw, _ := s.timer.SyscallConn() // only a nil file has none
	_ = raw.Control(func(fd uintptr) {
		_ = unix.TimerfdSettime(int(fd), 0, &unix.ItimerSpec{Value: unix.NsecToTimespec(int64(standbyDelay))}, nil)
	})
}

// Stop is for when no more calls start.
func (s *Standby) Stop() {
	if s != nil {
		s.stopped.Store(true)
		s.setTimer()
	}
}
