//go:build linux

package portal

import (
	"context"
	"image"
	"sync/atomic"
	"time"

	"github.com/godbus/dbus/v5"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/desktop/driver"
)

// session is a granted remote desktop session. It lasts until the person ends
// it, since a new one would ask them again.
type session struct {
	conn    *dbus.Conn
	path    dbus.ObjectPath
	streams []*stream
	life    context.Context
	end     context.CancelFunc

	// viewOnly is set if the person shared the screen but allowed no input.
	viewOnly bool
	// inputRefused is set once a caller has been told so. The next one asks again.
	inputRefused atomic.Bool
}

// stream is a shared monitor.
type stream struct {
	node   uint32
	bounds image.Rectangle
	// cast is nil unless its pictures are being received. Portal.mu guards it.
	cast *cast
}

func remoteDesktop() permission {
	const grant = `turn on "Allow remote interaction", select the monitors and press Share`
	return permission{
		name:          "Remote Desktop",
		grant:         grant,
		remedy:        "Try again, and in the dialog have the person " + grant + ".",
		dialogTimeout: 2 * time.Minute,
	}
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

// current returns the session that stands, or nil.
func (p *Portal) current() *session {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.currentLocked()
}

func (p *Portal) currentLocked() *session {
	if a := p.remote; a != nil && a.ended() && a.err == nil && a.value.life.Err() == nil {
		return a.value
	}
	return nil
}

// session asks the person for one if none stands.
func (p *Portal) session(ctx context.Context) (*session, error) {
	if s := p.current(); s != nil {
		return s, nil
	}
	if driver.IsQuiet(ctx) {
		return nil, driver.CannotWatch("The screen is not being shared. Call get_screenshot, which asks the person to share it.")
	}
	p.mu.Lock()
	if p.remote == nil || (p.remote.ended() && p.currentLocked() == nil) {
		p.remote = begin(p, remoteDesktop(), p.start)
	}
	pending := p.remote
	p.mu.Unlock()
	return pending.wait(ctx, remoteDesktop())
}

// inputSession is session for a caller that a view of the screen is not enough for.
func (p *Portal) inputSession(ctx context.Context) (*session, error) {
	if s := p.current(); s != nil && s.inputRefused.Load() {
		s.end()
	}
	s, err := p.session(ctx)
	if err == nil && s.viewOnly {
		s.inputRefused.Store(true)
		return nil, fault.New(fault.PermissionDenied, "The person shared the screen, but left input off. %s", remoteDesktop().remedy)
	}
	return s, err
}

func (p *Portal) start(ctx context.Context) (*session, error) {
	const keyboardAndPointer, monitors = uint32(3), uint32(1)
	conn, err := p.connect(ctx)
	if err != nil {
		return nil, err
	}
	token, path := handle(conn, "session")
	closed, err := subscribe(ctx, conn, path, "Session.Closed")
	if err != nil {
		return nil, err
	}
	s := &session{conn: conn, path: path}
	s.life, s.end = context.WithCancel(p.life)
	p.work.Go(func() { p.closeAtEnd(s, closed) })

	var granted results
	for _, step := range []struct {
		method string
		opts   options
		args   []any
	}{
		{RemoteDesktop + ".CreateSession", options{"session_handle_token": token}, nil},
		{RemoteDesktop + ".SelectDevices", options{"types": keyboardAndPointer}, []any{path}},
		{screenCast + ".SelectSources", options{"types": monitors, "multiple": true}, []any{path}},
		{RemoteDesktop + ".Start", options{}, []any{path, ""}},
	} {
		granted, err = request(ctx, conn, remoteDesktop(), step.method, step.opts, step.args...)
		if err != nil {
			s.end()
			return nil, err
		}
	}
	devices, _ := granted["devices"].Value().(uint32)
	s.viewOnly = devices&keyboardAndPointer != keyboardAndPointer
	s.streams = parseStreams(granted["streams"])
	return s, nil
}

// closeAtEnd waits until either side ends a session.
func (p *Portal) closeAtEnd(s *session, closed subscription) {
	defer closed.close()
	revoked := closed.next(s.life) != nil
	s.end()
	s.conn.Object(service, s.path).Go(prefix+"Session.Close", dbus.FlagNoReplyExpected, nil)
	p.mu.Lock()
	hook := p.onRevoked
	p.mu.Unlock()
	if revoked && hook != nil {
		hook()
	}
}

func parseStreams(value dbus.Variant) []*stream {
	var listed []struct {
		Node       uint32
		Properties map[string]dbus.Variant
	}
	if value.Value() == nil || value.Store(&listed) != nil {
		return nil
	}
	var streams []*stream
	for _, one := range listed {
		pair := func(name string) image.Point {
			var p struct{ X, Y int32 }
			if value, ok := one.Properties[name]; ok {
				_ = value.Store(&p) // both are optional
			}
			return image.Pt(int(p.X), int(p.Y))
		}
		streams = append(streams, &stream{node: one.Node, bounds: image.Rectangle{Max: pair("size")}.Add(pair("position"))})
	}
	return streams
}

// Send sends input, asking the person for a session first if there is none.
func (p *Portal) Send(ctx context.Context, events ...driver.Event) error {
	s := p.current()
	if (s == nil || s.viewOnly) && len(events) == 1 && isRelease(events[0]) {
		return nil // nothing is held without a session, so it is not worth a dialog
	}
	s, err := p.inputSession(ctx)
	if err != nil {
		return err
	}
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

// streamAt returns the shared monitor that holds a point.
func (s *session) streamAt(ctx context.Context, at image.Point) (*stream, error) {
	for _, one := range s.streams {
		if at.In(one.bounds) || (one.bounds.Empty() && len(s.streams) == 1) {
			return one, nil
		}
	}
	if driver.IsQuiet(ctx) {
		return nil, driver.CannotWatch("That monitor is not being shared. Call get_screenshot for it.")
	}
	s.end()
	return nil, fault.New(fault.PermissionDenied,
		"That monitor was not shared in the Remote Desktop dialog. Try again, and have the person select it there.")
}

// move goes through a stream, since the portal takes absolute positions only within one.
func (s *session) move(ctx context.Context, to image.Point) error {
	monitor, err := s.streamAt(ctx, to)
	if err != nil {
		return err
	}
	at := to.Sub(monitor.bounds.Min)
	return s.notify(ctx, "PointerMotionAbsolute", monitor.node, float64(at.X), float64(at.Y))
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
