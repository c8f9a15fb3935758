//go:build linux

package atspi

import (
	"context"
	"strings"
)

// toolkit is what an app is built with. Each has habits of its own.
type toolkit int

const (
	otherToolkit toolkit = iota
	// chromium gives an element a child for each run of its text too.
	chromium
	// firefox fetches each kind of data from a page's process when it is first asked for.
	firefox
	// gtk3 is also GTK 2, and LibreOffice on either.
	gtk3
	qt
)

func (t toolkit) isBrowser() bool { return t == chromium || t == firefox }

// meet returns an app's toolkit. The first time, it also connects to the app and wakes it.
func (r *Reader) meet(ctx context.Context, app element) toolkit {
	if _, known := r.toolkits.Load(app.bus); known {
		return app.toolkit()
	}
	r.connectDirect(ctx, app)
	var name, version string
	if app.property(ctx, "Application", "ToolkitName", &name) != nil || app.property(ctx, "Application", "Version", &version) != nil {
		return otherToolkit // a busy app is asked again
	}
	kit := toolkitNamed(name, version)
	if kit == chromium {
		// It builds its trees only once it is asked for these.
		app.call(ctx, "Accessible.GetAttributes")
		app.call(ctx, "Accessible.GetRelationSet")
	}
	r.toolkits.Store(app.bus, kit)
	return kit
}

func toolkitNamed(name, version string) toolkit {
	switch name = strings.ToLower(name); {
	case name == "chromium":
		return chromium
	case name == "gecko":
		return firefox
	case name == "qt":
		return qt
	case name == "gail", name == "gtk" && strings.HasPrefix(version, "3."):
		return gtk3
	}
	return otherToolkit
}

// toolkit is known for every app that has been read.
func (e element) toolkit() toolkit {
	known, _ := e.reader.toolkits.Load(e.bus)
	kit, _ := known.(toolkit)
	return kit
}
