package e2e

import (
	"testing"
	"time"

	"github.com/deskrig/deskrig/internal/base/spawn"
)

// Patience is how long a test waits for what should happen at once, on a
// machine that may be very busy.
const Patience = 60 * time.Second

// Must fails the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Eventually waits for a condition outside the program, which sends no event.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Patience); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// WantGone waits until a process has ended.
func WantGone(t testing.TB, pid int) {
	t.Helper()
	if pid <= 1 {
		t.Fatalf("%d is not a process of the test", pid)
	}
	Eventually(t, "the process is gone", func() bool { return !spawn.Alive(pid) })
}
