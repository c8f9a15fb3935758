//go:build linux

package atspi

import (
	"errors"
	"testing"

	"github.com/godbus/dbus/v5"

	"github.com/deskrig/deskrig/e2e/xrig"
	"github.com/deskrig/deskrig/internal/base/sessionbus"
)

func TestOfChildrenThatAreNotListed2000AreRead(t *testing.T) {
	x := xrig.Bare(t)
	x.StartBus()
	bus, err := sessionbus.Open(t.Context(), x.Env())
	if err != nil {
		t.Fatal(err)
	}
	defer bus.Close()
	for _, c := range []struct {
		path   dbus.ObjectPath
		count  int32
		states stateSet
	}{{"/within", 2000, 1 << stateManagesDescendants}, {"/past", 2001, 1 << stateManagesDescendants}, {"/refused", 65_537, 0}} {
		err := errors.Join(bus.ExportMethodTable(map[string]any{
			"GetChildren":     func() ([]reference, *dbus.Error) { return nil, dbus.MakeFailedError(errors.New("too many")) },
			"GetChildAtIndex": func(int32) (reference, *dbus.Error) { return reference{Path: "/child"}, nil },
		}, c.path, prefix+"Accessible"), bus.ExportMethodTable(map[string]any{
			"Get": func(_, _ string) (dbus.Variant, *dbus.Error) { return dbus.MakeVariant(c.count), nil },
		}, c.path, "org.freedesktop.DBus.Properties"))
		if err != nil {
			t.Fatal(err)
		}
		w := walker{fail: func(err error) { t.Error(err) }}
		children := w.children(t.Context(), element{&Reader{conn: bus}, bus.Names()[0], c.path}, c.states)
		if len(children) != 2000 || w.incomplete.Load() != (c.count > 2000) {
			t.Errorf("%d of %d are read; incomplete is %v", len(children), c.count, w.incomplete.Load())
		}
	}
}
