package desktop

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/desktop/keys"
)

func TestADatesPartsAreKnownInAnyOrder(t *testing.T) {
	for _, c := range []struct {
		maxima      []float64
		text, typed string
	}{
		{[]float64{12, 31, 275760}, "2026-03-09", "03 09 2026"},
		{[]float64{31, 12, 9999}, "2026-03-09", "09 03 2026"},
		{[]float64{275760, 12, 31, 23, 59}, "2026-03-09 18:05", "2026 03 09 18 05"},
		{[]float64{12, 31, 275760, 12, 59, 2}, "2026-03-09T00:05", "03 09 2026 12 05 "},
		{[]float64{2, 12, 59, 59}, "18:05:07", " 06 05 07"},
		{[]float64{12, 275760}, "2026-03", "03 2026"},
		{[]float64{53, 275760}, "2026-03", ""},
	} {
		parts, _ := dateParts(c.maxima)
		when, _ := parseDate(c.text, dateLayout(parts))
		var typed []string
		for _, part := range parts {
			typed = append(typed, part.digits(when))
		}
		if got := strings.Join(typed, " "); got != c.typed {
			t.Errorf("%s in %v is typed as %q", c.text, c.maxima, got)
		}
	}
}

func TestMenuLabelsMatchWithoutTheirDecoration(t *testing.T) {
	for label, asked := range map[string]string{"Save As…": "save as", "Open...\tCtrl+O": "Open", "另存为(A)...": "另存为", "文件(&F)": "文件"} {
		if !sameLabel(label, asked) || sameLabel(label, asked+" all") {
			t.Errorf("%q and %q", label, asked)
		}
	}
}

func TestAQuestionEndsAHoldAndItsKeysAreReleased(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m, desk, _ := newModel(t)
		started := time.Now()
		desk.desks.questionOpen = func() bool { return time.Since(started) > time.Second }
		chord, _ := keys.Chord("shift+enter")
		err := desk.Drive(t.Context(), Agent{ID: "a"}, func(ctx context.Context, c *Controller) error {
			return c.HoldKeys(ctx, chord, 30*time.Second)
		})
		if !fault.Is(err, fault.Busy) || time.Since(started) > time.Second+2*holdCheck || strings.Contains(fmt.Sprint(m.held), "true") {
			t.Errorf("got %v after %v, and %v", err, time.Since(started), m.held)
		}
	})
}
