//go:build linux

package x11

import (
	"context"
	"time"

	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/desktop/driver"
)

// bridgeTimeout is how long a compositor may take to pass a selection on.
const bridgeTimeout = 3 * time.Second

// ClipboardBridge reaches GNOME's clipboard through XWayland. GNOME lets a Wayland
// client use it only while that has the focus, but keeps it in step with X11's.
type ClipboardBridge struct{ x *Driver }

// OpenClipboardBridge connects to the XWayland that env names.
func OpenClipboardBridge(ctx context.Context, env spawn.Env) (*ClipboardBridge, error) {
	x, err := connect(ctx, env)
	if err != nil {
		return nil, err
	}
	return &ClipboardBridge{x}, nil
}

// Paste enters text with the keyboard of a Wayland driver. The selections get
// their contents back.
func (b *ClipboardBridge) Paste(ctx context.Context, keyboard driver.Driver, text string, withPrimary bool) error {
	borrowed := []uint32{b.x.conn.Atom(ctx, "CLIPBOARD")}
	if withPrimary {
		borrowed = []uint32{atomPrimary, borrowed[0]}
	}
	readers := b.x.selections.readers(none)
	for _, selection := range borrowed {
		giveBack, err := b.x.selections.borrow(ctx, selection, b.x.textOffer(ctx, text))
		if err != nil {
			return err
		}
		defer giveBack()
	}
	// GNOME takes a copy of the clipboard as soon as it has offered it to the apps.
	select {
	case <-readers:
	case <-time.After(bridgeTimeout):
	}
	return driver.Paste(ctx, keyboard, readers)
}

// Alive reports whether the connection stands.
func (b *ClipboardBridge) Alive() bool { return b.x.Alive() }

// KeepsClipboard implements driver.ClipboardKeeper.
func (b *ClipboardBridge) KeepsClipboard() bool { return b.x.KeepsClipboard() }

// Close leaves the clipboard's main format with GNOME, which has its own copy.
func (b *ClipboardBridge) Close() { b.x.conn.Close() }
