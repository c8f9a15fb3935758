//go:build darwin

package macos

import (
	"cmp"
	"context"
	"errors"
	"image"
	"strconv"
	"strings"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/desktop/a11y"
	"github.com/deskrig/deskrig/internal/desktop/driver"
)

// Read implements a11y.Reader.
func (d *Driver) Read(ctx context.Context, w driver.Window, _ bool) (tree a11y.Tree, err error) {
	if err := d.trusted(); err != nil {
		return tree, err
	}
	found := d.withElement(w, func(app, root ref, _ string) {
		// Electron apps and browsers build their trees only when asked, each in its way.
		var loadTimeout time.Duration
		if _, awake := d.woken.LoadOrStore(w.PID, true); !awake {
			if d.setFlag(app, "AXManualAccessibility", true) == axSuccess {
				loadTimeout = 4 * time.Second
			} else if w.Browser() {
				d.setFlag(app, "AXEnhancedUserInterface", true)
				loadTimeout = 4 * time.Second
			}
		}
		_, err = driver.Poll(ctx, loadTimeout, func() (bool, error) {
			walk := walker{Driver: d, window: w}
			node, err := walk.read(ctx, root, 0, false)
			if tree = (a11y.Tree{Root: node, Incomplete: walk.incomplete}); err != nil || node == nil {
				return true, err
			}
			return tree.HasPage(), nil
		})
	})
	if err == nil && (!found || tree.Root == nil) {
		err = fault.New(fault.Unavailable, "%s shows no accessibility tree. Use get_screenshot or screen_read_text.", w.App)
	}
	return tree, err
}

type walker struct {
	*Driver
	window     driver.Window
	count      int
	incomplete bool
}

// read returns nil for an element that has gone.
func (w *walker) read(ctx context.Context, r ref, depth int, inWeb bool) (*a11y.Node, error) {
	if w.count++; w.count > a11y.MaxNodes || depth > a11y.MaxDepth {
		w.incomplete = true
		return nil, nil
	}
	n, role, err := w.identify(r)
	if errors.Is(err, a11y.ErrGone) || errors.Is(err, errors.ErrUnsupported) || role == "AXScrollBar" || role == "AXColumn" {
		return nil, nil // a table's columns repeat the cells of its rows
	} else if err = cmp.Or(err, context.Cause(ctx)); err != nil {
		return nil, err
	}
	if n.State&a11y.Control != 0 || n.Role == a11y.Heading {
		n.Element = w.hold(r, w.window.PID, n.Bounds, inWeb)
	}
	if n.Role == a11y.Heading { // its value is its level
		level := w.attribute(r, "AXValue")
		n.Level = int(w.number(level))
		w.release(level)
	}
	if !n.Bounds.Overlaps(w.window.Bounds) {
		n.Bounds = image.Rectangle{}
	}
	if n.Role == a11y.Password {
		return n, nil
	}
	if role == "AXStaticText" || n.State&a11y.Control != 0 {
		w.readValue(r, n, role, inWeb)
	}
	if role == "AXStaticText" || n.Role == a11y.Textbox {
		return n, nil
	}
	children := w.attribute(r, "AXChildren")
	defer w.release(children)
	for _, child := range w.items(children) {
		node, err := w.read(ctx, child, depth+1, inWeb || n.Role == a11y.Document)
		if err != nil {
			return nil, err
		} else if node != nil {
			n.Children = append(n.Children, node)
		}
	}
	return n, nil
}

func (d *Driver) readValue(r ref, n *a11y.Node, role string, inWeb bool) {
	value := d.attribute(r, "AXValue")
	defer d.release(value)
	switch {
	case role == "AXStaticText":
		if n.Name = cmp.Or(d.text(value), n.Name); inWeb { // an app's label is a line of its own
			n.Role = a11y.Text
		}
	case role == "AXCheckBox" || role == "AXRadioButton":
		n.State |= a11y.StateIf(a11y.Checked, d.number(value) == 1)
	case d.is(value, d.CFNumberGetTypeID):
		n.Value = strconv.FormatFloat(d.number(value), 'g', 6, 64)
	default:
		n.Value = d.text(value)
	}
}

// identify returns the node without its contents, and its AXRole.
func (d *Driver) identify(r ref) (n *a11y.Node, role string, err error) {
	names := []string{"AXRole", "AXSubrole", "AXTitle", "AXDescription", "AXEnabled", "AXFocused", "AXSelected", "AXExpanded", "AXPosition",
		"AXSize"}
	err = axError(d.attributes(r, names, func(value func(string) ref) {
		role = d.text(value("AXRole"))
		ours, control := roleOf(role, d.text(value("AXSubrole")))
		set := func(flag a11y.State, name string) a11y.State { return a11y.StateIf(flag, d.number(value(name)) != 0) }
		n = &a11y.Node{
			Role: ours, Name: cmp.Or(d.text(value("AXTitle")), d.text(value("AXDescription"))),
			Bounds: d.frame(value("AXPosition"), value("AXSize")),
			State: a11y.StateIf(a11y.Control, control) | a11y.StateIf(a11y.Multiline, role == "AXTextArea") |
				set(a11y.Focused, "AXFocused") | set(a11y.Selected, "AXSelected") | set(a11y.Expanded, "AXExpanded") |
				a11y.StateIf(a11y.Disabled, control && value("AXEnabled") == d.KCFBooleanFalse),
		}
	}))
	if err == nil && role == "" {
		err = a11y.ErrGone
	}
	return n, role, err
}

func roleOf(role, subrole string) (ours a11y.Role, control bool) {
	switch {
	case subrole == "AXSecureTextField" || role == "AXSecureTextField":
		return a11y.Password, true
	case subrole == "AXTabButton":
		return "tab", true
	case subrole == "AXOutlineRow":
		return "treeitem", true
	case strings.HasSuffix(subrole, "StyleGroup") && subrole != "AXPreformattedStyleGroup":
		return a11y.Span, false
	}
	switch role {
	case "AXTextField", "AXTextArea":
		return a11y.Textbox, true
	case "AXComboBox", "AXPopUpButton":
		return a11y.Combobox, true
	case "AXButton", "AXMenuButton", "AXDisclosureTriangle":
		return "button", true
	case "AXRadioButton":
		return "radio", true
	case "AXIncrementor":
		return "spinbutton", true
	case "AXCheckBox", "AXLink", "AXMenuItem", "AXSlider":
		return a11y.Role(strings.ToLower(role[2:])), true
	case "AXWindow", "AXHeading", "AXImage", "AXList", "AXTable", "AXRow", "AXCell", "AXToolbar", "AXMenu":
		return a11y.Role(strings.ToLower(role[2:])), false
	case "AXWebArea":
		return a11y.Document, false
	case "AXSheet":
		return "dialog", false
	}
	return a11y.Group, false
}
