package workflow

import (
	"testing"
	"time"
)

func TestAnUnreadOutcomeIsKeptFor15Minutes(t *testing.T) {
	for minutes, want := range map[time.Duration]bool{14: false, 16: true} {
		run := &Run{finished: make(chan struct{}), endedAt: time.Now().Add(-minutes * time.Minute)}
		close(run.finished)
		if run.isOutdated() != want {
			t.Errorf("after %d minutes, outdated is %v", minutes, !want)
		}
	}
}
