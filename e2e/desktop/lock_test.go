package desktop_test

import (
	"strings"
	"testing"

	"github.com/deskrig/deskrig/e2e"
	"github.com/deskrig/deskrig/e2e/xrig"
)

// wantLock checks that input is refused from when a locker is up until it ends.
func wantLock(t *testing.T, agent *e2e.Agent, locker string, lock func() (unlock func())) {
	t.Helper()
	move := func() *e2e.Result { return agent.Call("mouse_move", args{"x": 9, "y": 9}) }
	move().WantOK()
	unlock := lock()
	e2e.Eventually(t, locker+" is noticed", func() bool { return strings.Contains(move().Text, locker) })
	agent.Call("keyboard_type", args{"text": "secret\n"}).WantError("UNAVAILABLE", locker, "unlock")
	agent.Call("mouse_click", args{"x": 9, "y": 9}).WantError("UNAVAILABLE", locker)
	unlock()
	e2e.Eventually(t, "input is taken again", func() bool { return !move().IsError })
}

func TestI3lockIsNoticed(t *testing.T) {
	onX11(t, func(t *testing.T, x *xrig.Rig, agent *e2e.Agent) {
		wantLock(t, agent, "i3lock", func() func() { return x.Run("i3lock", "--nofork") })
	})
}

func TestXScreenSaverIsNoticed(t *testing.T) {
	onX11(t, func(t *testing.T, x *xrig.Rig, agent *e2e.Agent) {
		xrig.Need(t, "xscreensaver-command")
		x.Write(".xscreensaver", "mode: blank\nfade: False\nunfade: False\n")
		stop := x.Run("xscreensaver", "--no-splash")
		command := func(word string) error { return x.Env().Command(t.Context(), "xscreensaver-command", word).Run() }
		xrig.Until(t, func() error { return command("--version") })
		// It cannot lock for root, and blanking is told in the same way.
		wantLock(t, agent, "xscreensaver", func() func() {
			xrig.Until(t, func() error { return command("--activate") })
			return stop
		})
	})
}

func TestSwaylockIsNoticed(t *testing.T) {
	t.Parallel()
	sway := xrig.Sway(t)
	beside := connect(t, xrig.Sway(t).Vars())
	wantLock(t, connect(t, sway.Vars()), "swaylock", func() func() {
		stop := sway.Run("swaylock")
		return func() {
			beside.Call("mouse_move", args{"x": 9, "y": 9}).WantOK() // another display is not locked
			stop()
		}
	})
}
