//go:build purego && (darwin || windows || (linux && gtk3))

package window

import (
	"context"
	"encoding/json"
	"fmt"
	"image"
	"math"
	"os"
	"strings"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"github.com/wailsapp/wails/v3/pkg/application"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/store"
	"github.com/deskrig/deskrig/internal/companion/overlay"
	"github.com/deskrig/deskrig/internal/companion/overlay/place"
	"github.com/deskrig/deskrig/internal/companion/overlay/site"
)

// request is a message from the page. web/src/overlay/window.ts is the other end.
type request struct {
	// Shape is all that the page shows, as x, y, width and height.
	Shape [][4]int `json:"shape"`

	// Drag is the point of the figure that the pointer holds. The page cannot tell
	// where the pointer is while the window moves under it.
	Drag *image.Point `json:"drag"`
	Drop bool         `json:"drop"`

	Focus *bool   `json:"focus"`
	Menu  []entry `json:"menu"`
	Icon  []byte  `json:"icon"`
	Open  string  `json:"open"`
	Exit  string  `json:"exit"`
}

// news is a message to the page.
type news struct {
	Setup   *setup        `json:"setup,omitempty"`
	Layout  *place.Layout `json:"layout,omitempty"`
	Key     string        `json:"key,omitempty"`
	Chosen  string        `json:"chosen,omitempty"`
	Problem string        `json:"problem,omitempty"`
}

type setup struct {
	overlay.Ready
	TalkKey string `json:"talk_key"`
	Avatar  string `json:"avatar"`

	// Opaque says that this desktop cannot blend the window with what is behind it.
	Opaque bool `json:"opaque"`
}

// window is used by the goroutine that serves the page; only tell is for others.
type window struct {
	launch overlay.Launch
	system *system
	app    *application.App
	view   *application.WebviewWindow
	tray   *application.SystemTray
	page   *websocket.Conn

	setup setup
	shown bool

	// zoom is how many of the window system's units make one of the page's pixels.
	zoom float64

	layout place.Layout
	spot   store.Value[*image.Point]
}

// serve ends the program when the page goes, which is how a crash of the
// webview's own process reaches the daemon.
func (w *window) serve(page *websocket.Conn) {
	w.page = page
	page.SetReadLimit(1 << 20)
	w.prepare()
	for {
		var req request
		if err := wsjson.Read(context.Background(), page, &req); err != nil {
			fail(fault.New(fault.Unavailable, "The overlay's webview has ended (%w). `deskrig companion` starts it again.", err))
		}
		w.handle(req)
	}
}

// tell drops its error: a failed write ends serve.
func (w *window) tell(message news) { _ = wsjson.Write(context.Background(), w.page, message) }

func (w *window) prepare() {
	application.InvokeSync(func() {
		w.system.adopt(w.view)
		w.setup.Opaque, w.zoom = w.system.isOpaque(), w.system.zoom()
	})
	size := scale(image.Pt(place.Width, place.Height), w.zoom)
	w.view.SetSize(size.X, size.Y)
	if w.launch.TalkKey != "" && w.allow(w.bindKey()) {
		w.setup.TalkKey = w.launch.TalkKey
	}
	w.setup.KeyUnbound = w.setup.TalkKey != w.launch.TalkKey
	w.setup.KeyToggles = w.system.keysHidden()
	if w.launch.Avatar != "" && w.allow(site.CheckAvatar(w.launch.Avatar)) {
		w.setup.Avatar = w.launch.Avatar
	}
	if spot, err := w.spot.Read(); w.allow(err) && spot != nil {
		w.move(*spot)
	} else {
		w.move(place.Corner(w.areas()[0]))
	}
	w.tell(news{Setup: &w.setup})
}

// allow makes a warning of what the overlay can do without.
func (w *window) allow(err error) bool {
	if err != nil {
		w.setup.Warnings = append(w.setup.Warnings, err.Error())
	}
	return err == nil
}

func (w *window) handle(req request) {
	switch {
	case req.Shape != nil:
		w.reshape(req.Shape)
	case req.Drag != nil:
		w.move(scale(application.InvokeSyncWithResult(w.system.pointer), 1/w.zoom).Sub(*req.Drag))
	case req.Drop:
		if err := w.spot.Write(new(w.layout.Spot())); err != nil {
			w.app.Logger.Warn("the place is not remembered", "error", err)
		}
	case req.Focus != nil:
		application.InvokeSync(func() { w.system.focus(*req.Focus) })
	case req.Menu != nil:
		w.showTray(req.Icon, req.Menu)
	case strings.HasPrefix(req.Open, "http://") || strings.HasPrefix(req.Open, "https://"):
		if err := w.app.Browser.OpenURL(req.Open); err != nil {
			w.tell(news{Problem: fmt.Sprintf("No browser was opened (%v). Run `deskrig open --print` for the address.", err)})
		}
	case req.Exit == "restart":
		os.Exit(overlay.ExitRestart)
	case req.Exit == "quit":
		os.Exit(0)
	}
}

// reshape also shows the window, once there is something in it.
func (w *window) reshape(boxes [][4]int) {
	shape := make([]image.Rectangle, len(boxes))
	for i, box := range boxes {
		shape[i] = scaleBox(box[0], box[1], box[2], box[3], w.zoom)
	}
	application.InvokeSync(func() { w.system.reshape(shape) })
	if !w.shown {
		w.shown = true
		application.InvokeSync(w.system.show)
		w.position()
		_ = json.NewEncoder(os.Stdout).Encode(w.setup.Ready) // if the daemon has gone, so has standard input
	}
}

func (w *window) move(spot image.Point) {
	w.layout = place.At(spot, w.areas())
	w.position()
	w.tell(news{Layout: &w.layout})
}

func (w *window) position() {
	corner := scale(w.layout.Window, w.zoom)
	w.view.SetPosition(corner.X, corner.Y)
}

// areas returns the monitors' work areas, the primary one first.
func (w *window) areas() []image.Rectangle {
	var areas []image.Rectangle
	for _, screen := range w.app.Screen.GetAll() {
		area := scaleBox(screen.WorkArea.X, screen.WorkArea.Y, screen.WorkArea.Width, screen.WorkArea.Height, 1/w.zoom)
		if areas = append(areas, area); screen.IsPrimary {
			areas[0], areas[len(areas)-1] = area, areas[0]
		}
	}
	if len(areas) == 0 {
		return []image.Rectangle{image.Rect(0, 0, place.Width, place.Height)}
	}
	return areas
}

func scale(p image.Point, by float64) image.Point {
	return image.Pt(int(math.Round(float64(p.X)*by)), int(math.Round(float64(p.Y)*by)))
}

func scaleBox(x, y, width, height int, by float64) image.Rectangle {
	return image.Rectangle{Min: scale(image.Pt(x, y), by), Max: scale(image.Pt(x+width, y+height), by)}
}
