//go:build linux

// Package atspi reads and operates Linux apps through AT-SPI 2, on X11 and
// Wayland alike. It knows nothing of displays.
package atspi

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/godbus/dbus/v5"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/sessionbus"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/desktop/a11y"
	"github.com/deskrig/deskrig/internal/desktop/driver"
)

// surveyTimeout keeps one frozen app from holding up a search of them all.
const surveyTimeout = 3 * time.Second

// wakeTimeout is how long Chromium may take to tell its state once it is asked.
const wakeTimeout = time.Second

// Reader is a connection to the accessibility bus.
type Reader struct {
	conn *dbus.Conn
	// placed says that apps know where they are on the screen, as on X11.
	placed bool
	// direct has the apps that have been met, each with a connection straight to
	// it, or else nil.
	direct sync.Map
	// toolkits has the toolkit of each of those apps.
	toolkits sync.Map
	// read has those whose tree has been read.
	read sync.Map
}

// Open connects, and tells the session that an assistive tool is present:
// browsers and Qt apps look at that when they start.
func Open(ctx context.Context, env spawn.Env, placed bool) (*Reader, error) {
	var address string
	err := withLauncher(ctx, env, func(ctx context.Context, launcher dbus.BusObject) error {
		// A session that forbids the change still has its GTK apps' trees.
		launcher.CallWithContext(ctx, "org.freedesktop.DBus.Properties.Set", 0, "org.a11y.Status", "IsEnabled", dbus.MakeVariant(true))
		return launcher.CallWithContext(ctx, "org.a11y.Bus.GetAddress", 0).Store(&address)
	})
	if err != nil {
		return nil, err
	}
	conn, err := sessionbus.Dial(ctx, address)
	if err != nil {
		return nil, err
	}
	return &Reader{conn: conn, placed: placed}, nil
}

// Check returns why trees cannot be read, or nil. It changes no setting.
func Check(ctx context.Context, env spawn.Env) error {
	return withLauncher(ctx, env, func(ctx context.Context, launcher dbus.BusObject) error {
		return launcher.CallWithContext(ctx, "org.a11y.Bus.GetAddress", 0).Err
	})
}

func withLauncher(ctx context.Context, env spawn.Env, use func(context.Context, dbus.BusObject) error) error {
	session, err := sessionbus.Open(ctx, env)
	if err != nil {
		return err
	}
	defer session.Close()
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	if err := use(ctx, session.Object("org.a11y.Bus", "/org/a11y/bus")); err != nil {
		return fault.New(fault.Unavailable, "The desktop has no accessibility service (%v). Install at-spi2-core and log in again.", err)
	}
	return nil
}

// Alive reports whether the connection stands.
func (r *Reader) Alive() bool { return r.conn.Connected() }

// Close implements a11y.Reader.
func (r *Reader) Close() {
	r.conn.Close()
	r.direct.Range(func(_, value any) bool {
		if conn := value.(*dbus.Conn); conn != nil {
			conn.Close()
		}
		return true
	})
}

func (r *Reader) connTo(app string) *dbus.Conn {
	if value, ok := r.direct.Load(app); ok {
		if conn := value.(*dbus.Conn); conn != nil && conn.Connected() {
			return conn
		}
	}
	return r.conn
}

// connectDirect connects straight to an app that offers it, which spares the bus
// tens of thousands of messages for a long page.
func (r *Reader) connectDirect(ctx context.Context, app element) {
	if _, known := r.direct.LoadOrStore(app.bus, (*dbus.Conn)(nil)); known {
		return
	}
	var address string
	if app.call(ctx, "Application.GetApplicationBusAddress").Store(&address) == nil {
		if conn, err := sessionbus.DialPeer(ctx, address); err == nil {
			r.direct.Store(app.bus, conn)
		}
	}
}

// frame is an app's top-level window.
type frame struct {
	element
	app    element
	window driver.Window
}

// frames asks every app for its windows, at the same time.
func (r *Reader) frames(ctx context.Context) ([]frame, error) {
	apps, err := element{r, "org.a11y.atspi.Registry", "/org/a11y/atspi/accessible/root"}.children(ctx)
	if err != nil {
		return nil, fault.New(fault.Unavailable,
			"The accessibility registry does not answer (%v). Install at-spi2-core and log in again.", err)
	}
	ctx, cancel := context.WithTimeout(ctx, surveyTimeout)
	defer cancel()
	byApp := make([][]frame, len(apps))
	var group sync.WaitGroup
	for i, app := range apps {
		group.Go(func() {
			var pid uint32 // without it, titles can still match
			_ = r.conn.BusObject().CallWithContext(ctx, "org.freedesktop.DBus.GetConnectionUnixProcessID", 0, app.bus).Store(&pid)
			name := app.name(ctx)
			windows, _ := app.children(ctx)
			for _, e := range windows {
				if states, err := e.states(ctx); err == nil {
					byApp[i] = append(byApp[i], frame{e, app, driver.Window{
						ID: e.number(), Title: e.name(ctx), App: name, PID: int(pid),
						Focused: states.has(stateActive), Minimized: states.has(stateIconified),
					}})
				}
			}
		})
	}
	group.Wait()
	var all []frame
	for _, frames := range byApp {
		all = append(all, frames...)
	}
	return all, nil
}

// Windows lists the apps' windows, for desktops that keep their own list
// private. Where they are is unknown.
func (r *Reader) Windows(ctx context.Context) ([]driver.Window, error) {
	frames, err := r.frames(ctx)
	if !slices.ContainsFunc(frames, frame.focused) {
		r.findFocus(ctx, frames)
	}
	var windows []driver.Window
	for _, f := range frames {
		switch {
		case f.window.Title == "":
		case f.window.Focused:
			windows = append([]driver.Window{f.window}, windows...)
		default:
			windows = append(windows, f.window)
		}
	}
	return windows, err
}

func (f frame) focused() bool { return f.window.Focused }

// findFocus marks a window that has the keyboard though its app does not say so.
func (r *Reader) findFocus(ctx context.Context, frames []frame) {
	ctx, cancel := context.WithTimeout(ctx, surveyTimeout)
	defer cancel()
	for i, f := range frames {
		if _, known := r.toolkits.Load(f.bus); !known && r.meet(ctx, f.app) == chromium {
			// It calls no window active until it has been woken.
			_, _ = driver.Poll(ctx, wakeTimeout, func() (bool, error) {
				for j, other := range frames {
					if other.bus == f.bus {
						states, _ := other.states(ctx)
						frames[j].window.Focused = states.has(stateActive)
					}
				}
				return slices.ContainsFunc(frames, frame.focused), nil
			})
		}
		// On Wayland, GTK 3 calls no window active while its menu has the keyboard.
		if f.toolkit() == gtk3 && f.hasOpenMenu(ctx) {
			frames[i].window.Focused = true
		}
		if slices.ContainsFunc(frames, frame.focused) {
			return
		}
	}
}

// hasOpenMenu looks for the menu bar, which lies near the top of a window's tree.
func (f frame) hasOpenMenu(ctx context.Context) bool {
	const mostElements = 64
	queue := []element{f.element}
	for i := 0; i < min(len(queue), mostElements); i++ {
		switch role, _ := queue[i].role(ctx); role {
		case roleMenuBar:
			if queue[i].count(ctx, "Selection", "NSelectedChildren") > 0 {
				return true
			}
		case roleFrame, roleFiller, rolePanel, roleScrollPane, roleViewport:
			children, _ := queue[i].children(ctx) // one that has gone has none
			queue = append(queue, children...)
		}
	}
	return false
}

// match finds a window's frame. The pid alone does not settle it: an app has
// several windows, and a sandboxed one reaches the bus through a proxy.
func match(ctx context.Context, frames []frame, w driver.Window) (best frame, found bool) {
	bestScore := 0
	for _, f := range frames {
		score := 0
		switch title := f.window.Title; {
		case f.window.ID == w.ID:
			return f, true
		case title != "" && title == w.Title:
			score = 8
		case f.window.PID != w.PID:
			continue
		case w.Title != "" && strings.HasPrefix(title, w.Title):
			score = 6
		}
		if f.window.PID == w.PID {
			score += 8
		} else if !sameApp(f, w) {
			continue
		}
		if bounds := f.bounds(ctx); !bounds.Empty() && bounds.Min.Add(bounds.Size().Div(2)).In(w.Bounds) {
			score += 2
		}
		if f.window.Focused == w.Focused {
			score++
		}
		if score > bestScore {
			best, bestScore = f, score
		}
	}
	return best, bestScore > 0
}

// sameApp guesses, where pids cannot tell, whether one title is one window.
func sameApp(f frame, w driver.Window) bool {
	return w.PID == 0 || f.window.Focused && w.Focused || strings.Contains(strings.ToLower(w.App), strings.ToLower(f.window.App))
}

// Read implements a11y.Reader.
func (r *Reader) Read(ctx context.Context, w driver.Window, textOnly bool) (a11y.Tree, error) {
	frames, err := r.frames(ctx)
	if err != nil {
		return a11y.Tree{}, err
	}
	f, found := match(ctx, frames, w)
	if !found {
		return a11y.Tree{}, fault.New(fault.Unavailable,
			"%s shows no accessibility tree, or is too busy to answer. "+
				"A browser, Electron or Qt app that started before accessibility was on shows one once it is restarted; "+
				"otherwise use get_screenshot or screen_read_text.", w.App)
	}
	options := walkOptions{textOnly: textOnly, toolkit: r.meet(ctx, f.app)}
	var loadTimeout time.Duration
	if _, again := r.read.LoadOrStore(f.bus, true); !again && options.toolkit == chromium {
		loadTimeout = 5 * time.Second
	}
	var tree a11y.Tree
	_, err = driver.Poll(ctx, loadTimeout, func() (loaded bool, err error) {
		tree, err = walk(ctx, f.element, options)
		return err == nil && tree.HasPage(), err
	})
	return tree, err
}
