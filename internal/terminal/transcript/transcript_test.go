package transcript

import (
	"math"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/deskrig/deskrig/internal/base/secret"
	"github.com/deskrig/deskrig/internal/terminal/escape"
	"github.com/deskrig/deskrig/internal/terminal/textlog"
)

// peek in the output stands for a reader that looks at that moment.
const peek = "\x01"

// transcribe also checks that nothing changes once it has been read.
func transcribe(t *testing.T, output string) string {
	var log textlog.Log
	var scanner escape.Scanner
	script := New(&log, secret.NewMasker([]string{"API_KEY=hunter2-hunter2"}))
	script.SetWidth(20)
	read := func(end int64) string {
		text, _, _ := log.Read(0, end)
		return string(text)
	}
	var seen []string
	for i, part := range strings.Split(output, peek) {
		if i > 0 {
			end, _ := script.Publish(false)
			seen = append(seen, read(end))
		}
		scanner.Scan([]byte(part), script)
		script.Flush()
	}
	script.Finish()
	whole := read(math.MaxInt64)
	for _, earlier := range seen {
		if !strings.HasPrefix(whole, earlier) {
			t.Errorf("%q was read, but the text became %q", earlier, whole)
		}
	}
	return whole
}

var examples = map[string]string{
	"a\r\nb  \r\r\n\tc":                         "a\nb  \n\tc",
	"long text\rshort\x1b[K\n":                  "short\n",
	"abcdef\rXY\n":                              "XYcdef\n",
	"wiped\r     \rok\n":                        "ok\n",
	"1%\r\x012%\r\x01done\n":                    "done\n",
	"\r1%\x01\r2%\n":                            "2%\n",
	"spin |\b/\b-\b\x1b[Kok\n":                  "spin ok\n",
	"N\bNA\bA _\bx\n":                           "NA x\n",
	"中文\b\bx\n":                                 "中x\n",
	"old text\re\u0301 中\u0301 x\n":             "e\u0301 中\u0301 xxt\n",
	"wait... \x01done\n":                        "wait... done\n",
	"10%\x01\r100%\n":                           "10%\n100%\n",
	"a 1\nb 1\n\x1b[2A\x1b[2Ka 2\n\x1b[2Kb 2\n": "a 2\nb 2\n",
	"a 1\nb 1\n\x1b[2Aa 2\x1b[2B\r":             "a 2\nb 1\n",
	"a 1\nb 1\n\x01\x1b[2Aa 2\x1b[2B\r":         "a 1\nb 1\na 2\n",
	"> \x016*7\r\n42\x1b[6G\x1b[A\x1b[B\x1b[2K\x1b[A\r\n42\n": "> 6*7\n42\n",
	"01234567890123456789 \rwrapped\n":                        "01234567890123456789wrapped\n",
	"0123456789012345678901234\n\x1b[2A\x1b[Jnew\n":           "new\n",
	"x hunter2-\x01hunter2\x01 y\n":                           "x *** y\n",
	"one\x1b[5;1Htwo":                                         "one\ntwo",
}

func TestText(t *testing.T) {
	for output, want := range examples {
		if got := transcribe(t, output); got != want {
			t.Errorf("%q gave %q, not %q", output, got, want)
		}
	}
}

func TestLongLinesStayWhole(t *testing.T) {
	piece := strings.Repeat("长 line ", 1000)
	if got := transcribe(t, strings.Repeat(piece+peek, 50)+"\r\n"); got != strings.Repeat(piece, 50)+"\n" {
		t.Fatalf("got %d bytes", len(got))
	}
}

func FuzzTextIsPlain(f *testing.F) {
	for output := range examples {
		f.Add(output)
	}
	f.Fuzz(func(t *testing.T, output string) {
		if got := transcribe(t, output); !utf8.ValidString(got) || strings.ContainsAny(got, "\x1b\r\b\a") {
			t.Fatalf("got %q", got)
		}
	})
}
