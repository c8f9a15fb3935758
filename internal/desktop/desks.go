// Package desktop lets an agent see and operate a desktop. It holds what all
// systems' drivers share: one coordinate space, screenshots, the frame ring, reading
// windows, and input that one agent sends at a time and the person can stop.
// It knows nothing of tools, policy or how consent is asked for.
package desktop

import (
	"context"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/lock"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/desktop/a11y"
	"github.com/deskrig/deskrig/internal/desktop/driver"
)

// maxDesks bounds the displays that are held open.
const maxDesks = 16

// Desks holds a connection to each display that callers have used.
type Desks struct {
	captures     captures
	questionOpen func() bool
	opening      lock.Mutex

	mu       sync.Mutex
	open     map[string]*Desk
	onEscape []func(agent string)
	// stoppedAgent was stopped by the person between calls, and has yet to be told.
	stoppedAgent string
}

// New opens nothing. Saved captures go in folder. Input is refused while questionOpen
// reports that a consent question is open.
func New(folder string, questionOpen func() bool) *Desks {
	return &Desks{captures: captures{folder: folder}, questionOpen: questionOpen, open: map[string]*Desk{}}
}

// Desk is one display.
type Desk struct {
	desks  *Desks
	driver driver.Driver
	// unlocked fails while the screen is locked. It is nil where the driver checks.
	unlocked func(context.Context) error
	// life ends when the desk closes; work holds what runs until then.
	life context.Context
	end  context.CancelFunc
	work sync.WaitGroup

	// captureLock is held while a capture's pixels are in use: drivers reuse the buffer.
	captureLock lock.Mutex
	seat        seat
	refs        a11y.Refs

	// lastSent is when input went out that the app may not have taken in yet.
	lastSent atomic.Pointer[time.Time]

	mu      sync.Mutex
	env     spawn.Env
	rings   map[int]*ring
	reading lastReading

	treeMu sync.Mutex
	trees  treeReader
}

// treeReader is an accessibility connection that may have ended.
type treeReader interface {
	a11y.Reader
	Alive() bool
}

// Open returns the display that env names, connecting if need be.
func (d *Desks) Open(ctx context.Context, env spawn.Env) (*Desk, error) {
	name := displayName(env)
	// A desk serves every caller on its display, so it must not keep one caller's secrets.
	env = append(spawn.Scrubbed(env), env.Only("PATH", "DISPLAY", "XAUTHORITY", "WAYLAND_DISPLAY", "XDG_RUNTIME_DIR", "XDG_SESSION_TYPE",
		"DBUS_SESSION_BUS_ADDRESS", "DBUS_SYSTEM_BUS_ADDRESS", "SWAYSOCK", "TESSDATA_PREFIX")...)
	if desk := d.find(name, env); desk != nil {
		return desk, nil
	}
	if d.opening.Lock(ctx) != nil {
		return nil, context.Cause(ctx)
	}
	defer d.opening.Unlock()
	if desk := d.find(name, env); desk != nil {
		return desk, nil
	}
	if d.closeWhere(func(desk *Desk) bool { return !desk.driver.Alive() }) >= maxDesks {
		return nil, fault.New(fault.Busy, "%d displays are in use. Stop one of them, or restart the daemon.", maxDesks)
	}
	desk := d.newDesk(env)
	var err error
	if desk.driver, err = desk.openDriver(ctx, env); err != nil {
		desk.end()
		return nil, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.open[name] = desk
	return desk, nil
}

func (d *Desks) newDesk(env spawn.Env) *Desk {
	desk := &Desk{desks: d, env: env, rings: map[int]*ring{}}
	desk.life, desk.end = context.WithCancel(context.Background())
	return desk
}

func (d *Desks) find(name string, env spawn.Env) *Desk {
	d.mu.Lock()
	desk := d.open[name]
	d.mu.Unlock()
	if desk == nil || !desk.driver.Alive() {
		return nil
	}
	desk.mu.Lock()
	defer desk.mu.Unlock()
	desk.env = env
	return desk
}

// closeWhere closes the desks that are due, and returns how many are left.
func (d *Desks) closeWhere(due func(*Desk) bool) int {
	left := 0
	for name, desk := range d.all() {
		if !due(desk) {
			left++
			continue
		}
		d.mu.Lock()
		delete(d.open, name)
		d.mu.Unlock()
		desk.close()
	}
	return left
}

func (d *Desks) all() map[string]*Desk {
	d.mu.Lock()
	defer d.mu.Unlock()
	return maps.Clone(d.open)
}

// Close ends every connection.
func (d *Desks) Close() {
	d.closeWhere(func(*Desk) bool { return true })
	d.captures.sweep()
}

// KeepsClipboard reports whether the person's clipboard would be lost if this
// process ended: after a paste, its contents are served from here.
func (d *Desks) KeepsClipboard() bool {
	for _, desk := range d.all() {
		if keeper, ok := desk.driver.(driver.ClipboardKeeper); ok && keeper.KeepsClipboard() {
			return true
		}
	}
	return false
}

func (d *Desk) close() {
	d.mu.Lock()
	d.end()
	d.mu.Unlock()
	d.work.Wait()
	// Input in progress releases its keys first, and a capture its pixels.
	for _, held := range []*lock.Mutex{&d.seat.inputLock, &d.captureLock} {
		_ = held.Lock(context.Background()) // it cannot fail
		held.Unlock()
	}
	d.driver.Close()
	d.treeMu.Lock()
	defer d.treeMu.Unlock()
	if d.trees != nil {
		d.trees.Close()
	}
}

// acquire takes one of the desk's locks, unless the desk has closed.
func (d *Desk) acquire(ctx context.Context, mutex *lock.Mutex) error {
	if mutex.Lock(ctx) != nil {
		return context.Cause(ctx)
	}
	if d.life.Err() != nil {
		mutex.Unlock()
		return errClosed()
	}
	return nil
}

func errClosed() error {
	return fault.New(fault.Unavailable, "The connection to the display ended. Check that the desktop session is running, and try again.")
}

func (d *Desk) environ() spawn.Env {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.env
}

// Driver returns the desk's driver, for reading. Input goes through Drive.
func (d *Desk) Driver() driver.Driver { return d.driver }

// Permissions tells what works here, and the remedy for what does not.
func (d *Desk) Permissions(ctx context.Context) []driver.Permission {
	trees := driver.Permission{Name: driver.CanReadTree, OK: true}
	if err := d.checkTrees(ctx); err != nil {
		trees.OK, trees.Hint = false, err.Error()
	}
	_, err := d.environ().LookPath("", "tesseract")
	return append(d.driver.Permissions(ctx), trees, driver.Check(driver.CanOCR, err == nil,
		"Install tesseract and its languages, to read windows that have no accessibility tree."))
}

// treeReader connects to the accessibility service on first use.
func (d *Desk) treeReader(ctx context.Context) (treeReader, error) {
	d.treeMu.Lock()
	defer d.treeMu.Unlock()
	if d.trees == nil || !d.trees.Alive() {
		trees, err := d.openTrees(ctx)
		if err != nil {
			return nil, err
		}
		d.trees = trees
	}
	return d.trees, nil
}
