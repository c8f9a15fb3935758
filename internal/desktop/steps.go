package desktop

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/desktop/a11y"
	"github.com/deskrig/deskrig/internal/desktop/driver"
	"github.com/deskrig/deskrig/internal/desktop/keys"
)

// The actions of a step that go to a window, and not to an element.
const (
	FollowMenu a11y.Action = "menu"
	PressKeys  a11y.Action = "key"
	TypeText   a11y.Action = "type"
)

// Step is one thing to do in a window.
type Step struct {
	Action a11y.Action
	// Target is the element, for the actions that have one.
	Target a11y.Target
	// Cell is an address within a Target that is a sheet.
	Cell string
	// Text is the value to set or type, a menu path, or keys such as "ctrl+s".
	Text string
}

// OnWindow reports whether the step has no Target.
func (s Step) OnWindow() bool {
	return s.Action == FollowMenu || s.Action == PressKeys || s.Action == TypeText
}

// Check returns what is wrong with a step, as far as that shows without its app.
func (s Step) Check() error {
	_, _, isAddress := a11y.ParseCell(s.Cell)
	switch {
	case s.Cell != "" && !isAddress:
		return fault.New(fault.InvalidArgument, "%.40q is not a cell. Give an address such as B5.", s.Cell)
	case s.Cell != "" && s.Target.Role != a11y.Sheet:
		return fault.New(fault.InvalidArgument, "A cell goes with the ref of a sheet. Take that from ui_snapshot.")
	case s.Cell != "" && strings.ContainsAny(s.Text, "\t\r\n"):
		return fault.New(fault.InvalidArgument, "A tab or line end would leave the cell. Give each cell a step, or use the action type.")
	case s.Cell == "" && s.Target.Role == a11y.Sheet && s.Action == a11y.SetText:
		return fault.New(fault.InvalidArgument, "A sheet has many values. Give cell too, such as B5.")
	case s.Action == FollowMenu && slices.Contains(menuPath(s.Text), ""):
		return fault.New(fault.InvalidArgument, "The menu path has an empty part. Write it as in \"File > Save As\".")
	case s.Action == PressKeys:
		_, err := keys.Chord(s.Text)
		return err
	}
	return CheckText(s.Text)
}

// String describes a step to the person. It leaves out what is typed.
func (s Step) String() string {
	switch s.Action {
	case FollowMenu:
		return fmt.Sprintf("Choose %.120q", s.Text)
	case PressKeys:
		return fmt.Sprintf("Press %.40s", s.Text)
	case TypeText:
		return fmt.Sprintf("Type %d characters", utf8.RuneCountInString(s.Text))
	}
	return strings.TrimSpace(fmt.Sprintf("The %s %.80q in %.80q: %s %s", s.Target.Role, s.Target.Name, s.Target.Window.Title, s.Action,
		s.Cell))
}

// Do takes one step. One without a Target goes to w, or to its app's dialog.
func (c *Controller) Do(ctx context.Context, w driver.Window, s Step) error {
	switch {
	case s.Cell != "":
		return c.actOnCell(ctx, s.Target, s.Cell, s.Action, s.Text)
	case !s.OnWindow():
		return c.Act(ctx, s.Target, s.Action, s.Text)
	}
	c.desk.awaitInputHandled(ctx, w)
	w, err := c.desk.frontOfApp(ctx, w)
	if err != nil {
		return err
	}
	if s.Action == FollowMenu {
		return c.followMenu(ctx, w, menuPath(s.Text))
	}
	if err := c.raise(ctx, w); err != nil {
		return err
	}
	if s.Action == TypeText {
		return c.Type(ctx, s.Text)
	}
	chord, err := keys.Chord(s.Text)
	if err != nil {
		return err
	}
	return c.Press(ctx, chord...)
}

// frontOfApp returns the window of w's app that has the focus, or else w as it now is.
func (d *Desk) frontOfApp(ctx context.Context, w driver.Window) (driver.Window, error) {
	windows, err := d.driver.Windows(ctx)
	if err != nil {
		return w, err
	}
	if front := driver.TargetIn(windows, nil); front.ID != 0 && front.PID == w.PID && w.PID != 0 {
		return front, nil
	}
	return findWindow(windows, WindowID(w))
}
