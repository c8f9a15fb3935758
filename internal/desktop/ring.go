package desktop

import (
	"context"
	"errors"
	"image"
	"slices"
	"sync"
	"time"

	"github.com/deskrig/deskrig/internal/desktop/driver"
	"github.com/deskrig/deskrig/internal/desktop/picture"
)

const (
	// RingLength is how far back the frame ring reaches.
	RingLength = 5 * time.Second
	ringRate   = 10

	// The ring runs for this long after it was read, and after input.
	ringAfterRead  = time.Minute
	ringAfterInput = 10 * time.Second
	// ringWarmUp is the least that a reader is shown.
	ringWarmUp = time.Second

	// Frames are kept no larger than a contact sheet shows them.
	ringWidth, ringHeight = 640, 480
	maxOnSheet            = 12
)

// Frame is a screen from the moment it came to look so.
type Frame struct {
	Time  time.Time
	Image *image.RGBA
}

// ring holds one screen's latest distinct frames.
type ring struct {
	screen  Screen
	started time.Time
	// ready is closed with the first frame, or with err.
	ready chan struct{}
	// expiry and until are guarded by the desk.
	expiry *time.Timer
	until  time.Time

	mu     sync.Mutex
	frames []Frame
	err    error
}

// record makes sure that a screen's ring runs for at least this long.
func (d *Desk) record(s Screen, length time.Duration) *ring {
	d.mu.Lock()
	defer d.mu.Unlock()
	until := time.Now().Add(length)
	r := d.rings[s.Index]
	if r != nil && r.screen == s && (r.until.After(until) || r.expiry.Stop()) {
		if r.until.Before(until) {
			r.until = until
			r.expiry.Reset(length)
		}
		return r
	}
	if d.life.Err() != nil {
		return nil
	}
	ctx, stop := context.WithCancel(driver.Quiet(d.life))
	r = &ring{screen: s, started: time.Now(), ready: make(chan struct{}), expiry: time.AfterFunc(length, stop), until: until}
	d.rings[s.Index] = r
	d.work.Go(func() {
		defer stop()
		r.run(ctx, d)
		d.mu.Lock()
		defer d.mu.Unlock()
		if d.rings[s.Index] == r {
			delete(d.rings, s.Index)
		}
	})
	return r
}

func (r *ring) run(ctx context.Context, d *Desk) {
	ready := sync.OnceFunc(func() { close(r.ready) })
	defer ready()
	w, err := d.watch(ctx, r.screen, time.Second/ringRate)
	for ; err == nil; _, err = w.next(ctx, nil) {
		frame := Frame{Time: time.Now(), Image: w.frame.Scale(picture.FitWithin(w.frame.Size, image.Pt(ringWidth, ringHeight)))}
		r.mu.Lock()
		r.frames = append(since(r.frames, frame.Time.Add(-RingLength)), frame)
		r.mu.Unlock()
		ready()
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.err = err
}

// since drops the frames that had been replaced by a moment.
func since(frames []Frame, moment time.Time) []Frame {
	first := 0
	for first+1 < len(frames) && !frames[first+1].Time.After(moment) {
		first++
	}
	return slices.Clone(frames[first:])
}

// RecentFrames returns the distinct frames of the last while, oldest first,
// and how much of that while was recorded. It starts the ring if need be.
func (d *Desk) RecentFrames(ctx context.Context, s Screen, while time.Duration) ([]Frame, time.Duration, error) {
	// The ring cannot ask the person to share the screen, but this call may.
	if watcher, ok := d.driver.(driver.Watcher); ok {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		if _, err := watcher.Watch(ctx, s.Monitor); err != nil && !errors.Is(err, errors.ErrUnsupported) {
			return nil, 0, err
		}
	}
	r := d.record(s, ringAfterRead)
	if r == nil {
		return nil, 0, errClosed()
	}
	select {
	case <-r.ready:
	case <-ctx.Done():
		return nil, 0, context.Cause(ctx)
	}
	if err := driver.Pause(ctx, min(while, ringWarmUp)-time.Since(r.started)); err != nil {
		return nil, 0, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return since(r.frames, time.Now().Add(-while)), min(while, time.Since(r.started)), r.err
}

// Sheet pictures frames in a grid. Of many it takes some at even steps, with
// the first and the last, and returns their places in frames.
func Sheet(frames []Frame) (sheet picture.Encoded, shown []int, columns int) {
	count := min(len(frames), maxOnSheet)
	images := make([]*image.RGBA, count)
	for i := range count {
		shown = append(shown, i*(len(frames)-1)/max(1, count-1))
		images[i] = frames[shown[i]].Image
	}
	grid, columns := picture.Sheet(images)
	return picture.Encode(grid), shown, columns
}
