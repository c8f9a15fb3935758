package desktop

import (
	"context"
	"image"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/desktop/driver"
	"github.com/deskrig/deskrig/internal/desktop/keys"
)

// holdCheck is how often a hold looks whether input is still allowed.
const holdCheck = 50 * time.Millisecond

// Modifiers reads the keys that are held during a click, drag or scroll.
func Modifiers(names []string) ([]keys.Key, error) {
	if len(names) == 0 {
		return nil, nil
	}
	chord, err := keys.Chord(names...)
	for _, key := range chord {
		if !key.Modifier() && key.Name != "space" { // drawing apps pan with the space bar
			return nil, fault.New(fault.InvalidArgument, "%q is not a modifier. Give ctrl, shift, alt, cmd or space.", key.Name)
		}
	}
	return chord, err
}

// WithKeys runs act while keys are down. After a failure, Drive releases them.
func (c *Controller) WithKeys(ctx context.Context, held []keys.Key, act func() error) error {
	if len(held) == 0 {
		return act()
	}
	if _, err := c.checkTarget(ctx, nil); err != nil {
		return err
	}
	strokes := driver.Tap(held...)
	if err := c.send(ctx, strokes[:len(held)]...); err != nil {
		return err
	}
	if err := act(); err != nil {
		return err
	}
	return c.send(ctx, strokes[len(held):]...)
}

// HoldKeys keeps keys down for a while.
func (c *Controller) HoldKeys(ctx context.Context, chord []keys.Key, length time.Duration) error {
	// The system repeats a held key, into whichever window then has the focus.
	return c.WithKeys(ctx, chord, func() error { return c.keepHolding(ctx, nil, length) })
}

// HoldButton keeps a button down for a while, at an agent's point.
func (c *Controller) HoldButton(ctx context.Context, s Screen, p image.Point, button driver.Button, length time.Duration) error {
	at, err := s.Locate(p)
	if err != nil {
		return err
	}
	if _, err := c.checkTarget(ctx, &at); err != nil {
		return err
	}
	if err := c.send(ctx, driver.Motion{To: at}, driver.Press{At: at, Button: button, Down: true, Count: 1}); err != nil {
		return err
	}
	if err := c.keepHolding(ctx, &at, length); err != nil {
		return err
	}
	return c.send(ctx, driver.Press{At: at, Button: button, Count: 1})
}

func (c *Controller) keepHolding(ctx context.Context, at *image.Point, length time.Duration) error {
	for end := time.Now().Add(length); time.Now().Before(end); {
		if _, err := c.checkTarget(ctx, at); err != nil {
			return err
		}
		if err := driver.Pause(ctx, min(holdCheck, time.Until(end))); err != nil {
			return err
		}
	}
	return nil
}
