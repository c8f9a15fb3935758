//go:build linux

package atspi

import (
	"context"
	"errors"
	"hash/fnv"
	"image"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/godbus/dbus/v5"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/desktop/a11y"
)

const (
	prefix = "org.a11y.atspi."
	// callTimeout is how long a busy app may take over one question.
	callTimeout = 15 * time.Second
)

// element is an accessible object in some app.
type element struct {
	reader *Reader
	bus    string
	path   dbus.ObjectPath
}

// reference is how the bus names an element.
type reference struct {
	Bus  string
	Path dbus.ObjectPath
}

func (e element) invoke(ctx context.Context, method string, args []any) *dbus.Call {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return e.reader.connTo(e.bus).Object(e.bus, e.path).CallWithContext(ctx, method, 0, args...)
}

func (e element) call(ctx context.Context, method string, args ...any) *dbus.Call {
	return e.invoke(ctx, prefix+method, args)
}

func (e element) property(ctx context.Context, of, name string, into any) error {
	return e.invoke(ctx, "org.freedesktop.DBus.Properties.Get", []any{prefix + of, name}).Store(into)
}

func (e element) name(ctx context.Context) (name string) {
	_ = e.property(ctx, "Accessible", "Name", &name) // an element that has gone has none
	return strings.TrimSpace(strings.ReplaceAll(name, embedded, ""))
}

// inline reports whether a part of a web page continues its line.
func (e element) inline(ctx context.Context) bool {
	var attributes map[string]string
	_ = e.call(ctx, "Accessible.GetAttributes").Store(&attributes) // an element that has gone has none
	return attributes["display"] == "inline"
}

func (e element) children(ctx context.Context) ([]element, error) {
	var references []reference
	err := e.call(ctx, "Accessible.GetChildren").Store(&references)
	children := make([]element, len(references))
	for i, child := range references {
		children[i] = element{e.reader, child.Bus, child.Path}
	}
	return children, err
}

func (e element) states(ctx context.Context) (stateSet, error) {
	var words []uint32
	err := e.call(ctx, "Accessible.GetState").Store(&words)
	words = append(words, 0, 0)
	return stateSet(words[0]) | stateSet(words[1])<<32, err
}

// interfaces are what an element can do. Calling one that it lacks makes its
// app log a critical warning.
type interfaces []string

func (i interfaces) has(name string) bool { return slices.Contains(i, prefix+name) }

func (e element) interfaces(ctx context.Context) interfaces {
	var names []string
	_ = e.call(ctx, "Accessible.GetInterfaces").Store(&names) // an element that has gone has none
	return names
}

func (e element) bounds(ctx context.Context) image.Rectangle {
	const screenCoordinates = uint32(0)
	var r struct{ X, Y, Width, Height int32 }
	if !e.reader.placed || e.call(ctx, "Component.GetExtents", screenCoordinates).Store(&r) != nil || r.Width <= 0 || r.Height <= 0 {
		return image.Rectangle{}
	}
	return image.Rect(0, 0, int(r.Width), int(r.Height)).Add(image.Pt(int(r.X), int(r.Y)))
}

// Key implements a11y.Element.
func (e element) Key() string { return e.bus + string(e.path) }

// number serves as a window's id on desktops that give none.
func (e element) number() uint64 {
	sum := fnv.New32a()
	sum.Write([]byte(e.Key()))
	return 1<<32 | uint64(sum.Sum32())
}

func (e element) role(ctx context.Context) (role uint32, err error) {
	err = e.call(ctx, "Accessible.GetRole").Store(&role)
	return role, classify(ctx, err)
}

// identify returns the node without its name, contents or place.
func (e element) identify(ctx context.Context, role uint32) (*a11y.Node, stateSet, error) {
	states, err := e.states(ctx)
	if states.has(stateDefunct) {
		return nil, 0, a11y.ErrGone
	}
	n := describe(role, states)
	n.Element = e
	return n, states, classify(ctx, err)
}

// classify turns an app's refusal into ErrGone, and its silence into a fault.
func classify(ctx context.Context, err error) error {
	if _, refused := errors.AsType[dbus.Error](err); refused {
		return a11y.ErrGone
	} else if err != nil {
		return notAnswering(ctx, err)
	}
	return nil
}

func notAnswering(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return fault.New(fault.Unavailable,
		"The app does not answer through accessibility (%v). Wait until it responds, or use get_screenshot.", err)
}

// Inspect implements a11y.Element.
func (e element) Inspect(ctx context.Context) (*a11y.Node, error) {
	role, err := e.role(ctx)
	if err != nil {
		return nil, err
	}
	n, _, err := e.identify(ctx, role)
	if err == nil {
		n.Name = e.name(ctx)
	}
	return n, err
}

// Act implements a11y.Element.
func (e element) Act(ctx context.Context, action a11y.Action, text string) error {
	const anywhere = uint32(6)
	can := e.interfaces(ctx)
	var call *dbus.Call
	switch {
	case action == a11y.Press:
		return e.press(ctx, can)
	case action == a11y.Focus && can.has("Component"):
		call = e.call(ctx, "Component.GrabFocus")
	case action == a11y.ScrollTo && can.has("Component"):
		call = e.call(ctx, "Component.ScrollTo", anywhere)
	case action == a11y.SetText && can.has("EditableText"):
		call = e.call(ctx, "EditableText.SetTextContents", text)
	case action == a11y.SetText && can.has("Value") && !can.has("Text"):
		number, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
		if err != nil {
			return fault.New(fault.InvalidArgument, "This control holds a number. Give one as the text.")
		}
		call = e.invoke(ctx, "org.freedesktop.DBus.Properties.Set", []any{prefix + "Value", "CurrentValue", dbus.MakeVariant(number)})
	default:
		return errors.ErrUnsupported
	}
	return outcome(ctx, call)
}

func (e element) press(ctx context.Context, can interfaces) error {
	var actions int32
	if can.has("Action") && e.property(ctx, "Action", "NActions", &actions) == nil && actions > 0 {
		return outcome(ctx, e.call(ctx, "Action.DoAction", int32(0))) // the first is the default
	}
	// Tabs and rows are selected through their container.
	var parent reference
	var index int32
	if e.property(ctx, "Accessible", "Parent", &parent) == nil && e.call(ctx, "Accessible.GetIndexInParent").Store(&index) == nil {
		if container := (element{e.reader, parent.Bus, parent.Path}); container.interfaces(ctx).has("Selection") {
			return outcome(ctx, container.call(ctx, "Selection.SelectChild", index))
		}
	}
	return errors.ErrUnsupported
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
