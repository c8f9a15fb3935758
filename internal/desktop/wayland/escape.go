//go:build linux

package wayland

import (
	"context"
	"slices"

	"github.com/deskrig/deskrig/internal/base/notify"
	"github.com/deskrig/deskrig/internal/desktop/driver"
)

// WatchEscape implements driver.EscapeWatcher. Wayland shows keys only to the
// focused app, so each desktop has its own way for the person to say stop.
func (d *Driver) WatchEscape(ctx context.Context, pressed func()) error {
	switch {
	case !d.hasDevices():
		d.portal.OnRevoked(ctx, pressed)
	case d.sway != "":
		return d.sway.watchEscape(ctx, pressed)
	default:
		d.stopButton.Go(func() {
			message := notify.Message{Title: "An agent is using the mouse and keyboard", Body: "Click to stop it."}
			if notify.Button(ctx, d.env(), message, "Stop") {
				pressed()
			}
		})
	}
	return nil
}

func (d *Driver) canStop(ctx context.Context) driver.Permission {
	return driver.Check(driver.CanSeeEsc, !d.hasDevices() || d.sway != "" || notify.HasButtons(ctx, d.env()),
		"This desktop shows Esc only to the focused app. Run a notification service, such as mako or dunst, to get a Stop button.")
}

// What sway's subscribers are told.
const (
	escapeCommand       = "nop deskrig"
	ownEscape, ownEnded = "deskrig-escape", "deskrig-escape-sent"
)

// bindEscape binds the key's release, which sway still passes on to the app.
//
// The binding does nothing and stays until sway reloads: sway would use freed
// memory if it were removed or replaced while the key is down. No request lists
// bindings, so one of a key that no keyboard has marks that it is there.
func (s sway) bindEscape(ctx context.Context) error {
	const marker = "--release F35"
	commands := "bindsym --no-warn " + marker + " nop"
	if s.run(ctx, "unbindsym "+marker) != nil {
		commands += "; bindsym --no-warn --release Escape " + escapeCommand
	}
	return s.run(ctx, commands)
}

func (s sway) watchEscape(ctx context.Context, pressed func()) error {
	if err := s.bindEscape(ctx); err != nil {
		return err
	}
	socket, err := s.open(ctx, swaySubscribe, `["binding","tick","mode","workspace"]`, new(any))
	if err != nil {
		return err
	}
	context.AfterFunc(ctx, func() { socket.Close() })
	go func() {
		for ours := false; ; {
			var event struct {
				Change  string `json:"change"`
				Markup  *bool  `json:"pango_markup"` // only a mode's event has it
				Payload string `json:"payload"`
				Binding struct {
					Command string `json:"command"`
				} `json:"binding"`
			}
			switch {
			case receive(socket, &event) != nil:
				return
			case event.Change == "reload", event.Markup != nil: // each mode has its own bindings
				_ = s.bindEscape(ctx) // if sway has gone, so has the socket
			case event.Payload == ownEscape, event.Payload == ownEnded:
				ours = event.Payload == ownEscape
			case event.Binding.Command == escapeCommand && !ours:
				pressed()
			}
		}
	}()
	return nil
}

// markOwnEscape puts any Esc of ours between two ticks, which reach a subscriber
// in order with the binding however late it reads them.
func (s sway) markOwnEscape(ctx context.Context, events []driver.Event) (sent func()) {
	if s == "" || !slices.ContainsFunc(events, func(e driver.Event) bool {
		stroke, _ := e.(driver.Stroke)
		return stroke.Key.Name == "escape"
	}) {
		return func() {}
	}
	// If sway does not answer, it does not announce the key either.
	tick := func(payload string) { _ = s.ask(context.WithoutCancel(ctx), swaySendTick, payload, new(any)) }
	tick(ownEscape)
	return func() { tick(ownEnded) }
}
