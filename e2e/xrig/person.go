//go:build linux

package xrig

import (
	"context"
	"errors"
	"fmt"
	"image"
	"regexp"

	"github.com/godbus/dbus/v5"

	"github.com/deskrig/deskrig/internal/base/sessionbus"
)

const (
	remoteDesktop = "org.gnome.Mutter.RemoteDesktop"
	leftButton    = int32(0x110)
	screenCast    = "org.gnome.Mutter.ScreenCast"
)

// Person has the mouse and keyboard of a Gnome rig, through Mutter's own
// interfaces, which need no dialog.
type Person struct {
	t       T
	session dbus.BusObject
	stream  string
}

// Person sits down at a Gnome rig.
func (r *Rig) Person() *Person {
	r.t.Helper()
	p := &Person{t: r.t}
	bus, err := sessionbus.Open(context.Background(), r.Env())
	p.must(err)
	r.t.Cleanup(func() { bus.Close() })

	var session, cast, stream dbus.ObjectPath
	p.must(bus.Object(remoteDesktop, "/org/gnome/Mutter/RemoteDesktop").Call(remoteDesktop+".CreateSession", 0).Store(&session))
	p.session = bus.Object(remoteDesktop, session)
	id, err := p.session.GetProperty(remoteDesktop + ".Session.SessionId")
	p.must(err)
	options := map[string]dbus.Variant{"remote-desktop-session-id": id}
	p.must(bus.Object(screenCast, "/org/gnome/Mutter/ScreenCast").Call(screenCast+".CreateSession", 0, options).Store(&cast))
	p.must(bus.Object(screenCast, cast).Call(screenCast+".Session.RecordMonitor", 0, "", map[string]dbus.Variant{}).Store(&stream))
	p.stream = string(stream)
	p.call("Start")
	// A headless seat has no devices until they are first used.
	p.Move(image.Pt(640, 790))
	p.Press(KeyShift)
	return p
}

// Keysyms for Press. Those of printable ASCII are the characters themselves.
const (
	KeyTab    = 0xff09
	KeyEnter  = 0xff0d
	KeyEscape = 0xff1b
	KeyShift  = 0xffe1
	KeyAlt    = 0xffe9
)

// Press presses keys together.
func (p *Person) Press(keysyms ...uint32) {
	p.t.Helper()
	for _, down := range []bool{true, false} {
		for _, keysym := range keysyms {
			p.call("NotifyKeyboardKeysym", keysym, down)
		}
	}
}

// Share answers the Remote Desktop dialog, for which outline returns the text of
// ui_snapshot's result. It leaves the switch for input off unless told.
func (p *Person) Share(outline func() string, allowInput bool) {
	p.t.Helper()
	await := func(pattern string) {
		p.t.Helper()
		Until(p.t, func() error {
			if shown := outline(); !regexp.MustCompile(pattern).MatchString(shown) {
				return fmt.Errorf("no %s in the dialog:\n%s", pattern, shown)
			}
			return nil
		})
	}
	await(`(?s)focused.*Allow remote interaction`)
	if allowInput {
		p.Press(KeyTab)
		await(`"Allow remote interaction" \S+ focused`)
		p.Press(' ')
		await(`"Allow remote interaction" \S+ checked`)
	}
	p.Press(KeyAlt, 's')
	await(`^\{"ok":false`)
}

// Move moves the pointer.
func (p *Person) Move(to image.Point) {
	p.t.Helper()
	p.call("NotifyPointerMotionAbsolute", p.stream, float64(to.X), float64(to.Y))
}

// Click clicks the left button.
func (p *Person) Click(at image.Point) {
	p.t.Helper()
	p.Move(at)
	p.call("NotifyPointerButton", leftButton, true)
	p.call("NotifyPointerButton", leftButton, false)
}

// StopSharing clicks the top bar's indicator. That ends the person's own session too.
func (p *Person) StopSharing() {
	p.t.Helper()
	Until(p.t, func() error { // a shell that is short of processor misses a click
		const session = remoteDesktop + ".Session."
		if p.session.Call(session+"NotifyPointerMotionAbsolute", 0, p.stream, 1192.0, 16.0).Err != nil {
			return nil
		}
		p.session.Call(session+"NotifyPointerButton", 0, leftButton, true)
		p.session.Call(session+"NotifyPointerButton", 0, leftButton, false)
		return errors.New("the screen is still shared")
	})
}

func (p *Person) call(method string, args ...any) {
	p.t.Helper()
	p.must(p.session.Call(remoteDesktop+".Session."+method, 0, args...).Err)
}

func (p *Person) must(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatalf("playing the person: %v", err)
	}
}
