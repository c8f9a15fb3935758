//go:build linux

package wayland

import (
	"context"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/deskrig/deskrig/internal/base/spawn"
)

// lockerGap is how long a search of the processes holds. A locker takes longer
// than this to start and take the keyboard.
const lockerGap = 20 * time.Millisecond

// Locker implements driver.LockChecker. No protocol tells a client that the
// session is locked, but these programs run only while it is.
func (d *Driver) Locker(context.Context) (string, error) {
	d.mu.Lock()
	recent := time.Since(d.unlockedAt) < lockerGap
	d.mu.Unlock()
	if recent || !d.hasDevices() { // GNOME and KDE have lock screens of their own, which screenlock asks
		return "", nil
	}
	entries, err := os.ReadDir("/proc")
	if err != nil {
		return "", err
	}
	for _, entry := range entries {
		if _, err := strconv.Atoi(entry.Name()); err != nil {
			continue
		}
		folder := "/proc/" + entry.Name()
		comm, _ := os.ReadFile(folder + "/comm") // it may have just ended
		name := strings.TrimSpace(string(comm))
		if slices.Contains([]string{"swaylock", "hyprlock", "waylock", "gtklock"}, name) && d.isOnOurDisplay(folder) {
			return name, nil
		}
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.unlockedAt = time.Now()
	return "", nil
}

func (d *Driver) isOnOurDisplay(process string) bool {
	status, _ := os.ReadFile(process + "/status") // it may have just ended
	if strings.Contains(string(status), "\nState:\tZ") {
		return false
	}
	environ, err := os.ReadFile(process + "/environ")
	if err != nil {
		// A locker may hide its memory, which holds the password. Then the user must do.
		return strings.Contains(string(status), "\nUid:\t"+strconv.Itoa(os.Getuid())+"\t")
	}
	return Socket(spawn.Env(strings.Split(string(environ), "\x00"))) == Socket(d.env())
}
