package desktop

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"strings"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/desktop/a11y"
	"github.com/deskrig/deskrig/internal/desktop/driver"
	"github.com/deskrig/deskrig/internal/desktop/keys"
)

// Element returns what a ref from an outline names.
func (d *Desk) Element(ref string) (a11y.Target, error) { return d.refs.Lookup(ref) }

// Act operates an element, unless it has changed since its outline.
func (h *Hands) Act(ctx context.Context, target a11y.Target, action a11y.Action, text string) error {
	if err := h.checkAllowed(ctx); err != nil {
		return err
	}
	h.desk.awaitInputHandled(ctx, target.Window)
	now, err := target.Current(ctx)
	if err != nil {
		return err
	}
	w, err := h.desk.Window(ctx, WindowID(target.Window))
	if err != nil {
		return err
	}
	if err := cmp.Or(refuseOurs(target.Window), refuseOurs(w)); err != nil {
		return err
	}
	if now.State&a11y.Disabled != 0 && action != a11y.ScrollTo {
		return fault.New(fault.NotReady, "The %s %.80q is disabled. Do first what enables it.", now.Role, now.Name)
	}
	if action == a11y.Focus {
		err = h.focus(ctx, w, target)
	} else {
		err = target.Element.Act(ctx, action, text)
	}
	if errors.Is(err, errors.ErrUnsupported) && action == a11y.SetText && now.TakesText() {
		err = h.retype(ctx, w, target, now, text)
	}
	if errors.Is(err, errors.ErrUnsupported) {
		return fault.New(fault.InvalidArgument,
			"The %s %.80q does not take the action %s. Use the mouse or keyboard on it.", now.Role, now.Name, action)
	}
	return err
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
	ctx, cancel := context.WithDeadline(ctx, sent.Add(inputLagLimit))
	defer cancel()
	if screens, err := d.Screens(ctx); err == nil {
		if _, err := d.WaitSettled(ctx, ScreenOf(screens, w.Bounds)); err == nil {
			return
		}
	}
	<-ctx.Done() // the screen cannot be watched
}

// focus returns once keys would go to the element.
func (h *Hands) focus(ctx context.Context, w driver.Window, target a11y.Target) error {
	if !w.Focused {
		if _, err := h.Control(ctx, w, driver.Focus, Place{}); err != nil {
			return err
		}
	}
	if err := target.Element.Act(ctx, a11y.Focus, ""); err != nil {
		return err
	}
	focused, err := driver.Poll(ctx, 5*time.Second, func() (bool, error) {
		now, err := target.Element.Inspect(ctx)
		return err == nil && now.State&a11y.Focused != 0, nil
	})
	if err == nil && !focused {
		return errors.ErrUnsupported
	}
	return err
}

// retype sets a field's text with the keyboard, as browsers require.
func (h *Hands) retype(ctx context.Context, w driver.Window, target a11y.Target, field *a11y.Node, text string) error {
	if strings.ContainsRune(text, '\t') || field.State&a11y.Multiline == 0 && strings.ContainsAny(text, "\r\n") {
		return fault.New(fault.InvalidArgument,
			"In the %s %.80q, that text's tab or line end would leave the field or submit it. Remove it.", field.Role, field.Name)
	}
	selectAll := []keys.Key{keys.Named("ctrl"), keys.ForChar('a')}
	if runtime.GOOS == "darwin" {
		selectAll[0] = keys.Named("super")
	}
	if err := CheckText(text); err != nil {
		return err
	}
	if err := h.focus(ctx, w, target); err != nil {
		return err
	}
	if err := h.Press(ctx, selectAll...); err != nil {
		return err
	}
	if text == "" {
		return h.Press(ctx, keys.Named("backspace"))
	}
	// Enter alone would send a chat message.
	return h.enter(ctx, text, keys.Named("shift"), keys.Named("enter"))
}
