package logscan

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// Each has the word "needle" once, and is as its language prints it.
var traces = []string{
	"/app/api.js:3\n  throw new Error(x)\n  ^\n\nError: needle\n    at main (/app/api.js:3:9)\n    at node:internal/main:1:1 {\n" +
		"  code: 'ENOENT'\n}\n",
	"ERROR in handler\nTraceback (most recent call last):\n  File \"a.py\", line 1, in f\n    g()\nKeyError: 'a'\n\n" +
		"During handling of the above exception, another exception occurred:\n\n" +
		"Traceback (most recent call last):\n  File \"a.py\", line 3, in f\n    h()\nValueError: needle\n",
	"panic: nil map\n\ngoroutine 1 [running]:\nmain.needle(...)\n\t/app/main.go:8 +0x1d\nmain.main()\n\t/app/main.go:4 +0x2\n",
	"java.lang.IllegalStateException: no\n\tat a.B.c(B.java:1)\n" +
		"Caused by: java.io.IOException: needle\n\tat a.D.e(D.java:2)\n\t... 3 more\n",
	"app.rb:2:in `f': needle (RuntimeError)\n\tfrom app.rb:5:in `g'\n\tfrom app.rb:7:in `<main>'\n",
	"\x1b[31mTypeError: needle\x1b[0m\n\x1b[90m    at f (a.js:1:1)\x1b[0m\n",
	"Error: long\n" + strings.Repeat("    at some.deep.frame (/a/long/path/to/a/file.js:1:1)\n", 400) + "    at needle (a.js:1:1)\n",
}

func TestATraceIsShownWholeWhereverItLies(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		filler := func(name string) string {
			count := rapid.OneOf(rapid.IntRange(1, 3), rapid.IntRange(230, 260), rapid.IntRange(20_400, 20_500)).Draw(t, name)
			return strings.Repeat("INFO "+strings.Repeat("x", 58)+"\n", count)
		}
		trace := rapid.SampledFrom(traces).Draw(t, "trace")
		got, err := Run(t.Context(), Query{Keyword: "needle", Lines: 1, Limit: 1 << 20}, logOf(filler("before")+trace+filler("after")))
		if want := colours().ReplaceAllString(trace, ""); err != nil || got.Text != want || got.Matches != 1 {
			t.Fatalf("got %.400q, %v; want %.400q", got.Text, err, want)
		}
	})
}

func TestATraceOverTheLimitKeepsBothEnds(t *testing.T) {
	got, _ := Run(t.Context(), Query{Keyword: "needle", Lines: 1, Limit: 600}, logOf(traces[len(traces)-1]))
	if !strings.HasPrefix(got.Text, "Error: long\n") || !strings.Contains(got.Text, "left out]") || !strings.Contains(got.Text, "needle") {
		t.Errorf("got %q", got.Text)
	}
}

func TestIndentedLinesAreNoTrace(t *testing.T) {
	got, _ := Run(t.Context(), Query{Keyword: "local", Lines: 5, Limit: 600}, logOf("ready\n  Local: a\n  Network: b\n"))
	if got.Text != "  Local: a\n" {
		t.Errorf("got %q", got.Text)
	}
}

func TestAClearedScreenCostsOneLine(t *testing.T) {
	got, _ := Run(t.Context(), Query{Lines: 5, Limit: 600}, logOf("a\n\nb\n"+strings.Repeat(" \r\n", 28)+"c\n"))
	if got.Text != "a\n\nb\n\nc\n" {
		t.Errorf("got %q", got.Text)
	}
}
