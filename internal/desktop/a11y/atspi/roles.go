//go:build linux

package atspi

import "github.com/deskrig/deskrig/internal/desktop/a11y"

// stateSet has a bit for each AtspiStateType.
type stateSet uint64

const (
	stateActive             = 1
	stateBusy               = 3
	stateChecked            = 4
	stateDefunct            = 6
	stateEditable           = 7
	stateEnabled            = 8
	stateFocusable          = 11
	stateExpanded           = 10
	stateFocused            = 12
	stateIconified          = 15
	stateMultiLine          = 17
	stateMultiselectable    = 18
	statePressed            = 20
	stateSelectable         = 22
	stateSelected           = 23
	stateSensitive          = 24
	stateShowing            = 25
	stateVisible            = 30
	stateManagesDescendants = 31
)

func (s stateSet) has(state int) bool { return s>>state&1 != 0 }

// Values of AtspiRole that the walk treats specially.
const (
	roleCheckBox      = 7
	roleCheckMenuItem = 8
	roleComboBox      = 11
	roleDateEditor    = 12
	roleFiller        = 20
	roleFrame         = 23
	roleMenu          = 33
	roleMenuBar       = 34
	roleMenuItem      = 35
	rolePageTab       = 37
	rolePanel         = 39
	rolePopupMenu     = 41
	roleProgressBar   = 42
	rolePushButton    = 43
	roleRadioButton   = 44
	roleRadioMenuItem = 45
	roleRootPane      = 46
	roleScrollBar     = 48
	roleScrollPane    = 49
	roleSeparator     = 50
	roleSlider        = 51
	roleSpinButton    = 52
	roleTable         = 55
	roleText          = 61
	roleToggleButton  = 62
	roleViewport      = 68
	roleParagraph     = 73
	roleHeading       = 83
	rolePage          = 84
	roleSection       = 85
	roleLink          = 88
	roleSpreadsheet   = 92
	roleWebDocument   = 95
	roleStatic        = 116
)

// roles is indexed by AtspiRole. What is not here is a group.
var roles = [...]struct {
	role    a11y.Role
	control bool
}{
	2: {"alert", false}, 7: {"checkbox", true}, 8: {"menuitem", true}, 10: {a11y.Cell, false}, 11: {a11y.Combobox, true},
	roleDateEditor: {a11y.Date, true},
	16:             {"dialog", false}, 19: {"dialog", false}, 23: {"window", false}, 26: {a11y.Image, false}, 27: {a11y.Image, false},
	31: {"list", false}, roleMenu: {"menu", true}, 34: {"menubar", false}, 35: {"menuitem", true}, rolePageTab: {"tab", true},
	40: {a11y.Password, true}, 42: {"progressbar", false}, 43: {"button", true}, 44: {"radio", true}, 45: {"menuitem", true},
	47: {a11y.Cell, false}, 51: {"slider", true}, 52: {"spinbutton", true}, 55: {"table", false}, 56: {a11y.Cell, false},
	57: {a11y.Cell, false}, 58: {a11y.Cell, false}, 60: {"terminal", true}, 62: {"button", true}, 63: {"toolbar", false},
	65: {"tree", false}, 66: {"tree", false}, 69: {"window", false}, 79: {a11y.Textbox, true}, 82: {a11y.Document, false},
	roleHeading: {a11y.Heading, false}, roleLink: {a11y.Link, true}, 90: {a11y.Row, false}, 91: {"treeitem", true},
	92: {a11y.Document, false},
	93: {a11y.Document, false}, 94: {a11y.Document, false}, 95: {a11y.Document, false}, 96: {a11y.Document, false},
	98: {"listbox", false}, 101: {"alert", false}, roleStatic: {a11y.Span, false}, 119: {a11y.Span, false}, 120: {a11y.Span, false},
	125: {a11y.Span, false}, 126: {a11y.Span, false}, 127: {a11y.Span, false}, 129: {"button", true}, 130: {"switch", true},
}

// isProse reports whether a role, within a document, always has the Text interface.
func isProse(role uint32) bool {
	return role == roleParagraph || role == roleHeading || role == roleLink || role == roleSection
}

func isMenuItem(role uint32) bool {
	return role == roleMenuItem || role == roleCheckMenuItem || role == roleRadioMenuItem
}

func isButton(role uint32) bool {
	return role == rolePushButton || role == roleToggleButton || role == roleCheckBox || role == roleRadioButton
}

func describe(role uint32, states stateSet) *a11y.Node {
	n, control := &a11y.Node{Role: a11y.Group}, false
	switch {
	case role == roleText && (states.has(stateEditable) || states.has(stateFocusable)):
		n.Role, control = a11y.Textbox, true
	case role == rolePanel && states.has(stateEditable) && !states.has(stateFocusable): // Firefox's field for a time
		n.Role, control = a11y.Date, true
	case int(role) < len(roles) && roles[role].role != "":
		n.Role, control = roles[role].role, roles[role].control
	}
	if !control && n.Role != a11y.Document && (states.has(stateFocusable) || states.has(stateSelectable)) {
		control = true
		if n.Role == a11y.Group && states.has(stateEditable) {
			n.Role = a11y.Textbox
		}
	}
	// GTK 4 says only sensitive, Calc's cells only enabled, and GTK 3's tabs neither.
	usable := states.has(stateSensitive) || states.has(stateEnabled) || role == rolePageTab
	n.State = a11y.StateIf(a11y.Control, control) |
		a11y.StateIf(a11y.Focused, states.has(stateFocused)) |
		a11y.StateIf(a11y.Checked, states.has(stateChecked) || states.has(statePressed)) |
		a11y.StateIf(a11y.Selected, states.has(stateSelected)) |
		a11y.StateIf(a11y.Expanded, states.has(stateExpanded)) |
		a11y.StateIf(a11y.Multiline, states.has(stateMultiLine)) |
		a11y.StateIf(a11y.Disabled, control && !usable)
	return n
}
