package xrig

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
)

// gnomeSettings keep the shell from covering the apps or blanking the screen.
const gnomeSettings = `[org/gnome/shell]
welcome-dialog-last-shown-version='999'
[org/gnome/desktop/interface]
enable-animations=false
enable-hot-corners=false
cursor-blink=false
[org/gnome/desktop/session]
idle-delay=uint32 0
`

// Gnome starts a headless GNOME Shell with one 1280x800 monitor, XWayland,
// PipeWire, the portals and accessibility.
func Gnome(t T) *Rig {
	t.Helper()
	Need(t, "gnome-shell", "pipewire", "wireplumber", "Xwayland", "dbus-send")
	r := newRig(t)
	r.vars["XDG_CURRENT_DESKTOP"] = "GNOME"
	r.vars["XDG_SESSION_TYPE"] = "wayland"
	r.vars["WAYLAND_DISPLAY"] = "wayland-0"
	r.vars["LIBGL_ALWAYS_SOFTWARE"] = "1"
	// The shell needs a system bus, but none of its services.
	r.vars["DBUS_SYSTEM_BUS_ADDRESS"] = r.startBus("system")
	r.StartBus()
	r.EnableAccessibility()

	r.Run("pipewire")
	r.waitForFile("pipewire-0")
	r.Run("wireplumber")
	r.Write(".config/glib-2.0/settings/keyfile", gnomeSettings)
	r.vars["DISPLAY"] = r.startShell()
	r.vars["XAUTHORITY"] = r.waitForFile(".mutter-Xwaylandauth.*")
	r.RestartPortals()
	// The shell starts in its overview, where no window has the focus.
	r.Output("dbus-send", "--session", "--print-reply", "--dest=org.gnome.Shell", "/org/gnome/Shell",
		"org.freedesktop.DBus.Properties.Set", "string:org.gnome.Shell", "string:OverviewActive", "variant:boolean:false")
	return r
}

// startShell returns XWayland's display, which the shell tells only in its log.
func (r *Rig) startShell() (display string) {
	path := r.Write("shell.log", "")
	r.Run("sh", "-c", `unset WAYLAND_DISPLAY; GSETTINGS_BACKEND=keyfile exec "$@" >"$0" 2>&1`, path,
		"gnome-shell", "--headless", "--wayland", "--virtual-monitor", "1280x800")
	started := regexp.MustCompile(`(?s)public X11 display (:\d+).*GNOME Shell started`)
	Until(r.t, func() error {
		log, _ := os.ReadFile(path)
		found := started.FindSubmatch(log)
		if found == nil {
			return fmt.Errorf("GNOME Shell has not started:\n%s", log)
		}
		display = string(found[1])
		return nil
	})
	return display
}

// RestartPortals starts GNOME's portals, after it has ended any that run.
func (r *Rig) RestartPortals() {
	r.t.Helper()
	for _, stop := range slices.Backward(r.portals) {
		stop()
	}
	r.portals = nil
	for _, portal := range [][2]string{
		{"xdg-desktop-portal-gnome", "org.freedesktop.impl.portal.desktop.gnome"},
		{"xdg-desktop-portal", "org.freedesktop.portal.Desktop"},
	} {
		r.portals = append(r.portals, r.Run("/usr/libexec/"+portal[0], "--replace"))
		r.WaitForName(portal[1])
	}
}

func (r *Rig) waitForFile(pattern string) (path string) {
	r.t.Helper()
	Until(r.t, func() error {
		found, _ := filepath.Glob(filepath.Join(r.Dir, pattern))
		if len(found) == 0 {
			return fmt.Errorf("there is no %s", pattern)
		}
		path = found[0]
		return nil
	})
	return path
}
