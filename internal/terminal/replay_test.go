package terminal

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/deskrig/deskrig/internal/base/secret"
)

const replaySecret = "s3cr3t-value-0123456789"

// replay returns the text of a terminal that gets output in pieces of this size.
// If read is set, somebody reads after each, and must never see the secret's start.
func replay(t rapid.TB, cols, rows int, output string, piece int, read bool) string {
	c := &console{phase: running, display: newDisplay(cols, rows, nil)}
	c.text = newSessionText(secret.NewMasker([]string{"API_TOKEN=" + replaySecret}))
	c.text.transcript.SetWidth(cols)
	for at := 0; at < len(output); at += piece {
		c.receive([]byte(output[at:min(at+piece, len(output))]), c)
		if read {
			c.publish(false)
		}
		if stored, _ := c.text.read(0, c.text.end(), 1<<20); strings.Contains(stored.Text, replaySecret[:4]) {
			t.Fatalf("the log holds %q", stored.Text)
		}
	}
	page, _ := c.text.read(0, c.text.transcript.Finish(), 1<<20)
	return page.Text
}

func TestRedrawnLinesLeaveTheirLastState(t *testing.T) {
	const cols = 20
	styles := map[string]func(lines []string) string{
		// These two come to rest on the first line, as tqdm does.
		"nested": func(lines []string) (out string) {
			for i, line := range lines {
				out += strings.Repeat("\r\n", i) + "\r" + line + strings.Repeat("\x1b[A", i)
			}
			return out
		},
		"down and up": func(lines []string) string {
			return "\r" + strings.Join(lines, "\x1b[B\r") + strings.Repeat("\x1b[A", len(lines)-1)
		},
		"erase upwards": func(lines []string) string {
			return strings.Join(lines, "\r\n") + "\x00\r\x1b[2K" + strings.Repeat("\x1b[1A\x1b[2K", len(lines)-1)
		},
		"whole lines": func(lines []string) string {
			return strings.Join(lines, "\r\n") + "\r\n\x00" + fmt.Sprintf("\x1b[%dF", len(lines))
		},
	}
	for name, style := range styles {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			widths := rapid.SliceOfN(rapid.SampledFrom([]int{5, cols - 1, cols}), 1, 4).Draw(t, "widths")
			fill := rapid.SampledFrom([]string{"#", "█"}).Draw(t, "fill")
			lines := make([]string, len(widths))
			output := "before\r\n"
			for frame := range 9 {
				for i, width := range widths {
					lines[i] = fmt.Sprintf("%d %d", frame, i) + strings.Repeat(fill, width-3)
				}
				output += style(lines)
			}
			// What follows a NUL prepares the next frame.
			if end := strings.LastIndexByte(output, 0); end >= 0 {
				output = strings.ReplaceAll(output[:end], "\x00", "")
			}
			got := replay(t, cols, 10, output, rapid.IntRange(1, 200).Draw(t, "piece"), false)
			if want := "before\n" + strings.Join(lines, "\n"); strings.TrimSuffix(got, "\n") != want {
				t.Fatalf("got %q, not %q", got, want)
			}
		}))
	}
}
