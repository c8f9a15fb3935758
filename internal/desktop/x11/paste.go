//go:build linux

package x11

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/deskrig/deskrig/internal/desktop/driver"
	"github.com/deskrig/deskrig/internal/desktop/x11/xconn"
)

// paste enters text through CLIPBOARD and PRIMARY, which get their contents back.
func (d *Driver) paste(ctx context.Context, text string) error {
	focus, err := d.conn.Ask(xconn.GetInputFocus()).Reply(ctx)
	if err != nil {
		return err
	}
	app := focus.U32(8)
	borrowed := []uint32{d.conn.Atom(ctx, "CLIPBOARD")}
	if needed, err := d.needsPrimary(ctx, app); err != nil {
		return err
	} else if needed {
		borrowed = append(borrowed, atomPrimary)
	}
	for _, selection := range borrowed {
		giveBack, err := d.selections.borrow(ctx, selection, d.textOffer(ctx, text))
		if err != nil {
			return err
		}
		defer giveBack()
	}
	return driver.Paste(ctx, d, d.selections.readers(app))
}

// needsPrimary is false for an editor that has text selected: on losing PRIMARY
// it would drop the selection that the paste is meant to replace.
func (d *Driver) needsPrimary(ctx context.Context, app uint32) (bool, error) {
	owner, err := d.conn.Ask(getSelectionOwner(atomPrimary)).Reply(ctx)
	if err != nil || !d.conn.SameClient(owner.U32(8), app) {
		return true, err
	}
	window, err := d.Target(ctx, nil)
	return window.Terminal(), err
}

func (d *Driver) textOffer(ctx context.Context, text string) offer {
	offered := offer{}
	for format, data := range driver.TextFormats(text) {
		target := d.conn.Atom(ctx, format)
		offered[target] = property{kind: target, format: 8, data: data}
	}
	return offered
}

// KeepsClipboard implements driver.ClipboardKeeper.
func (d *Driver) KeepsClipboard() bool { return d.Alive() && d.selections.clipboard() != nil }

// handOverClipboard leaves the main format with xclip, which outlives the daemon.
func (d *Driver) handOverClipboard() {
	ctx, cancel := context.WithTimeout(context.Background(), driver.OwnerTimeout)
	defer cancel()
	kept := d.selections.clipboard()
	format := driver.MainFormat(d.selections.names(ctx, slices.Sorted(maps.Keys(kept))))
	if format == "" {
		return
	}
	cmd := d.env.Command(ctx, "xclip", "-selection", "clipboard", "-target", format, "-in")
	cmd.Dir, cmd.Stdin = "/", bytes.NewReader(kept[d.conn.Atom(ctx, format)].data)
	if cmd.Run() == nil { // it may not be installed, and returns before it has taken over
		_, _ = driver.Poll(ctx, time.Second, func() (bool, error) { return !d.KeepsClipboard(), nil })
	}
}
