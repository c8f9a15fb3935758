// Package a11y is the accessibility tree in one form for every system: its
// nodes, their text, their compact outline and the references that name them.
// It knows nothing of how a tree is fetched.
package a11y

import (
	"context"
	"errors"
	"image"
	"iter"
	"slices"
	"strings"

	"github.com/deskrig/deskrig/internal/desktop/driver"
)

// Limits of one reading; past them a tree is marked incomplete.
const (
	MaxNodes = 100_000
	MaxDepth = 200
)

// Reader fetches trees.
type Reader interface {
	// Read returns a window's tree, off-screen parts included. It never asks
	// for the contents of a Password. With textOnly, the tree need serve only Text.
	Read(ctx context.Context, w driver.Window, textOnly bool) (Tree, error)
	// Glance returns what it can learn of a window before ctx ends.
	Glance(ctx context.Context, w driver.Window) Glance
	Close()
}

// MaxSelection is how many characters of a selection a Glance keeps.
const MaxSelection = 2000

// Glance is where a person is in a window. What is not known is empty.
type Glance struct {
	// Address is that of the page or file.
	Address string
	// Selection is the selected text, and never a Password's.
	Selection string
}

// Tree is one reading of a window.
type Tree struct {
	Root       *Node
	Incomplete bool
	// Note tells the reader what is missing, where that is known.
	Note string
}

// HasPage reports whether the tree has a document with content. A browser's has
// none for a moment after it is first asked.
func (t Tree) HasPage() bool {
	return slices.ContainsFunc(t.Root.Find(Document), func(n *Node) bool { return len(n.Children) > 0 })
}

// Role is what a node is.
type Role string

// The roles that the layout of text or the outline depends on. Readers may use
// other words for controls, which are shown as they are.
const (
	Text       Role = "text"  // Name is a run of text
	Span       Role = "span"  // holds more runs of the same line
	Group      Role = "group" // starts a new line
	Document   Role = "document"
	Heading    Role = "heading"
	Link       Role = "link"
	Image      Role = "image"
	Row        Role = "row"
	Cell       Role = "cell"
	Textbox    Role = "textbox"
	Password   Role = "password"
	Combobox   Role = "combobox"
	Slider     Role = "slider"
	Spinbutton Role = "spinbutton"
	Menu       Role = "menu"
	MenuItem   Role = "menuitem"
	Date       Role = "date"  // also a time; holds a Spinbutton for each of its parts
	Sheet      Role = "sheet" // holds Rows of Cells, which are named as in "B5"
)

// State is a set of flags.
type State uint

// Control marks a node that can be acted on; the others are shown by name.
const (
	Focused State = 1 << iota
	Checked
	Selected
	Expanded
	Disabled
	Multiline
	Control
)

// Node is one element, or one run of text.
type Node struct {
	Role        Role
	Name, Value string
	State       State
	// Level is a Heading's, from 1, or 0 if it is unknown.
	Level int
	// Max is the highest value of a part of a Date, or 0 if it is unknown.
	Max float64
	// Formula is what a Sheet's Cell computes.
	Formula string
	// Bounds is in the driver's units, and empty if off screen or unknown.
	Bounds   image.Rectangle
	Element  Element
	Children []*Node
}

// Action is something done to an element.
type Action string

// Press is whatever a click would do: toggle, select, expand or follow.
const (
	Press    Action = "press"
	Focus    Action = "focus"
	SetText  Action = "set_text"
	ScrollTo Action = "scroll_to"
)

// ErrGone is the error of an element that its app has removed.
var ErrGone = errors.New("the element is gone")

// Element is a handle on a live element.
type Element interface {
	// Key is the same for every handle on one element.
	Key() string
	// Inspect returns the element's role, name and state as they are now.
	Inspect(context.Context) (*Node, error)
	// Act returns errors.ErrUnsupported if the element lacks the action.
	Act(ctx context.Context, action Action, text string) error
}

// Blocker is an Element whose app may run a modal dialog inside the Press
// action, and then hang for good, or a Menu that opens only after input. It must
// be pressed with real input.
type Blocker interface {
	// Blocks reports whether this element is such a one.
	Blocks(context.Context) bool
	// ClickPoint returns a point that surely shows the element, if one is known.
	ClickPoint(context.Context, driver.Window) (image.Point, bool)
	// Highlight focuses or selects the element, and returns the key that then
	// activates it. It fails with errors.ErrUnsupported if no key can.
	Highlight(context.Context) (key string, err error)
}

// Grid is the Element of a Sheet.
type Grid interface {
	// Cell returns a cell by its row and column, from 0.
	Cell(ctx context.Context, row, column int) (Element, error)
}

// All yields the node and all below it, in reading order.
func (n *Node) All() iter.Seq[*Node] {
	return func(yield func(*Node) bool) { n.visit(yield) }
}

func (n *Node) visit(yield func(*Node) bool) bool {
	return yield(n) && !slices.ContainsFunc(n.Children, func(child *Node) bool { return !child.visit(yield) })
}

// NodeOf returns the node of an element, or nil.
func (t Tree) NodeOf(e Element) *Node {
	key := e.Key()
	for n := range t.Root.All() {
		if n.Element != nil && n.Element.Key() == key {
			return n
		}
	}
	return nil
}

// Label is the node's name or, without one, its text.
func (n *Node) Label() string {
	if n.Name != "" {
		return n.Name
	}
	var text prose
	text.addContent(n)
	return strings.Join(strings.Fields(string(text.text)), " ")
}

// Find returns the outermost nodes that have a role.
func (n *Node) Find(role Role) []*Node {
	if n.Role == role {
		return []*Node{n}
	}
	var found []*Node
	for _, child := range n.Children {
		found = append(found, child.Find(role)...)
	}
	return found
}

// StateIf returns a flag if a condition holds.
func StateIf(flag State, holds bool) State {
	if holds {
		return flag
	}
	return 0
}

// TakesText reports whether typing into the node would set its value.
func (n *Node) TakesText() bool {
	return n.Role == Textbox || n.Role == Password || n.Role == Combobox || n.Role == Spinbutton
}
