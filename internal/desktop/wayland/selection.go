//go:build linux

package wayland

import (
	"context"
	"io"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/deskrig/deskrig/internal/desktop/driver"
	"github.com/deskrig/deskrig/internal/desktop/link"
	"github.com/deskrig/deskrig/internal/desktop/wayland/wlconn"
)

// selection is the clipboard or the primary selection.
type selection int

const (
	clipboard selection = iota
	primary
)

// contents is a selection in each of its formats.
type contents = map[string][]byte

// selections reads and owns both through the data-control protocol, whose ext
// and wlr forms have the same messages. As on X11, a selection's contents live
// in its owner, so giving one back means serving a copy from then on.
type selections struct {
	conn          *wlconn.Conn
	manager, seat wlconn.Object
	device        wlconn.Object
	// writers end within link.Timeout.
	writers sync.WaitGroup

	mu      sync.Mutex
	formats map[wlconn.Object][]string // by offer
	offers  [2]wlconn.Object
	ours    [2]*source
}

type source struct{ contents contents }

func (s *selections) handleDevice(opcode uint16, args *wlconn.Args) {
	const newOffer, clipboardIs, primaryIs, destroy = 0, 1, 3, 1
	s.mu.Lock()
	defer s.mu.Unlock()
	switch offer := wlconn.Object(args.Uint()); opcode {
	case newOffer:
		s.conn.Handle(offer, func(_ uint16, args *wlconn.Args) {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.formats[offer] = append(s.formats[offer], args.Text())
		})
	case clipboardIs, primaryIs:
		current := &s.offers[flag(opcode == primaryIs)]
		if old := *current; old != 0 {
			delete(s.formats, old)
			s.conn.Handle(old, nil)
			s.conn.Send(old, destroy)
		}
		*current = offer
	}
}

// borrow offers something else as a selection until giveBack, and tells readers
// of each reading.
func (s *selections) borrow(ctx context.Context, which selection, lent contents, readers chan<- bool) (giveBack func(), err error) {
	const getDevice = 1
	if s.device == 0 {
		s.formats = map[wlconn.Object][]string{}
		s.device = s.conn.Send(s.manager, getDevice, wlconn.Handler(s.handleDevice), s.seat)
	}
	if err := s.conn.Sync(ctx); err != nil {
		return nil, err
	}
	kept := s.owned(which)
	if kept == nil {
		if kept, err = s.copyOf(which); err != nil {
			return nil, err
		}
	}
	s.set(which, lent, readers)
	return func() {
		if s.conn.Sync(ctx) == nil && s.owned(which) != nil { // or else the person has copied something since
			s.set(which, kept, nil)
			_ = s.conn.Sync(ctx) // a lost connection shows in the next request
		}
	}, nil
}

// owned returns what we serve as a selection, or nil.
func (s *selections) owned(which selection) contents {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ours[which] == nil {
		return nil
	}
	return s.ours[which].contents
}

func (s *selections) copyOf(which selection) (contents, error) {
	const receive = 0
	s.mu.Lock()
	offer := s.offers[which]
	formats := s.formats[offer]
	s.mu.Unlock()
	kept, room := contents{}, driver.MaxKept
	for _, format := range formats {
		if !driver.WorthKeeping(format, formats) {
			continue
		}
		out, in, err := os.Pipe()
		if err != nil {
			return nil, err
		}
		s.mu.Lock()
		current := s.offers[which] == offer // a request to one that is destroyed ends the connection
		if current {
			s.conn.Send(offer, receive, format, wlconn.File(in.Fd()))
		}
		s.mu.Unlock()
		in.Close()
		_ = out.SetReadDeadline(time.Now().Add(driver.OwnerTimeout)) // a new pipe takes one
		kept[format], err = io.ReadAll(io.LimitReader(out, int64(room)+1))
		out.Close()
		if room -= len(kept[format]); room < 0 {
			return nil, driver.ErrTooMuchToKeep()
		} else if err != nil || !current {
			return nil, driver.ErrOwnerSilent()
		}
	}
	return kept, nil
}

func (s *selections) set(which selection, offered contents, readers chan<- bool) {
	const createSource, addFormat, destroy, cancelled, setClipboard, setPrimary = 0, 0, 1, 1, 0, 2
	s.mu.Lock()
	defer s.mu.Unlock()
	var object wlconn.Object
	if s.ours[which] = nil; len(offered) > 0 {
		ours := &source{offered}
		s.ours[which] = ours
		object = s.conn.Send(s.manager, createSource, wlconn.Handler(func(opcode uint16, args *wlconn.Args) {
			if opcode != cancelled {
				format := args.Text()
				s.write(args.File(), offered[format])
				if format != driver.SecretHint && len(readers) < cap(readers) {
					readers <- false // Wayland does not say who reads
				}
				return
			}
			s.mu.Lock()
			defer s.mu.Unlock()
			if s.conn.Send(object, destroy); s.ours[which] == ours {
				s.ours[which] = nil
			}
		}))
		for _, format := range slices.Sorted(maps.Keys(offered)) {
			s.conn.Send(object, addFormat, format)
		}
	}
	s.conn.Send(s.device, [...]uint16{setClipboard, setPrimary}[which], object)
}

// write closes the pipe. Its reader may be slow, or never read.
func (s *selections) write(fd wlconn.File, data []byte) {
	_ = unix.SetNonblock(int(fd), true) // a file that is missing fails below too
	pipe := os.NewFile(uintptr(fd), "selection")
	s.writers.Go(func() {
		defer pipe.Close()
		_ = pipe.SetWriteDeadline(time.Now().Add(link.Timeout))
		_, _ = pipe.Write(data)
	})
}
