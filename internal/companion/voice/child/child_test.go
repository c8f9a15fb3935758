package child

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestAProcessEndsAfter30IdleMinutes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ended := make(chan struct{})
		c := &Child{process: &process{ended: ended, kill: func() { close(ended) }}, calls: 2}
		c.release()
		time.Sleep(time.Hour)
		c.release()
		idle := time.Now()
		if <-ended; time.Since(idle) != 30*time.Minute {
			t.Errorf("it ended after %v", time.Since(idle))
		}
	})
}
