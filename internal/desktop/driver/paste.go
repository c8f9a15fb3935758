package driver

import (
	"context"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/desktop/keys"
)

const (
	// pasteTimeout is how long an app may take to ask for the text. It may be far
	// behind with earlier keys, and a paste after we gave up would enter the
	// person's own clipboard.
	pasteTimeout = 40 * time.Second
	// pasteQuiet is how long an app must have stopped asking, since it may read the
	// clipboard more than once for one paste.
	pasteQuiet = 120 * time.Millisecond
	// browserQuiet is that for a browser, whose page reads last, from a process of its own.
	browserQuiet = 500 * time.Millisecond
	// doubtfulQuiet follows a reader that may be only a clipboard manager.
	doubtfulQuiet = time.Second
)

// Paste presses Shift+Insert, which Linux editors serve from the clipboard and
// terminals from the primary selection, and waits until the text has been taken.
// For each reading of it, readers tells whether that is surely the focused app's.
func Paste(ctx context.Context, d Driver, readers <-chan bool) error {
	if err := context.Cause(ctx); err != nil {
		return err
	}
	sureQuiet := pasteQuiet
	if app, _ := d.Target(ctx, nil); app.Browser() {
		sureQuiet = browserQuiet
	}
	for len(readers) > 0 {
		<-readers
	}
	// Once the keys are out, the app will paste whatever the selection then
	// holds, so not even a cancel may give it back early.
	if err := d.Send(context.WithoutCancel(ctx), Tap(keys.Named("shift"), keys.Named("insert"))...); err != nil {
		return err
	}
	if readers == nil { // this desktop does not report readers
		time.Sleep(doubtfulQuiet)
		return nil
	}
	var quiet <-chan time.Time
	for limit := time.After(pasteTimeout); ; {
		select {
		case sure := <-readers:
			if sure {
				quiet = time.After(sureQuiet)
			} else if quiet == nil {
				quiet = time.After(doubtfulQuiet)
			}
		case <-quiet:
			return nil
		case <-limit:
			if quiet != nil {
				return nil
			}
			return fault.New(fault.NotReady,
				"The text has characters that the keyboard layout lacks, "+
					"and the focused app did not take them as a paste (Shift+Insert). "+
					"Click in a text field first, or use ui_act with set_text.")
		}
	}
}
