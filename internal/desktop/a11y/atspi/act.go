//go:build linux

package atspi

import (
	"context"
	"errors"
	"image"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/godbus/dbus/v5"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/desktop/a11y"
	"github.com/deskrig/deskrig/internal/desktop/driver"
)

// stateTimeout is how long an app may take to focus or select an element.
const stateTimeout = 3 * time.Second

// Act implements a11y.Element.
func (e element) Act(ctx context.Context, action a11y.Action, text string) error {
	const anywhere = uint32(6)
	can := e.interfaces(ctx)
	switch {
	case action == a11y.Press:
		return e.press(ctx, can)
	case action == a11y.Focus && can.has("Component"):
		return outcome(ctx, e.call(ctx, "Component.GrabFocus"))
	case action == a11y.ScrollTo && can.has("Component"):
		return outcome(ctx, e.call(ctx, "Component.ScrollTo", anywhere))
	case action == a11y.SetText:
		return e.setText(ctx, can, text)
	}
	return errors.ErrUnsupported
}

func (e element) setText(ctx context.Context, can interfaces, text string) error {
	role, err := e.role(ctx)
	if err != nil {
		return err
	}
	kit := e.toolkit()
	switch {
	case role == roleSlider && kit.isBrowser() && e.attribute(ctx, "tag") != "input":
		return errors.ErrUnsupported // a slider made by a page's script notices only keys
	case can.has("Value") && (role == roleSlider || !can.has("Text")):
		number, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
		if err != nil {
			return fault.New(fault.InvalidArgument, "This control holds a number. Give one as the text.")
		}
		return outcome(ctx, e.invoke(ctx, "org.freedesktop.DBus.Properties.Set",
			[]any{prefix + "Value", "CurrentValue", dbus.MakeVariant(number)}))
	case can.has("EditableText") && kit != firefox: // it offers this on every element, and reports success on all
		return outcome(ctx, e.call(ctx, "EditableText.SetTextContents", text))
	}
	return errors.ErrUnsupported
}

func (e element) press(ctx context.Context, can interfaces) error {
	const defaultAction = int32(0)
	switch {
	case !can.has("Action") || e.count(ctx, "Action", "NActions") == 0:
		return e.selectInParent(ctx) // as tabs and rows are
	case e.toolkit() == chromium && e.isOnlyChoice(ctx):
		return nil // its action would deselect it, which no click can
	case e.toolkit() == firefox && e.isInClosedList(ctx):
		return errors.ErrUnsupported // its action reports success, and does nothing
	case e.toolkit() == qt:
		e.closeQtMenus(ctx)
		// Qt replies only when a dialog that the action opens has closed. Meanwhile
		// it answers other calls, in order, so the next reply shows that it has begun.
		e.reader.connTo(e.bus).Object(e.bus, e.path).Go(prefix+"Action.DoAction", dbus.FlagNoReplyExpected, nil, defaultAction)
		if _, err := e.role(ctx); !errors.Is(err, a11y.ErrGone) {
			return err
		}
		return nil
	}
	return outcome(ctx, e.call(ctx, "Action.DoAction", defaultAction))
}

// closeQtMenus does what a click on an item would: Qt's action leaves its menu open,
// and taking the keyboard. A menu's own action shows or hides it.
func (e element) closeQtMenus(ctx context.Context) {
	if role, _ := e.role(ctx); !isMenuItem(role) || e.count(ctx, "Accessible", "ChildCount") > 0 {
		return
	}
	for item, depth := e, 0; depth < a11y.MaxDepth; depth++ {
		popup, inPopup := item.parentWith(ctx, rolePopupMenu)
		if !inPopup {
			return
		}
		opener, hasOpener := popup.parentWith(ctx, roleMenuItem)
		if !hasOpener {
			return
		}
		item = opener
		if states, _ := popup.states(ctx); states.has(stateShowing) {
			item.call(ctx, "Action.DoAction", int32(0))
		}
	}
}

// isOnlyChoice reports whether this is the selected option of a list that allows one.
func (e element) isOnlyChoice(ctx context.Context) bool {
	states, _ := e.states(ctx) // an element that has gone has none
	if !states.has(stateSelected) || e.attribute(ctx, "tag") != "option" {
		return false
	}
	// The option may stand in a group.
	list, ok := e.parent(ctx)
	if ok && list.attribute(ctx, "tag") == "optgroup" {
		list, ok = list.parent(ctx)
	}
	if ok {
		states, _ = list.states(ctx)
	}
	return !states.has(stateMultiselectable)
}

// isInClosedList reports whether this is an option of a web page's drop-down list.
func (e element) isInClosedList(ctx context.Context) bool {
	role, _ := e.role(ctx) // an element that has gone has none
	return role == roleMenuItem && e.attribute(ctx, "tag") == "option"
}

func (e element) selectInParent(ctx context.Context) error {
	var index int32
	container, ok := e.parent(ctx)
	if !ok || e.call(ctx, "Accessible.GetIndexInParent").Store(&index) != nil || !container.interfaces(ctx).has("Selection") {
		return errors.ErrUnsupported
	}
	return outcome(ctx, container.call(ctx, "Selection.SelectChild", index))
}

func outcome(ctx context.Context, call *dbus.Call) error {
	refusal, refused := errors.AsType[dbus.Error](call.Err)
	switch {
	case refused && refusal.Name == "org.freedesktop.DBus.Error.NoReply":
		return nil // the action made the app quit
	case refused, len(call.Body) == 1 && call.Body[0] == false:
		return errors.ErrUnsupported
	case call.Err != nil:
		return notAnswering(ctx, call.Err)
	}
	return nil
}

// Blocks implements a11y.Blocker. GTK 3 runs an action inside libdbus's dispatch.
// If that opens a modal dialog, the next key press dispatches again, and waits for
// the lock that its own thread holds.
func (e element) Blocks(ctx context.Context) bool {
	if e.toolkit() != gtk3 {
		return false
	}
	role, _ := e.role(ctx) // an element that has gone fails its action too
	if role == roleMenu {  // Wayland opens a popup only in answer to input
		chain, root := e.menus(ctx)
		return !e.reader.placed && root == roleMenuBar && len(chain) == 0
	}
	if isMenuItem(role) {
		_, root := e.menus(ctx)
		return root != roleComboBox // an option of a closed list takes no input
	}
	// LibreOffice's own buttons, which alone have a value, act after they return.
	return role == roleText || (isButton(role) && !e.interfaces(ctx).has("Value"))
}

// menus returns the menus that lead to an item, the innermost first, and the role
// of what holds them.
func (e element) menus(ctx context.Context) (chain []element, root uint32) {
	for menu, ok := e.parent(ctx); ok && len(chain) < a11y.MaxDepth; menu, ok = menu.parent(ctx) {
		root, _ = menu.role(ctx)
		if root != roleMenu {
			break
		}
		chain = append(chain, menu)
	}
	return chain, root
}

// ClickPoint implements a11y.Blocker. An app's idea of a place can be wrong, and
// the click would then press something else, so it is checked from the window down.
func (e element) ClickPoint(ctx context.Context, w driver.Window) (image.Point, bool) {
	own := e.bounds(ctx)
	if own.Empty() {
		return image.Point{}, false
	}
	frames, _ := e.reader.frames(ctx) // without them, nothing matches
	f, found := match(ctx, frames, w)
	// On a scaled screen GTK gives half the pixels, or less.
	if !found || 3*f.bounds(ctx).Dx() < 2*w.Bounds.Dx() {
		return image.Point{}, false
	}
	centre := own.Min.Add(own.Size().Div(2))
	under := f.element
	for range a11y.MaxDepth {
		next, ok := under.childAtPoint(ctx, centre, inScreen)
		if !ok || next == under || next == e {
			return centre, next == e
		}
		if role, _ := next.role(ctx); role == roleRootPane { // see paneShift
			break
		}
		under = next
	}
	return image.Point{}, false
}

// Highlight implements a11y.Blocker.
func (e element) Highlight(ctx context.Context) (string, error) {
	role, err := e.role(ctx)
	if err != nil {
		return "", err
	}
	if isMenuItem(role) {
		return "enter", e.highlightItem(ctx)
	}
	if states, _ := e.states(ctx); !states.has(stateFocusable) {
		return "", errors.ErrUnsupported
	}
	if err := e.Act(ctx, a11y.Focus, ""); err != nil {
		return "", err
	}
	key := "space"
	if role == roleText {
		key = "enter"
	}
	return key, e.awaitState(ctx, stateFocused)
}

// highlightItem opens the menus that lead to an item, and selects it.
func (e element) highlightItem(ctx context.Context) error {
	chain, root := e.menus(ctx)
	if root != roleMenuBar && len(chain) > 0 {
		chain = chain[:len(chain)-1] // a context menu is open, or gone
	}
	for _, menu := range slices.Backward(chain) {
		if err := menu.open(ctx); err != nil {
			return err
		}
	}
	if err := e.awaitState(ctx, stateShowing); err != nil {
		return err
	}
	if err := e.selectInParent(ctx); err != nil {
		return err
	}
	return e.awaitState(ctx, stateSelected)
}

func (e element) open(ctx context.Context) error {
	if states, err := e.states(ctx); err == nil && states.has(stateSelected) {
		return nil
	}
	if err := e.Act(ctx, a11y.Press, ""); err != nil {
		return err
	}
	return e.awaitState(ctx, stateSelected)
}

func (e element) awaitState(ctx context.Context, state int) error {
	reached, err := driver.Poll(ctx, stateTimeout, func() (bool, error) {
		states, err := e.states(ctx)
		return states.has(state), classify(ctx, err)
	})
	if err == nil && !reached {
		return errors.ErrUnsupported
	}
	return err
}
