package desktop

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/desktop/a11y"
	"github.com/deskrig/deskrig/internal/desktop/driver"
	"github.com/deskrig/deskrig/internal/desktop/keys"
)

const (
	// valueTimeout is how long an app may take to show a value that was set.
	valueTimeout = 2 * time.Second
	// maxSliderSteps bounds the key presses for one slider.
	maxSliderSteps = 1000
)

// setValue is set_text for each kind of control.
func (c *Controller) setValue(ctx context.Context, w driver.Window, target a11y.Target, now *a11y.Node, text string) error {
	if now.Role == a11y.Slider {
		return c.setSlider(ctx, w, target.Element, now, text)
	}
	if now.Role == a11y.Date {
		return c.setDate(ctx, w, target, text)
	}
	err := target.Element.Act(ctx, a11y.SetText, text)
	if !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	if now.Role == a11y.Combobox || now.Role == "listbox" {
		// One without options is a text field that suggests.
		if err := c.choose(ctx, w, target, text); !errors.Is(err, errors.ErrUnsupported) {
			return err
		}
	}
	if !now.TakesText() {
		return errors.ErrUnsupported
	}
	return c.retype(ctx, w, target.Element, now, text)
}

// subtree reads what an element now holds.
func (d *Desk) subtree(ctx context.Context, w driver.Window, target a11y.Target) (*a11y.Node, error) {
	tree, err := d.tree(ctx, w, false)
	if err != nil {
		return nil, err
	}
	if n := tree.NodeOf(target.Element); n != nil {
		return n, nil
	}
	return nil, target.Gone()
}

// choose selects a list's option by its label.
func (c *Controller) choose(ctx context.Context, w driver.Window, list a11y.Target, label string) error {
	n, err := c.desk.subtree(ctx, w, list)
	if err != nil {
		return err
	}
	var labels []string
	for option := range n.All() {
		isOption := option.Role == a11y.MenuItem || option.Role == a11y.Group || option.Role == a11y.Cell
		if option == n || !isOption || option.State&a11y.Control == 0 {
			continue
		}
		if !sameLabel(option.Label(), label) {
			labels = append(labels, option.Label())
			continue
		}
		switch {
		case option.State&a11y.Disabled != 0:
			return fault.New(fault.NotReady, "The option %.80q is disabled. Choose another.", label)
		case option.State&a11y.Selected != 0:
			return nil
		}
		if err := c.press(ctx, w, option.Element, option.Role); !errors.Is(err, errors.ErrUnsupported) {
			return err
		}
		return c.arrowTo(ctx, w, option.Element)
	}
	if len(labels) == 0 {
		return errors.ErrUnsupported
	}
	return fault.New(fault.NotFound, "The %s %.80q has no such option. It has %s.", list.Role, list.Name, listLabels(labels))
}

// arrowTo selects an option of a closed drop-down list with the arrow keys.
func (c *Controller) arrowTo(ctx context.Context, w driver.Window, option a11y.Element) error {
	tree, err := c.desk.tree(ctx, w, false)
	if err != nil {
		return err
	}
	isWanted := func(n *a11y.Node) bool { return n.Element.Key() == option.Key() }
	for _, list := range tree.Root.Find(a11y.Combobox) {
		// The keys pass over disabled options.
		options := slices.DeleteFunc(list.Find(a11y.MenuItem), func(n *a11y.Node) bool {
			return n.Element == nil || n.State&(a11y.Disabled|a11y.Selected) == a11y.Disabled
		})
		to := slices.IndexFunc(options, isWanted)
		if to < 0 {
			continue
		}
		from := slices.IndexFunc(options, func(n *a11y.Node) bool { return n.State&a11y.Selected != 0 })
		if err := c.focus(ctx, w, list.Element); err != nil {
			return err
		}
		presses := slices.Repeat([]string{"down"}, max(0, to-from))
		if to < from {
			presses = slices.Repeat([]string{"up"}, from-to)
		}
		if err := c.pressEach(ctx, presses...); err != nil {
			return err
		}
		return awaitState(ctx, option, a11y.Selected)
	}
	return errors.ErrUnsupported
}

func listLabels(labels []string) string {
	const most = 30
	quoted := make([]string, min(len(labels), most))
	for i := range quoted {
		quoted[i] = fmt.Sprintf("%.60q", labels[i])
	}
	if len(labels) > most {
		quoted = append(quoted, fmt.Sprintf("%d more", len(labels)-most))
	}
	return strings.Join(quoted, ", ")
}

// setSlider fails unless the slider ends at the value.
func (c *Controller) setSlider(ctx context.Context, w driver.Window, slider a11y.Element, now *a11y.Node, text string) error {
	want, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || math.IsNaN(want) || math.IsInf(want, 0) {
		return fault.New(fault.InvalidArgument, "The slider %.80q holds a number. Give one as the text.", now.Name)
	}
	at, unknown := strconv.ParseFloat(now.Value, 64)
	arrived := func() bool { return float32(at) == float32(want) } // browsers keep no more digits
	if unknown == nil && arrived() {
		return nil
	}
	err = slider.Act(ctx, a11y.SetText, text)
	switch {
	case unknown != nil: // this system does not tell its value
		return err
	case errors.Is(err, errors.ErrUnsupported):
		at, err = c.stepSlider(ctx, w, slider, at, want)
	case err == nil:
		at, err = awaitMove(ctx, slider, at)
	}
	if err == nil && !arrived() {
		return fault.New(fault.InvalidArgument,
			"The slider %.80q stopped at %v. Give a value within its range and on its steps.", now.Name, float32(at))
	}
	return err
}

// stepSlider presses arrow keys until the slider reaches or passes a value.
func (c *Controller) stepSlider(ctx context.Context, w driver.Window, slider a11y.Element, at, want float64) (float64, error) {
	if err := c.focus(ctx, w, slider); err != nil {
		return at, err
	}
	rising := want > at
	key := keys.Named("left")
	if rising {
		key = keys.Named("right")
	}
	for range maxSliderSteps {
		if err := c.Press(ctx, key); err != nil {
			return at, err
		}
		next, err := awaitMove(ctx, slider, at)
		stuck := next == at || (next > at) != rising
		if err != nil || stuck || float32(next) == float32(want) || (next > want) == rising {
			return next, err
		}
		at = next
	}
	return at, nil
}

// awaitMove returns a slider's value once it differs, or after valueTimeout.
func awaitMove(ctx context.Context, slider a11y.Element, from float64) (float64, error) {
	at := from
	_, err := driver.Poll(ctx, valueTimeout, func() (bool, error) {
		now, err := slider.Inspect(ctx)
		if err != nil {
			return false, err
		}
		if value, err := strconv.ParseFloat(now.Value, 64); err == nil {
			at = value
		}
		return at != from, nil
	})
	return at, err
}

// retype sets a field's text with the keyboard, as browsers require.
func (c *Controller) retype(ctx context.Context, w driver.Window, e a11y.Element, field *a11y.Node, text string) error {
	oneLine := field.State&a11y.Multiline == 0
	if strings.ContainsRune(text, '\t') || (oneLine && strings.ContainsAny(text, "\r\n")) {
		return fault.New(fault.InvalidArgument,
			"In the %s %.80q, that text's tab or line end would leave the field or submit it. Remove it.", field.Role, field.Name)
	}
	if err := CheckText(text); err != nil {
		return err
	}
	if err := c.focus(ctx, w, e); err != nil {
		return err
	}
	selectAll := []keys.Key{keys.Named("ctrl"), keys.ForChar('a')}
	if runtime.GOOS == "darwin" {
		selectAll[0] = keys.Named("super")
	}
	if err := c.Press(ctx, selectAll...); err != nil {
		return err
	}
	if text == "" {
		return c.pressEach(ctx, "backspace")
	}
	// Enter alone would send a chat message.
	return c.enter(ctx, text, keys.Named("shift"), keys.Named("enter"))
}

// pressEach presses named keys, one after another.
func (c *Controller) pressEach(ctx context.Context, names ...string) error {
	for _, name := range names {
		if err := c.Press(ctx, keys.Named(name)); err != nil {
			return err
		}
	}
	return nil
}

// actOnCell moves a sheet's cursor to a cell and, for set_text, enters a value or formula.
func (c *Controller) actOnCell(ctx context.Context, sheet a11y.Target, address string, action a11y.Action, text string) error {
	row, column, _ := a11y.ParseCell(address) // Step.Check has seen it
	grid, ok := sheet.Element.(a11y.Grid)
	if !ok {
		return fault.New(fault.InvalidArgument, "The %s %.80q has no cells. Give the ref of a sheet.", sheet.Role, sheet.Name)
	}
	if _, err := c.desk.whenIdle(ctx, sheet); err != nil {
		return err
	}
	element, err := grid.Cell(ctx, row, column)
	if err != nil {
		return err
	}
	cell, err := element.Inspect(ctx)
	if err != nil {
		return err
	}
	err = c.Act(ctx, a11y.Target{Element: element, Window: sheet.Window, Role: cell.Role, Name: cell.Name}, a11y.Focus, "")
	if err != nil || action != a11y.SetText {
		return err
	}
	// A first key starts to edit the cell afresh, so that no later one can reach the
	// rest of a selection.
	if err := c.pressEach(ctx, "space", "backspace"); err != nil {
		return err
	}
	if err := c.Type(ctx, text); err != nil {
		return err
	}
	// Delete drops what the app proposes as the rest of the text.
	if err := c.pressEach(ctx, "delete", "enter"); err != nil {
		return err
	}
	// Until Enter has moved the cursor on, it could move it off the next step's cell.
	_, err = driver.Poll(ctx, valueTimeout, func() (bool, error) {
		now, err := element.Inspect(ctx)
		return err != nil || now.State&a11y.Focused == 0, nil
	})
	return err
}
