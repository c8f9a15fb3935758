package desktop

import (
	"context"
	"errors"
	"image"
	"time"

	"github.com/deskrig/deskrig/internal/desktop/driver"
	"github.com/deskrig/deskrig/internal/desktop/picture"
)

// watcher follows one screen. Where the driver announces changes, it captures
// nothing while the screen is still.
type watcher struct {
	desk     *Desk
	screen   Screen
	changes  <-chan struct{}
	interval time.Duration
	due      time.Time

	// frame is the screen as last seen.
	frame picture.Frame
}

// watch takes a first look. The watcher lasts as long as ctx.
func (d *Desk) watch(ctx context.Context, s Screen, interval time.Duration) (*watcher, error) {
	w := &watcher{desk: d, screen: s, interval: interval}
	if announcer, ok := d.driver.(driver.Watcher); ok {
		changes, err := announcer.Watch(ctx, s.Monitor)
		if err != nil && !errors.Is(err, errors.ErrUnsupported) {
			return nil, err
		}
		w.changes = changes
	}
	_, err := w.look(ctx)
	return w, err
}

// look reports whether the screen differs by more than a blinking caret.
func (w *watcher) look(ctx context.Context) (changed bool, err error) {
	started := time.Now()
	err = w.desk.Capture(driver.Quiet(ctx), w.screen, func(f picture.Frame) {
		if difference := f.Difference(w.frame); !difference.Empty() {
			changed = !isCaret(difference.Size(), w.screen.Scale)
			f.CopyTo(&w.frame)
		}
	})
	// Where a capture is slow, watching must not take a whole processor.
	w.due = started.Add(max(w.interval, 2*time.Since(started)))
	return changed, err
}

func isCaret(size image.Point, scale float64) bool {
	return float64(size.X) <= 3*scale && size.Y > 3*size.X && float64(size.Y) <= 60*scale
}

// next waits for a change. It reports false if quiet comes first.
func (w *watcher) next(ctx context.Context, quiet <-chan time.Time) (bool, error) {
	for last := false; !last; {
		if w.changes != nil {
			select {
			case <-w.changes:
			case <-quiet:
				last = true
			case <-ctx.Done():
				return false, context.Cause(ctx)
			}
		}
		if !last {
			select {
			case <-time.After(time.Until(w.due)):
			case <-quiet:
				last = true
			case <-ctx.Done():
				return false, context.Cause(ctx)
			}
		}
		if changed, err := w.look(ctx); changed || err != nil {
			return changed, err
		}
	}
	return false, nil
}

const (
	waitInterval = 40 * time.Millisecond
	// settleQuiet is longer than the pause between an animation's frames, and
	// shorter than that between a terminal cursor's blinks.
	settleQuiet = 300 * time.Millisecond
)

// WaitChanged reports whether a screen changed before ctx's deadline.
func (d *Desk) WaitChanged(ctx context.Context, s Screen) (bool, error) {
	return d.waitUntil(ctx, s, func(ctx context.Context, w *watcher) (bool, error) { return w.next(ctx, nil) })
}

// WaitSettled reports whether a screen came to rest before ctx's deadline.
func (d *Desk) WaitSettled(ctx context.Context, s Screen) (bool, error) {
	return d.waitUntil(ctx, s, func(ctx context.Context, w *watcher) (bool, error) {
		changed, err := w.next(ctx, time.After(settleQuiet))
		return !changed, err
	})
}

// waitUntil repeats step until it is done. The deadline's coming is no error.
func (d *Desk) waitUntil(ctx context.Context, s Screen, step func(context.Context, *watcher) (bool, error)) (bool, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	w, err := d.watch(ctx, s, waitInterval)
	for done := false; err == nil; {
		if done, err = step(ctx, w); done && err == nil {
			return true, nil
		}
	}
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return false, nil
	}
	return false, err
}

// SavedFrame is a picture of a screen in the private folder.
type SavedFrame struct {
	Path string
	Time time.Time
	// Fresh is false if the screen has not changed, and Path is the last one's.
	Fresh bool
}

// Follow calls emit fps times a second, from 1 to 10, until ctx ends or emit
// fails. Only the latest frames stay on disk.
func (d *Desk) Follow(ctx context.Context, s Screen, fps int, emit func(SavedFrame) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	period := time.Second / time.Duration(min(max(fps, 1), ringRate))
	w, err := d.watch(ctx, s, period)
	tick := time.NewTicker(period)
	defer tick.Stop()
	for frame := (SavedFrame{Fresh: true}); err == nil; {
		if frame.Time = time.Now(); frame.Fresh {
			if frame.Path, err = d.desks.captures.save(savedFrame, picture.Encode(w.frame.Scale(s.Size))); err != nil {
				return err
			}
		}
		if err := emit(frame); err != nil {
			return err
		}
		select {
		case <-tick.C:
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-d.life.Done():
			return errClosed()
		}
		frame.Fresh, err = w.poll(ctx)
	}
	return err
}

// poll looks only if the screen may have changed.
func (w *watcher) poll(ctx context.Context) (bool, error) {
	if w.changes != nil {
		select {
		case <-w.changes:
		default:
			if !w.desk.driver.Alive() {
				return false, errClosed()
			}
			return false, nil
		}
	}
	return w.look(ctx)
}
