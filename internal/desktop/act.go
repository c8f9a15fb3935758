package desktop

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/desktop/a11y"
	"github.com/deskrig/deskrig/internal/desktop/driver"
	"github.com/deskrig/deskrig/internal/desktop/keys"
)

// Element returns what a ref from an outline names.
func (d *Desk) Element(ref string) (a11y.Target, error) {
	return d.refs.Lookup(strings.Trim(ref, "[]"))
}

// Act operates an element, unless it has changed since its outline.
func (c *Controller) Act(ctx context.Context, target a11y.Target, action a11y.Action, text string) error {
	if err := c.checkAllowed(ctx); err != nil {
		return err
	}
	now, err := c.desk.whenIdle(ctx, target)
	if err != nil {
		return err
	}
	w, err := c.desk.Window(ctx, WindowID(target.Window))
	if err != nil {
		return err
	}
	// A question may have opened during the wait.
	if err := cmp.Or(c.checkAllowed(ctx), refuseOurs(target.Window), refuseOurs(w)); err != nil {
		return err
	}
	if now.State&a11y.Disabled != 0 && action != a11y.ScrollTo {
		return fault.New(fault.NotReady, "The %s %.80q is disabled. Do first what enables it.", now.Role, now.Name)
	}
	switch action {
	case a11y.Focus:
		err = c.focus(ctx, w, target.Element)
	case a11y.Press:
		err = c.press(ctx, w, target.Element, now.Role)
		if errors.Is(err, errors.ErrUnsupported) && now.Role == a11y.MenuItem {
			err = c.arrowTo(ctx, w, target.Element)
		}
	case a11y.SetText:
		err = c.setValue(ctx, w, target, now, text)
	default:
		err = target.Element.Act(ctx, action, text)
	}
	if errors.Is(err, errors.ErrUnsupported) {
		return fault.New(fault.InvalidArgument,
			"The %s %.80q does not take the action %s. Use the mouse or keyboard on it.", now.Role, now.Name, action)
	}
	return err
}

// press uses real input where the app's own action could hang it.
func (c *Controller) press(ctx context.Context, w driver.Window, e a11y.Element, role a11y.Role) error {
	blocker, ok := e.(a11y.Blocker)
	if !ok || !blocker.Blocks(ctx) {
		return e.Act(ctx, a11y.Press, "")
	}
	if err := c.raise(ctx, w); err != nil {
		return err
	}
	if role == a11y.Menu {
		// Any key lets the app open a popup, and this one does nothing else.
		if err := c.pressEach(ctx, "ctrl"); err != nil {
			return err
		}
		c.desk.awaitInputHandled(ctx, w)
		return e.Act(ctx, a11y.Press, "")
	}
	if at, known := blocker.ClickPoint(ctx, w); known {
		if top, err := c.desk.driver.Target(ctx, &at); err == nil && top.ID == w.ID {
			return c.clickAt(ctx, at, driver.Left, 1)
		}
	}
	key, err := blocker.Highlight(ctx)
	if err != nil {
		return err
	}
	return c.Press(ctx, keys.Named(key))
}

// raise returns once keys would go to a window.
func (c *Controller) raise(ctx context.Context, w driver.Window) error {
	if w.Focused {
		return nil
	}
	now, err := c.Control(ctx, w, driver.Focus, Place{})
	if now.Focused || (err != nil && !fault.Is(err, fault.NotReady)) {
		return err
	}
	if front, _ := c.desk.frontOfApp(ctx, w); err == nil || front.ID != w.ID {
		return fault.New(fault.NotReady, "A dialog is in front of the window %.80q. Answer that first; ui_snapshot shows it.", w.Title)
	}
	return err
}

// whenIdle returns an element as it is once its app has taken in recent input. A
// busy app keeps the screen still too, and shows itself by a slow answer.
func (d *Desk) whenIdle(ctx context.Context, target a11y.Target) (*a11y.Node, error) {
	const slowAnswer, rounds = 100 * time.Millisecond, 5
	pending := d.lastSent.Load() != nil
	for round := 1; ; round++ {
		d.awaitInputHandled(ctx, target.Window)
		asked := time.Now()
		now, err := target.Current(ctx)
		if err != nil || !pending || round == rounds || time.Since(asked) < slowAnswer {
			return now, err
		}
		d.markSent()
	}
}

// inputLagLimit is the longest that an app is given to take in what was sent.
const inputLagLimit = 3 * time.Second

// awaitInputHandled waits until recent input has stopped changing the screen. Actions
// reach an app by another way than keys do, and one that overtook them would
// send the rest of a password to the next field.
func (d *Desk) awaitInputHandled(ctx context.Context, w driver.Window) {
	sent := d.lastSent.Swap(nil)
	if sent == nil || time.Since(*sent) > inputLagLimit {
		return
	}
	ctx, cancel := context.WithDeadline(driver.Quiet(ctx), sent.Add(inputLagLimit))
	defer cancel()
	if screens, err := d.Screens(ctx); err == nil {
		if _, err := d.WaitSettled(ctx, ScreenOf(screens, w.Bounds)); err == nil {
			return
		}
	}
	_ = driver.Pause(ctx, time.Until(sent.Add(BlindSettle))) // the caller meets a cancel next
}

// BlindSettle stands in for the wait until a screen is still, where it cannot be watched.
const BlindSettle = time.Second

// markSent makes the next action wait until the app has taken in this one.
func (d *Desk) markSent() { d.lastSent.Store(new(time.Now())) }

// focus returns once keys would go to the element.
func (c *Controller) focus(ctx context.Context, w driver.Window, e a11y.Element) error {
	if err := c.raise(ctx, w); err != nil {
		return err
	}
	if err := e.Act(ctx, a11y.Focus, ""); err != nil {
		return err
	}
	return awaitState(ctx, e, a11y.Focused)
}

// awaitState fails with errors.ErrUnsupported unless an element comes to have a state.
func awaitState(ctx context.Context, e a11y.Element, state a11y.State) error {
	reached, err := driver.Poll(ctx, 5*time.Second, func() (bool, error) {
		now, err := e.Inspect(ctx)
		return err == nil && now.State&state != 0, nil
	})
	if err == nil && !reached {
		return errors.ErrUnsupported
	}
	return err
}
