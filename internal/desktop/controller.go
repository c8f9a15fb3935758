package desktop

import (
	"cmp"
	"context"
	"image"
	"slices"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/desktop/driver"
)

// Controller is the mouse and keyboard, for the length of one Drive.
type Controller struct {
	desk  *Desk
	lease *lease
	// releases has an event for each key or button that may still be down.
	releases []driver.Event
}

// checkAllowed runs before every step, since a question may open, or the screen
// lock, at any time.
func (c *Controller) checkAllowed(ctx context.Context) error {
	if err := context.Cause(c.lease.ctx); err != nil {
		return err
	}
	if c.desk.desks.questionOpen() {
		return fault.New(fault.Busy, "Input is suspended while a consent question is open. Try again once the person has answered it.")
	}
	if err := context.Cause(ctx); err != nil {
		return err
	}
	return c.desk.checkUnlocked(ctx)
}

func (d *Desk) checkUnlocked(ctx context.Context) error {
	if checker, ok := d.driver.(driver.LockChecker); ok {
		locker, err := checker.Locker(ctx)
		if err != nil {
			return err
		}
		if locker != "" {
			return fault.New(fault.Unavailable,
				"The screen is locked or blanked by %s, so input would go to its password field. "+
					"Ask the person to unlock it, and try again.", locker)
		}
	}
	if d.unlocked == nil {
		return nil
	}
	return d.unlocked(ctx)
}

// checkTarget returns the window that a click at a point would reach or, for nil,
// that keys would. It fails if no input may go there.
func (c *Controller) checkTarget(ctx context.Context, at *image.Point) (driver.Window, error) {
	w, err := c.desk.driver.Target(ctx, at)
	// Finding the window can take long, so the rest is checked after it.
	return w, cmp.Or(c.checkAllowed(ctx), err, refuseOurs(w))
}

func (c *Controller) send(ctx context.Context, events ...driver.Event) error {
	if err := c.checkAllowed(ctx); err != nil {
		return err
	}
	defer c.desk.markSent()
	var released []driver.Event
	for _, event := range events {
		release, down := event, false
		switch e := event.(type) {
		case driver.Press:
			release, down = driver.Press{Button: e.Button}, e.Down
		case driver.Stroke:
			release, down = driver.Stroke{Key: e.Key}, e.Down
			if e.Key.Name == "escape" && down {
				defer c.desk.seat.markOwnEscape()()
			}
		}
		if down {
			c.releases = append(c.releases, release)
		} else {
			released = append(released, release)
		}
	}
	// A failed Send may have stopped anywhere, so all its releases stay pending.
	err := c.desk.driver.Send(ctx, events...)
	if err == nil {
		c.releases = slices.DeleteFunc(c.releases, func(e driver.Event) bool { return slices.Contains(released, e) })
	}
	return err
}

// markOwnEscape makes the Esc watcher ignore presses until done is called.
func (s *seat) markOwnEscape() (done func()) {
	mark := func(sending bool) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.sendingEscape, s.sentEscape = sending, time.Now()
	}
	mark(true)
	return func() { mark(false) }
}

// releaseHeld releases what an error, a cancel or Esc left held.
func (c *Controller) releaseHeld(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	for _, release := range slices.Backward(c.releases) {
		if press, ok := release.(driver.Press); ok {
			press.At, _ = c.desk.driver.Pointer(ctx)
			release = press
		}
		_ = c.desk.driver.Send(ctx, release) // the call's own error is the one to report
	}
}

// Record starts a screen's frame ring, so that an agent can see afterwards what
// its input did. It does so only where a still screen costs nothing.
func (c *Controller) Record(s Screen) {
	if _, ok := c.desk.driver.(driver.Watcher); ok {
		c.desk.record(s, ringAfterInput)
	}
}

// Move puts the pointer at an agent's point.
func (c *Controller) Move(ctx context.Context, s Screen, p image.Point) error {
	at, err := s.Locate(p)
	if err != nil {
		return err
	}
	return c.send(ctx, driver.Motion{To: at})
}

// Click clicks a button one or more times.
func (c *Controller) Click(ctx context.Context, s Screen, p image.Point, button driver.Button, clicks int) error {
	at, err := s.Locate(p)
	if err != nil {
		return err
	}
	return c.clickAt(ctx, at, button, clicks)
}

// clickAt takes a point in the driver's units.
func (c *Controller) clickAt(ctx context.Context, at image.Point, button driver.Button, clicks int) error {
	target, err := c.checkTarget(ctx, &at)
	if err != nil {
		return err
	}
	before := target
	if target.ID != 0 && !target.Focused {
		if before, err = c.desk.driver.Target(ctx, nil); err != nil {
			return err
		}
	}
	events := []driver.Event{driver.Motion{To: at}}
	for n := 1; n <= clicks; n++ {
		if n > 1 {
			time.Sleep(10 * time.Millisecond) // browsers take presses of the same instant for one
		}
		events = append(events, driver.Press{At: at, Button: button, Down: true, Count: n}, driver.Press{At: at, Button: button, Count: n})
		if err := c.send(ctx, events...); err != nil {
			return err
		}
		events = nil
	}
	if before.ID == target.ID {
		return nil
	}
	// Keys that follow at once must find the focus moved. A panel never takes it.
	_, err = driver.Poll(ctx, 250*time.Millisecond, func() (bool, error) {
		now, err := c.desk.driver.Target(ctx, nil)
		return now.ID != before.ID && now.ID != 0, err
	})
	return err
}

// Drag moves with a button held, at a hand's pace: apps start a drag only after
// several motions, and a drop target must answer before the release.
func (c *Controller) Drag(ctx context.Context, s Screen, from image.Point, end Screen, to image.Point, button driver.Button) error {
	const steps, stepTime, restTime = 16, 12 * time.Millisecond, 80 * time.Millisecond
	start, err := s.Locate(from)
	if err != nil {
		return err
	}
	finish, err := end.Locate(to)
	if err != nil {
		return err
	}
	for _, at := range []image.Point{start, finish} {
		if _, err := c.checkTarget(ctx, &at); err != nil {
			return err
		}
	}
	step := func(rest time.Duration, events ...driver.Event) {
		if err == nil {
			err = c.send(ctx, events...)
		}
		if err == nil {
			err = driver.Pause(ctx, rest)
		}
	}
	step(restTime, driver.Motion{To: start}, driver.Press{At: start, Button: button, Down: true, Count: 1})
	for i := 1; i <= steps; i++ {
		step(stepTime, driver.Motion{To: start.Add(finish.Sub(start).Mul(i).Div(steps))})
	}
	step(restTime, driver.Motion{To: finish})
	step(0, driver.Press{At: finish, Button: button, Count: 1})
	return err
}

// Scroll turns the wheel by about this many pixels, at a point or, for nil,
// where the pointer is.
func (c *Controller) Scroll(ctx context.Context, s Screen, p *image.Point, by image.Point) error {
	var events []driver.Event
	var at *image.Point
	if p != nil {
		to, err := s.Locate(*p)
		if err != nil {
			return err
		}
		at, events = &to, append(events, driver.Motion{To: to})
	} else if here, err := c.desk.driver.Pointer(ctx); err == nil { // Wayland may not tell
		at = &here
	}
	if _, err := c.checkTarget(ctx, at); err != nil {
		return err
	}
	return c.send(ctx, append(events, driver.Wheel{By: by})...)
}
