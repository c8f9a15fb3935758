package desktop

import (
	"context"
	"fmt"
	"slices"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/desktop/a11y"
	"github.com/deskrig/deskrig/internal/desktop/driver"
)

// DoAll takes steps in order, until one fails. It returns what has then changed in
// w's outline, and the outline of a window that has come to the front.
func (c *Controller) DoAll(ctx context.Context, w driver.Window, steps []Step) (changes string, err error) {
	c.desk.awaitInputHandled(ctx, w)
	before, unreadable := c.desk.read(ctx, w, Selection{Source: Outline})
	earlier, err := c.desk.driver.Windows(ctx)
	if err != nil {
		return "", err
	}
	current := w
	for i, step := range steps {
		if !step.OnWindow() {
			current = step.Target.Window
		}
		if err := c.Do(ctx, current, step); err != nil {
			failure := fault.From(err)
			return "", fault.New(failure.Code, "Step %d of %d failed, and the later ones were not taken. %w", i+1, len(steps),
				failure).With("done", i)
		}
		c.desk.markSent()
	}
	c.desk.awaitInputHandled(ctx, w)

	// The steps have been taken, so no failure from here on may make the agent repeat them.
	windows, err := c.desk.driver.Windows(ctx)
	if err != nil {
		return "What changed cannot be told: " + err.Error(), nil
	}
	now, err := findWindow(windows, WindowID(w))
	switch {
	case err != nil:
		changes = fmt.Sprintf("The window %.80q has closed.\n", w.Title)
	case unreadable != nil:
		changes = "What changed cannot be told: " + unreadable.Error() + "\n"
	default:
		changes = c.desk.changesIn(ctx, now, before.Text)
	}
	front := driver.TargetIn(windows, nil)
	if front.ID == 0 || front.ID == w.ID || front.ID == driver.TargetIn(earlier, nil).ID {
		return changes, nil
	}
	changes += fmt.Sprintf("The window %s %.80q is now in front.\n", WindowID(front), front.Title)
	if isNew := !slices.ContainsFunc(earlier, func(old driver.Window) bool { return old.ID == front.ID }); isNew {
		changes += c.desk.changesIn(ctx, front, "")
	}
	return changes, nil
}

func (d *Desk) changesIn(ctx context.Context, w driver.Window, before string) string {
	after, err := d.read(ctx, w, Selection{Source: Outline})
	if err != nil {
		return "What changed cannot be told: " + err.Error() + "\n"
	}
	return a11y.Changes(before, after.Text)
}
