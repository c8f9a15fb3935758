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

// paintOnBottomRow spells a line as a pseudo-console does once the screen is full.
func paintOnBottomRow(line []rune, cols, rows int) string {
	var out strings.Builder
	for len(line) > cols {
		fmt.Fprintf(&out, "%s\r\n\x1b[%d;%dH%c", string(line[:cols]), rows-1, cols, line[cols-1])
		line = line[cols:]
	}
	return out.String() + string(line) + "\r\n"
}

func TestPseudoConsoleWrapsOnItsBottomRow(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		filler := rapid.StringOfN(rapid.RuneFrom([]rune("ab é")), 0, 300, -1)
		indent := strings.Repeat("x", rapid.IntRange(0, 250).Draw(t, "indent"))
		line := indent + replaySecret + filler.Draw(t, "after") + "."
		full := strings.Repeat("\r\n", DefaultRows)
		output := full + paintOnBottomRow([]rune(line), DefaultCols, DefaultRows) + "next\r\n"
		got := replay(t, DefaultCols, DefaultRows, output, rapid.IntRange(1, 700).Draw(t, "piece"), rapid.Bool().Draw(t, "read"))
		if want := strings.ReplaceAll(line, replaySecret, "***") + "\nnext\n"; strings.TrimLeft(got, "\n") != want {
			t.Fatalf("got %q, not %q", got, want)
		}
	})
}

func TestAbsoluteCursorMoves(t *testing.T) {
	for output, want := range map[string]string{
		"one\x1b[3;1Htwo\x1b[4;5Hindented\r\n":            "one\n\ntwo\n    indented\n",
		"\r\nname\x1b[2;9Hvalue\r\n":                      "\nname    value\n",
		"a\x1b[3X\x1b[3Cb\r\nlong text\rhi\x1b[9X\r\n":    "a   b\nhi\n",
		"\r\na 1\r\nb 1\x1b[2;3H2\x1b[3;3H2\r\n":          "\na 2\nb 2\n",
		"kept\r\n\x1b[H\x1b[2Jcleared\r\n":                "kept\ncleared\n",
		"one\r\n\x1b7\x1b[5;1Hstatus\r\n\x1b8":            "one\nstatus\n",
		"\n\n\n\n012345678901234567中\r\n\x1b[4;19H中文\r\n": "\n\n\n\n012345678901234567中文\n",
		"\n\n\n\n01234567890123456789\r\nnext\r\n":        "\n\n\n\n01234567890123456789\nnext\n",
	} {
		for _, piece := range []int{1, len(output)} {
			if got := replay(t, 20, 5, output, piece, false); got != want {
				t.Errorf("%q gave %q, not %q", output, got, want)
			}
		}
	}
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
