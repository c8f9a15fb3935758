package daemon

import (
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/deskrig/deskrig/internal/base/config"
)

func TestAnUnusedDaemonExitsAfter15Minutes(t *testing.T) {
	home := config.Home(t.TempDir())
	if err := os.WriteFile(home.Path("daemon.lock"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		d := &Daemon{basics: basics{lifetime: newLifetime(), home: home, clients: &clients{}}}
		d.busyWhile(func() bool { return time.Since(began) <= time.Hour })
		if d.watch(); time.Since(began) != time.Hour+15*time.Minute {
			t.Errorf("in use for an hour, it ran for %v", time.Since(began))
		}
	})
}
