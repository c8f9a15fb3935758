//go:build linux

// Package overlay_test runs the real overlay on a virtual desktop, with a real
// mouse and keyboard, and judges it by the pixels on the screen.
package overlay_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"image"
	"image/color"
	_ "image/jpeg"
	_ "image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/deskrig/deskrig/e2e"
	"github.com/deskrig/deskrig/e2e/xrig"
	"github.com/deskrig/deskrig/internal/companion/overlay"
	"github.com/deskrig/deskrig/internal/companion/overlay/place"
)

// lamps are the colours of the figure's lamp, by mood.
var lamps = map[string]uint32{
	"asleep": 0xb4b7cc, "waiting": 0x5fd4f4, "listening": 0xff5d8f, "working": 0xb08cff, "asking": 0xffc555, "done": 0x46d68c, "failed": 0xff5a52,
}

var (
	screen = image.Rect(0, 0, 1280, 800)

	// lamp is the part of the figure that its lamp is in.
	lamp = image.Rect(40, 0, 115, 42)
)

// desk is a person's desktop with Deskrig on it.
type desk struct {
	*e2e.Rig
	t testing.TB
	x *xrig.Rig

	// eyes takes the screenshots.
	eyes *e2e.Agent

	// figure is where the figure should be.
	figure image.Point
}

func newDesk(t testing.TB, furnish ...func(*e2e.Rig)) *desk {
	d := bareDesk(t, furnish...)
	d.x.Run("xcompmgr", "-n")
	// It paints the black screen grey once it has taken over.
	xrig.Until(t, func() error { return d.wantColour(image.Pt(5, 5), 0x808080) })
	return d
}

func needOverlay(t testing.TB) {
	e2e.Need(t, "/usr/share/doc/libwebkit2gtk-4.1-0")
	e2e.Build(t, "deskrig-companion", "-tags", "purego,gtk3")
}

// bareDesk has no compositor.
func bareDesk(t testing.TB, furnish ...func(*e2e.Rig)) *desk {
	needOverlay(t)
	d := &desk{t: t, x: xrig.Start(t), figure: place.Corner(screen)}
	d.Rig = e2e.NewRig(t)
	d.Env = append(append(d.Env, d.x.Vars()...), "GSETTINGS_BACKEND=memory", "GTK_IM_MODULE=gtk-im-context-simple", "GIO_USE_VFS=local")
	for _, add := range furnish {
		add(d.Rig)
	}
	d.eyes = d.Agent("--tools", "desktop")
	return d
}

// start puts the overlay on screen, and returns its process.
func (d *desk) start() (pid int) {
	d.t.Helper()
	d.MustCLI("companion")
	return d.status().PID
}

func (d *desk) xdotool(command string, args ...any) string {
	d.t.Helper()
	return strings.TrimSpace(d.x.Output("xdotool", strings.Fields(fmt.Sprintf(command, args...))...))
}

func (d *desk) click(at image.Point) { d.xdotool("mousemove %d %d click 1", at.X, at.Y) }

// face is the middle of the figure.
func (d *desk) face() image.Point { return d.figure.Add(image.Pt(70, 70)) }

func (d *desk) wantFocus(title string) {
	d.t.Helper()
	xrig.Until(d.t, func() error {
		var list struct {
			Windows []struct {
				Title   string
				Focused bool
			}
		}
		d.eyes.Call("window_list", nil).Decode(&list)
		for _, window := range list.Windows {
			if window.Focused && strings.HasPrefix(window.Title, title) {
				return nil
			}
		}
		return fmt.Errorf("the focus is not on %q: %+v", title, list.Windows)
	})
}

func (d *desk) look() (image.Image, []byte) {
	d.t.Helper()
	data := d.eyes.Call("get_screenshot", nil).WantOK().Images[0].Data
	picture, _, err := image.Decode(bytes.NewReader(data))
	e2e.Must(d.t, err)
	return picture, data
}

// keep saves the screen in $DESKRIG_SCREENSHOTS, if that is set.
func (d *desk) keep(name string) {
	if folder := os.Getenv("DESKRIG_SCREENSHOTS"); folder != "" {
		time.Sleep(600 * time.Millisecond) // for the pose to settle
		_, data := d.look()
		e2e.Must(d.t, os.WriteFile(filepath.Join(folder, "overlay-"+name+".png"), data, 0o644))
	}
}

func near(got color.Color, want uint32) bool {
	r, g, b, _ := got.RGBA()
	for i, channel := range []uint32{b, g, r} {
		if off := int(channel>>8) - int(want>>(8*i)&0xff); off < -6 || off > 6 {
			return false
		}
	}
	return true
}

func (d *desk) wantColour(at image.Point, want uint32) error {
	if picture, _ := d.look(); !near(picture.At(at.X, at.Y), want) {
		return fmt.Errorf("%v is %v, want #%06x", at, picture.At(at.X, at.Y), want)
	}
	return nil
}

// patch looks for a solid square of a colour, from the bottom right.
func (d *desk) patch(within image.Rectangle, colour uint32, size int) (middle image.Point, found bool) {
	picture, _ := d.look()
	for y := within.Max.Y - size; y >= within.Min.Y; y-- {
		for x := within.Max.X - size; x >= within.Min.X; x-- {
			solid := true
			for i := 0; solid && i < size*size; i++ {
				solid = near(picture.At(x+i%size, y+i/size), colour)
			}
			if solid {
				return image.Pt(x+size/2, y+size/2), true
			}
		}
	}
	return image.Point{}, false
}

// find waits for such a square.
func (d *desk) find(what string, within image.Rectangle, colour uint32, size int) (middle image.Point) {
	d.t.Helper()
	defer func() {
		if d.t.Failed() {
			d.keep("missing")
		}
	}()
	e2e.Eventually(d.t, what+" is on screen", func() (found bool) {
		middle, found = d.patch(within, colour, size)
		return found
	})
	return middle
}

func (d *desk) wantMood(mood string) {
	d.t.Helper()
	d.find("the lamp of the mood "+mood, lamp.Add(d.figure), lamps[mood], 4)
	d.keep(mood)
}

// later makes a call that waits.
func later(t testing.TB, agent *e2e.Agent, tool string, args e2e.Args) (result func() *e2e.Result) {
	var got *e2e.Result
	failed := make(chan error, 1)
	go func() {
		var err error
		got, err = agent.Try(t.Context(), tool, args)
		failed <- err
	}()
	return func() *e2e.Result {
		t.Helper()
		e2e.Must(t, <-failed)
		return got
	}
}

type task struct {
	TaskID      string `json:"task_id"`
	UtteranceID string `json:"utterance_id"`
	Text, State string
}

// listen has an agent wait for the person.
func listen(t testing.TB, agent *e2e.Agent) (received func() task) {
	result := later(t, agent, "companion_socket_connect_and_wait", e2e.Args{"timeout_sec": 150})
	return func() task {
		t.Helper()
		var wait struct {
			Pending *task
			Voice   *task `json:"voice_pending"`
		}
		got := result().WantField("task_received", true)
		got.Decode(&wait)
		return *cmp.Or(wait.Voice, wait.Pending)
	}
}

func (d *desk) status() (status overlay.Status) {
	d.t.Helper()
	e2e.Must(d.t, json.Unmarshal([]byte(d.MustCLI("call", "overlay_start", "--json", "{}")), &status))
	return status
}

func newAgent(rig *e2e.Rig) *e2e.Agent {
	return rig.Agent("--tools", "default,companion", "--client", "claude", "--max-wait", "3m")
}
