//go:build linux

package portal

import (
	"context"
	"image"
	"time"

	"github.com/godbus/dbus/v5"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/desktop/driver"
)

// sessionIdle is how long the desktop's sharing indicator stays on unused.
const sessionIdle = 10 * time.Minute

// session is a granted remote desktop session.
type session struct {
	conn    *dbus.Conn
	path    dbus.ObjectPath
	streams []stream
	life    context.Context
	end     context.CancelFunc
	idle    *time.Timer
}

// stream is a shared monitor. Its pictures go unused, but the portal takes
// absolute positions only within a stream.
type stream struct {
	node   uint32
	bounds image.Rectangle
}

// OnRevoked calls revoked if the person ends the session before ctx ends.
func (p *Portal) OnRevoked(ctx context.Context, revoked func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.onRevoked = func() {
		if ctx.Err() == nil {
			revoked()
		}
	}
}

func (p *Portal) session(ctx context.Context) (*session, error) {
	r := permission{"Remote Desktop", "Try again, and have the person allow remote interaction and share the monitors in the dialog."}
	p.mu.Lock()
	if a := p.remote; a == nil || a.ended() && (a.err != nil || a.value.life.Err() != nil) {
		p.remote = begin(p, func(ctx context.Context) (*session, error) { return p.start(ctx, r) })
	}
	pending := p.remote
	p.mu.Unlock()
	return pending.wait(ctx, r)
}

func (p *Portal) start(ctx context.Context, r permission) (*session, error) {
	const keyboardAndPointer, monitors = uint32(3), uint32(1)
	conn, err := p.connect(ctx)
	if err != nil {
		return nil, err
	}
	token, path := handle(conn, "session")
	s := &session{conn: conn, path: path}
	s.life, s.end = context.WithCancel(p.life)
	closed, stop, err := listen(ctx, conn, path, "Session.Closed")
	p.work.Go(func() {
		defer stop()
		revoked := closed(s.life) != nil
		s.end()
		conn.Object(service, path).Go(prefix+"Session.Close", dbus.FlagNoReplyExpected, nil)
		p.mu.Lock()
		hook := p.onRevoked
		p.mu.Unlock()
		if revoked && hook != nil {
			hook()
		}
	})
	var results map[string]dbus.Variant
	step := func(method string, opts options, args ...any) {
		if err == nil {
			results, err = request(ctx, conn, r, method, opts, args...)
		}
	}
	step(RemoteDesktop+".CreateSession", options{"session_handle_token": token})
	step(RemoteDesktop+".SelectDevices", options{"types": keyboardAndPointer}, path)
	step(screenCast+".SelectSources", options{"types": monitors, "multiple": true}, path)
	step(RemoteDesktop+".Start", options{}, path, "")
	if devices, _ := results["devices"].Value().(uint32); err == nil && devices&keyboardAndPointer != keyboardAndPointer {
		err = r.refused()
	}
	if err != nil {
		s.end()
		return nil, err
	}
	s.streams, s.idle = parseStreams(results["streams"]), time.AfterFunc(sessionIdle, s.end)
	return s, nil
}

func parseStreams(value dbus.Variant) []stream {
	var listed []struct {
		Node       uint32
		Properties map[string]dbus.Variant
	}
	if value.Value() == nil || value.Store(&listed) != nil {
		return nil
	}
	var streams []stream
	for _, one := range listed {
		pair := func(name string) image.Point {
			var p struct{ X, Y int32 }
			if value, ok := one.Properties[name]; ok {
				_ = value.Store(&p) // both are optional
			}
			return image.Pt(int(p.X), int(p.Y))
		}
		streams = append(streams, stream{one.Node, image.Rectangle{Max: pair("size")}.Add(pair("position"))})
	}
	return streams
}

// Send sends input, asking the person for a session first if there is none.
func (p *Portal) Send(ctx context.Context, events ...driver.Event) error {
	p.mu.Lock()
	live := p.remote != nil && p.remote.ended() && p.remote.err == nil && p.remote.value.life.Err() == nil
	p.mu.Unlock()
	if !live && len(events) == 1 && isRelease(events[0]) {
		return nil // nothing is held without a session, so it is not worth a dialog
	}
	s, err := p.session(ctx)
	if err != nil {
		return err
	}
	s.idle.Reset(sessionIdle)
	state := map[bool]uint32{true: 1}
	for _, event := range events {
		switch e := event.(type) {
		case driver.Motion:
			err = s.move(ctx, e.To)
		case driver.Press:
			err = s.notify(ctx, "PointerButton", int32(e.Button.Evdev()), state[e.Down])
		case driver.Wheel:
			for axis, notches := range []int{e.Notches().Y, e.Notches().X} {
				if notches != 0 && err == nil {
					err = s.notify(ctx, "PointerAxisDiscrete", uint32(axis), int32(notches))
				}
			}
		case driver.Stroke:
			if e.Key.Char != 0 {
				err = s.notify(ctx, "KeyboardKeysym", int32(e.Key.Sym), state[e.Down])
			} else {
				err = s.notify(ctx, "KeyboardKeycode", int32(e.Key.Evdev), state[e.Down])
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func isRelease(event driver.Event) bool {
	press, isPress := event.(driver.Press)
	stroke, isStroke := event.(driver.Stroke)
	return isPress && !press.Down || isStroke && !stroke.Down
}

func (s *session) move(ctx context.Context, to image.Point) error {
	for _, one := range s.streams {
		if to.In(one.bounds) || one.bounds.Empty() && len(s.streams) == 1 {
			at := to.Sub(one.bounds.Min)
			return s.notify(ctx, "PointerMotionAbsolute", one.node, float64(at.X), float64(at.Y))
		}
	}
	s.end()
	return fault.New(fault.PermissionDenied,
		"That monitor was not shared in the Remote Desktop dialog. Try again, and have the person select it there.")
}

// notify does not heed a cancel, which could fall between a key's down and up.
func (s *session) notify(ctx context.Context, what string, args ...any) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), callTimeout)
	defer cancel()
	err := s.conn.Object(service, root).CallWithContext(ctx, prefix+RemoteDesktop+".Notify"+what, 0,
		append([]any{s.path, options{}}, args...)...).Err
	if err != nil {
		s.end() // which also releases whatever it held
		return fault.New(fault.Unavailable, "The Remote Desktop session has ended (%v). Try again, to ask for the permission anew.", err)
	}
	return nil
}
