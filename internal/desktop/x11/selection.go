//go:build linux

package x11

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/deskrig/deskrig/internal/desktop/driver"
	"github.com/deskrig/deskrig/internal/desktop/x11/xconn"
)

// offer is a selection's contents in each format, by target.
type offer map[uint32]property

// selections owns X selections, as the ICCCM describes. A selection's contents
// live in its owner, so giving one back means serving a copy from then on.
type selections struct {
	conn *xconn.Conn
	// notices has the events of a transfer to us.
	notices chan xconn.Message

	mu                               sync.Mutex
	window, targets, hint, incr, app uint32
	offers                           map[uint32]offer
	transfers                        []*transfer
	taken                            chan bool
}

func newSelections(conn *xconn.Conn) *selections {
	return &selections{conn: conn, notices: make(chan xconn.Message, 64), offers: map[uint32]offer{}}
}

func (s *selections) handle(event xconn.Message) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch event.Kind() {
	case selectionClear:
		delete(s.offers, event.U32(12))
	case selectionRequest:
		s.serve(event.U32(4), event.U32(12), event.U32(16), event.U32(20), event.U32(24))
	case selectionNotify, propertyNotify:
		if event.Kind() == propertyNotify && event.U32(4) != s.window {
			s.sendPart(event)
			return
		}
		select {
		case s.notices <- event:
		default:
		}
	}
}

func (s *selections) serve(when, requestor, selection, target, into uint32) {
	if into == none {
		into = target
	}
	value, ok := s.offers[selection][target]
	if target == s.targets {
		value = property{kind: atomAtom, format: 32, data: xconn.Pack(s.targets, slices.Sorted(maps.Keys(s.offers[selection])))}
	} else if !ok {
		into = none
	}
	if len(value.data) > maxPart {
		value = s.beginTransfer(&transfer{requestor, into, value})
	}
	if into != none {
		s.conn.Post(changeProperty(requestor, into, value))
	}
	s.conn.Post(sendEvent(requestor, 0, selectionNotify, byte(0), uint16(0), when, requestor, selection, target, into))
	if ok && target != s.hint {
		select {
		case s.taken <- s.conn.SameClient(requestor, s.app):
		default:
		}
	}
}

// readers tells of each fetch of our contents from now on, and whether it came
// from the connection that made the window app.
func (s *selections) readers(app uint32) <-chan bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.taken, s.app = make(chan bool, 16), app
	return s.taken
}

// clipboard returns what we serve as CLIPBOARD, or nil.
func (s *selections) clipboard() offer {
	s.mu.Lock()
	defer s.mu.Unlock()
	for selection, contents := range s.offers {
		if selection != atomPrimary {
			return contents
		}
	}
	return nil
}

// borrow offers something else as a selection until giveBack.
func (s *selections) borrow(ctx context.Context, selection uint32, lent offer) (giveBack func(), err error) {
	targets, hint, incr := s.conn.Atom(ctx, "TARGETS"), s.conn.Atom(ctx, driver.SecretHint), s.conn.Atom(ctx, "INCR")
	s.mu.Lock()
	if s.window == none {
		s.window = s.conn.NewID()
		s.conn.Post(createListener(s.window, s.conn.Root))
	}
	s.targets, s.hint, s.incr = targets, hint, incr
	kept, ours := s.offers[selection]
	s.mu.Unlock()
	if !ours {
		// Text that is merely selected in a hung app is not worth refusing for.
		if kept, err = s.copyOf(ctx, selection); err != nil && (selection != atomPrimary || ctx.Err() != nil) {
			return nil, err
		}
	}
	s.set(selection, lent)
	return func() {
		s.mu.Lock()
		_, stillOurs := s.offers[selection]
		s.mu.Unlock()
		if stillOurs { // or else the person has copied something since
			s.set(selection, kept)
		}
	}, nil
}

func (s *selections) set(selection uint32, contents offer) {
	s.mu.Lock()
	owner := s.window
	if s.offers[selection] = contents; len(contents) == 0 {
		delete(s.offers, selection)
		owner = none
	}
	s.mu.Unlock()
	// Claiming again tells apps that cache a selection that it has changed.
	_ = s.conn.Do(context.Background(), setSelectionOwner(owner, selection)) // a lost connection shows in the next request
}

// copyOf fetches a selection in every format that holds data.
func (s *selections) copyOf(ctx context.Context, selection uint32) (offer, error) {
	list, err := s.fetch(ctx, selection, s.targets, 64<<10)
	if err != nil {
		return nil, err
	}
	targets := list.data.Words()
	names := s.names(ctx, targets)
	kept, room := offer{}, driver.MaxKept
	for i, target := range targets {
		if !driver.WorthKeeping(names[i], names) {
			continue
		}
		value, err := s.fetch(ctx, selection, target, room)
		if err != nil {
			return nil, err
		}
		if value.format != 0 {
			kept[target] = value
			room -= len(value.data)
		}
	}
	return kept, nil
}

func (s *selections) names(ctx context.Context, targets []uint32) (names []string) {
	for _, target := range targets {
		names = append(names, s.conn.AtomName(ctx, target))
	}
	return names
}

// fetch returns a selection in one format, or the zero property if it has none.
func (s *selections) fetch(ctx context.Context, selection, target uint32, room int) (property, error) {
	into := s.conn.Atom(ctx, "DESKRIG_SELECTION")
	for len(s.notices) > 0 {
		<-s.notices
	}
	s.conn.Post(convertSelection(s.window, selection, target, into))
	notice, err := s.await(ctx, func(e xconn.Message) bool { return e.Kind() == selectionNotify && e.U32(12) == selection })
	if err != nil || notice.U32(20) == none {
		return property{}, err
	}
	take := func() (property, error) {
		asked := s.conn.Ask(getProperty(s.window, into, room+4))
		s.conn.Post(deleteProperty(s.window, into))
		part, err := propertyOf(ctx, asked)
		if room -= len(part.data); room < 0 {
			err = driver.ErrTooMuchToKeep()
		}
		return part, err
	}
	whole, err := take()
	if err != nil || whole.kind != s.incr {
		return whole, err
	}
	// A large value comes in parts, each after the last was deleted. Room that
	// is never touched costs nothing, where joining the parts would hold it all twice.
	for data := make([]byte, 0, room); ; {
		const newValue = 0
		if _, err := s.await(ctx, func(e xconn.Message) bool { return e.Kind() == propertyNotify && e.U8(16) == newValue }); err != nil {
			return property{}, err
		}
		part, err := take()
		if err != nil {
			return property{}, err
		}
		if data = append(data, part.data...); len(part.data) > 0 {
			continue
		}
		if part.data = data; len(data) < cap(data)/2 {
			part.data = slices.Clone(data)
		}
		return part, nil
	}
}

func (s *selections) await(ctx context.Context, wanted func(xconn.Message) bool) (xconn.Message, error) {
	for limit := time.After(driver.OwnerTimeout); ; {
		select {
		case event := <-s.notices:
			if wanted(event) {
				return event, nil
			}
		case <-limit:
			return nil, driver.ErrOwnerSilent()
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}
