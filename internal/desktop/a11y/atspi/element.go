//go:build linux

package atspi

import (
	"context"
	"errors"
	"hash/fnv"
	"image"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/godbus/dbus/v5"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/desktop/a11y"
)

const (
	prefix   = "org.a11y.atspi."
	nullPath = "/org/a11y/atspi/null"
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

func (e element) attribute(ctx context.Context, name string) string {
	var attributes map[string]string
	_ = e.call(ctx, "Accessible.GetAttributes").Store(&attributes) // an element that has gone has none
	return attributes[name]
}

// related returns the element that a call names, if it names one.
func (e element) related(call *dbus.Call) (element, bool) {
	var other reference
	if call.Store(&other) != nil || other.Path == nullPath {
		return element{}, false
	}
	return element{e.reader, other.Bus, other.Path}, true
}

func (e element) parent(ctx context.Context) (element, bool) {
	return e.related(e.invoke(ctx, "org.freedesktop.DBus.Properties.Get", []any{prefix + "Accessible", "Parent"}))
}

// parentWith returns the parent, if it has this role.
func (e element) parentWith(ctx context.Context, role uint32) (element, bool) {
	parent, ok := e.parent(ctx)
	if !ok {
		return element{}, false
	}
	its, _ := parent.role(ctx) // one that has gone has none
	return parent, its == role
}

// count reads a property that is a number of things. One that cannot be read is 0.
func (e element) count(ctx context.Context, of, name string) (count int32) {
	_ = e.property(ctx, of, name, &count)
	return count
}

// amount returns the value of a slider or the like, or "".
func (e element) amount(ctx context.Context) string {
	var number float64
	if e.property(ctx, "Value", "CurrentValue", &number) != nil || math.IsNaN(number) {
		return ""
	}
	return strconv.FormatFloat(number, 'f', -1, 32)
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

// What coordinates are relative to.
const inScreen, inWindow = uint32(0), uint32(1)

// bounds is the element's place on the screen. It is empty where apps do not know it.
func (e element) bounds(ctx context.Context) image.Rectangle {
	if !e.reader.placed {
		return image.Rectangle{}
	}
	return e.extents(ctx, inScreen)
}

func (e element) extents(ctx context.Context, origin uint32) image.Rectangle {
	var r struct{ X, Y, Width, Height int32 }
	if e.call(ctx, "Component.GetExtents", origin).Store(&r) != nil || r.Width <= 0 || r.Height <= 0 {
		return image.Rectangle{}
	}
	return image.Rect(0, 0, int(r.Width), int(r.Height)).Add(image.Pt(int(r.X), int(r.Y)))
}

func (e element) childAtPoint(ctx context.Context, at image.Point, origin uint32) (element, bool) {
	return e.related(e.call(ctx, "Component.GetAccessibleAtPoint", int32(at.X), int32(at.Y), origin))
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
	if err != nil {
		return nil, err
	}
	n.Name = e.name(ctx)
	if role == roleSlider {
		n.Value = e.amount(ctx)
	} else if role == roleSpinButton && e.toolkit() == firefox {
		_ = e.call(ctx, "Text.GetText", int32(0), int32(-1)).Store(&n.Value) // one that has gone has none
	}
	return n, nil
}
