//go:build linux

package wayland

import (
	"bytes"
	"context"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/desktop/driver"
	"github.com/deskrig/deskrig/internal/desktop/x11"
)

// paste enters text through the clipboard and the primary selection, which get
// their contents back.
func (d *Driver) paste(asked context.Context, text string) error {
	// The desktop's dialog, if one comes, must not come in mid-paste.
	if err := d.Send(asked); err != nil {
		return err
	}
	borrowed := []selection{clipboard}
	// An editor that loses the primary selection drops the text it has selected.
	if focused, err := d.Target(asked, nil); err != nil || focused.ID == 0 || focused.Terminal() {
		borrowed = append(borrowed, primary)
	}
	borrow, readers := d.selections.borrow, make(chan bool, 16)
	if d.selections.manager == 0 {
		if bridge := d.clipboardBridge(asked); bridge != nil {
			return bridge.Paste(asked, d, text, slices.Contains(borrowed, primary))
		}
		borrow, readers = d.borrowWithWlCopy, nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(asked), 2*time.Minute)
	defer cancel()
	for _, which := range borrowed {
		giveBack, err := borrow(ctx, which, driver.TextFormats(text), readers)
		if err != nil {
			return err
		}
		defer giveBack()
	}
	if err := d.conn.Sync(asked); err != nil {
		return err
	}
	return driver.Paste(asked, d, readers)
}

// KeepsClipboard implements driver.ClipboardKeeper.
func (d *Driver) KeepsClipboard() bool {
	if bridge := d.bridge.Load(); bridge != nil && bridge.KeepsClipboard() {
		return true
	}
	return d.Alive() && d.selections.owned(clipboard) != nil
}

// clipboardBridge serves GNOME, which has no data-control protocol. It is nil
// where there is no XWayland.
func (d *Driver) clipboardBridge(ctx context.Context) *x11.ClipboardBridge {
	if bridge := d.bridge.Load(); bridge != nil && bridge.Alive() {
		return bridge
	}
	bridge, _ := x11.OpenClipboardBridge(ctx, d.env())
	d.bridge.Store(bridge)
	return bridge
}

// handOverClipboard leaves the main format with wl-copy, which outlives the daemon.
func (d *Driver) handOverClipboard() {
	kept := d.selections.owned(clipboard)
	if format := driver.MainFormat(slices.Sorted(maps.Keys(kept))); format != "" && d.Alive() {
		ctx, cancel := context.WithTimeout(context.Background(), driver.OwnerTimeout)
		defer cancel()
		_ = d.wlCopy(ctx, clipboard, format, kept[format]) // it may not be installed
	}
}

// borrowWithWlCopy is the last resort, without XWayland. Only one format is
// kept, and it is unknown when the app has read the text.
func (d *Driver) borrowWithWlCopy(ctx context.Context, which selection, lent contents, _ chan<- bool) (giveBack func(), err error) {
	if _, err := d.env().LookPath("", "wl-copy"); err != nil {
		return nil, fault.New(fault.Unavailable,
			"On this desktop that text must be pasted, which takes wl-clipboard. Install it, or use ui_act with set_text.")
	}
	listed, _ := d.env().Command(ctx, "wl-paste", which.flags("--list-types")...).Output() // it fails when there is nothing
	format := driver.MainFormat(strings.FieldsFunc(string(listed), func(r rune) bool { return r == '\n' }))
	var kept []byte
	if format != "" {
		if kept, err = d.wlPaste(ctx, which, format); err != nil {
			return nil, err
		}
	}
	return func() { _ = d.wlCopy(ctx, which, format, kept) }, // the text is in, so the call must not fail
		d.wlCopy(ctx, which, driver.PlainText, lent[driver.PlainText])
}

func (s selection) flags(more ...string) []string {
	if s == primary {
		return append(more, "--primary")
	}
	return more
}

func (d *Driver) wlPaste(ctx context.Context, which selection, format string) (data []byte, err error) {
	ctx, cancel := context.WithTimeout(ctx, driver.OwnerTimeout)
	defer cancel()
	cmd := d.env().Command(ctx, "wl-paste", which.flags("--no-newline", "--type", format)...)
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err == nil {
		data, _ = io.ReadAll(io.LimitReader(out, driver.MaxKept+1)) // a failure shows in Wait
		out.Close()
		err = cmd.Wait()
	}
	if len(data) > driver.MaxKept {
		return nil, driver.ErrTooMuchToKeep()
	} else if err != nil {
		return nil, driver.ErrOwnerSilent()
	}
	return data, nil
}

// wlCopy clears the selection if there is no format.
func (d *Driver) wlCopy(ctx context.Context, which selection, format string, data []byte) error {
	args := which.flags("--type", format)
	if format == "" {
		args = which.flags("--clear")
	}
	cmd := d.env().Command(ctx, "wl-copy", args...)
	cmd.Dir, cmd.Stdin = "/", bytes.NewReader(data)
	if err := cmd.Run(); err != nil {
		return fault.New(fault.Unavailable, "wl-copy failed (%w), so the text could not be pasted. Use ui_act with set_text.", err)
	}
	return nil
}
