package driver

import (
	"context"
	"image"
	"testing"
	"testing/synctest"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
)

type deaf struct{ Driver }

func (deaf) Send(context.Context, ...Event) error { return nil }

func (deaf) Target(context.Context, *image.Point) (Window, error) { return Window{}, nil }

func TestAnAppHas40SecondsToTakeAPaste(t *testing.T) {
	for after, taken := range map[time.Duration]bool{39_999 * time.Millisecond: true, 40_001 * time.Millisecond: false} {
		synctest.Test(t, func(t *testing.T) {
			readers := make(chan bool, 1)
			defer time.AfterFunc(after, func() { readers <- true }).Stop()
			if err := Paste(t.Context(), deaf{}, readers); (err == nil) != taken || !taken && !fault.Is(err, fault.NotReady) {
				t.Errorf("an app that asks after %v gives %v", after, err)
			}
		})
	}
}
