package desktop

import (
	"context"
	"errors"
	"fmt"
	"image"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/desktop/driver"
	"github.com/deskrig/deskrig/internal/desktop/keys"
	"github.com/deskrig/deskrig/internal/desktop/picture"
)

// model is a desktop that can fail on cue, and whose clock a test controls.
type model struct {
	driver.Driver
	held     map[string]bool
	events   int
	failAt   int
	shade    atomic.Int32
	captures atomic.Int32
	changes  chan struct{}
}

func (m *model) Send(_ context.Context, events ...driver.Event) error {
	for _, event := range events {
		if m.events++; m.events == m.failAt {
			return errors.New("the system failed")
		}
		switch e := event.(type) {
		case driver.Press:
			m.held[fmt.Sprint(e.Button)] = e.Down
		case driver.Stroke:
			m.held[e.Key.Name] = e.Down
		}
	}
	return nil
}

func (m *model) Capture(context.Context, driver.Monitor) (picture.Frame, error) {
	m.captures.Add(1)
	f := picture.NewFrame(image.Pt(40, 30))
	for i := range f.Pix {
		f.Pix[i] = byte(m.shade.Load())
	}
	return f, nil
}

func (m *model) paint() {
	m.shade.Add(1)
	driver.Signal(m.changes)
}

func (m *model) Watch(context.Context, driver.Monitor) (<-chan struct{}, error) {
	return m.changes, nil
}
func (*model) Target(context.Context, *image.Point) (driver.Window, error) {
	return driver.Window{}, nil
}
func (*model) Pointer(context.Context) (image.Point, error) { return image.Point{}, nil }
func (*model) Alive() bool                                  { return true }
func (*model) Close()                                       {}

func newModel(t *testing.T) (*model, *Desk, Screen) {
	m := &model{held: map[string]bool{}, changes: make(chan struct{}, 1)}
	desks := New(t.TempDir(), func() bool { return false })
	desk := desks.newDesk(nil)
	desk.driver, desks.open[""] = m, desk
	t.Cleanup(desks.Close)
	return m, desk, screensOf([]driver.Monitor{{Bounds: image.Rect(0, 0, 40, 30), Pixels: image.Pt(40, 30), Scale: 1}})[0]
}

func TestNothingStaysHeldAfterAFailureAnywhere(t *testing.T) {
	for failAt := 1; failAt <= 28; failAt++ {
		synctest.Test(t, func(t *testing.T) {
			m, desk, s := newModel(t)
			m.failAt = failAt
			chord, _ := keys.Chord("ctrl+shift+alt+t")
			err := desk.Drive(t.Context(), Agent{ID: "a"}, func(ctx context.Context, c *Controller) error {
				if err := c.Press(ctx, chord...); err != nil {
					return err
				}
				return c.Drag(ctx, s, image.Pt(1, 1), s, image.Pt(30, 20), driver.Right)
			})
			if err == nil || strings.Contains(fmt.Sprint(m.held), "true") {
				t.Errorf("failing at event %d gave %v and left %v", failAt, err, m.held)
			}
		})
	}
}

func TestALockEndsADragAndItsButtonIsReleased(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m, desk, s := newModel(t)
		locked := errors.New("locked")
		desk.unlocked = func(context.Context) error {
			if m.events >= 5 {
				return locked
			}
			return nil
		}
		err := desk.Drive(t.Context(), Agent{ID: "a"}, func(ctx context.Context, c *Controller) error {
			return c.Drag(ctx, s, image.Pt(1, 1), s, image.Pt(30, 20), driver.Left)
		})
		if !errors.Is(err, locked) || m.events != 6 || strings.Contains(fmt.Sprint(m.held), "true") {
			t.Errorf("got %v after %d events, and %v", err, m.events, m.held)
		}
	})
}

func TestStopEndsADragAndCallsTheHook(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m, desk, s := newModel(t)
		hooked := make(chan string, 1)
		desk.desks.OnEscape(func(agent string) { hooked <- agent })
		time.AfterFunc(100*time.Millisecond, desk.stop)
		err := desk.Drive(t.Context(), Agent{ID: "a"}, func(ctx context.Context, c *Controller) error {
			return c.Drag(ctx, s, image.Pt(1, 1), s, image.Pt(30, 20), driver.Left)
		})
		if !fault.Is(err, fault.Cancelled) || m.held["0"] || <-hooked != "a" || desk.desks.Stopped("a") != nil {
			t.Errorf("the drag gave %v and left %v", err, m.held)
		}
	})
}

func TestTheSeatFreesWithTimeOrOnRelease(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, desk, _ := newModel(t)
		want := func(id string, busy bool) {
			t.Helper()
			err := desk.Drive(t.Context(), Agent{ID: id}, func(context.Context, *Controller) error { return nil })
			if fault.Is(err, fault.Busy) != busy {
				t.Errorf("%s got %v", id, err)
			}
		}
		want("a", false)
		time.Sleep(leaseIdle - time.Second)
		want("a", false)
		time.Sleep(leaseIdle - time.Second)
		want("b", true)
		time.Sleep(2 * time.Second)
		want("b", false)
		want("a", true)
		desk.desks.Release("b")
		want("a", false)
	})
}

func TestTheRingIsBoundedAndRestsWithTheScreen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m, desk, s := newModel(t)
		count := func() int {
			frames, _, err := desk.RecentFrames(t.Context(), s, RingLength)
			if err != nil {
				t.Fatal(err)
			}
			return len(frames)
		}
		count()
		if time.Sleep(20 * time.Second); m.captures.Load() != 1 {
			t.Errorf("a still screen was captured %d times", m.captures.Load())
		}
		for range 1000 {
			m.paint()
			time.Sleep(10 * time.Millisecond)
		}
		if got := count(); got < 49 || got > 52 {
			t.Errorf("five seconds of motion are %d frames", got)
		}
		time.Sleep(ringAfterRead + time.Second)
		before := m.captures.Load()
		m.paint()
		if time.Sleep(time.Second); m.captures.Load() != before {
			t.Error("the ring runs on unused")
		}
	})
}

func TestFollowSavesOnlyChangesAndPrunes(t *testing.T) {
	m, desk, s := newModel(t)
	old := filepath.Join(desk.desks.captures.folder, "shot-old.png")
	if err := errors.Join(os.WriteFile(old, nil, 0o600), os.Chtimes(old, time.Time{}, time.Now().Add(-25*time.Hour))); err != nil {
		t.Fatal(err)
	}
	var frames []SavedFrame
	enough := errors.New("enough")
	err := desk.Follow(t.Context(), s, 10, func(f SavedFrame) error {
		if frames = append(frames, f); len(frames) == 2 {
			m.paint()
		} else if len(frames) == 3 {
			return enough
		}
		return nil
	})
	if !errors.Is(err, enough) || frames[1].Fresh || frames[1].Path != frames[0].Path || !frames[2].Fresh ||
		frames[2].Path == frames[0].Path {
		t.Fatalf("%v after %+v", err, frames)
	}
	for range maxCaptures + 5 {
		if _, err := desk.Save(Shot{}); err != nil {
			t.Fatal(err)
		}
	}
	left, _ := filepath.Glob(filepath.Join(desk.desks.captures.folder, "*"))
	if _, err := os.Stat(old); len(left) != maxCaptures+2 || err == nil {
		t.Errorf("%d files are left; the old one: %v", len(left), err)
	}
}

func TestEveryPointLandsOnItsMonitorAndComesBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pixels := image.Pt(rapid.IntRange(320, 7680).Draw(t, "width"), rapid.IntRange(320, 4320).Draw(t, "height"))
		percent := rapid.SampledFrom([]int{100, 125, 150, 200}).Draw(t, "scale")
		corner := image.Pt(rapid.IntRange(-9000, 9000).Draw(t, "left"), rapid.IntRange(-9000, 9000).Draw(t, "top"))
		s := screensOf([]driver.Monitor{{Pixels: pixels, Bounds: image.Rectangle{Max: pixels.Mul(100).Div(percent)}.Add(corner)}})[0]
		p := image.Pt(rapid.IntRange(0, s.Size.X-1).Draw(t, "x"), rapid.IntRange(0, s.Size.Y-1).Draw(t, "y"))
		at, err := s.Locate(p)
		if back, on := s.Point(at); err != nil || !on || !back.Sub(p).In(image.Rect(-1, -1, 2, 2)) {
			t.Fatalf("%v went to %v and came back as %v, %v", p, at, back, err)
		}
	})
}

func TestWhichWindowsAreOurs(t *testing.T) {
	for title, want := range map[string]bool{
		"Deskrig": true, "(1) Sessions — Deskrig": true, "Audit — Deskrig — Mozilla Firefox": true,
		"Audit — Deskrig and 2 more pages - Microsoft Edge": true,
		"deskrig - Visual Studio Code":                      false, "Deskrig review - Chromium": false, "Notes — Deskrigging": false,
	} {
		if got := Ours(driver.Window{Title: title}); got != want {
			t.Errorf("%q: %v", title, got)
		}
	}
}
