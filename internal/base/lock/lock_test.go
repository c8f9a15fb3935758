package lock

import (
	"context"
	"errors"
	"testing"
)

func TestAWaiterGivesUpAndTheNextGetsTheLock(t *testing.T) {
	var m Mutex
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if err := m.Lock(ended); err != nil {
		t.Fatalf("a free mutex was refused: %v", err)
	}
	if err := m.Lock(ended); !errors.Is(err, context.Canceled) {
		t.Fatalf("waiting for a held mutex gave %v", err)
	}
	go m.Unlock()
	if err := m.Lock(t.Context()); err != nil {
		t.Fatal(err)
	}
	if m.TryLock() {
		t.Error("a held mutex was taken again")
	}
}
