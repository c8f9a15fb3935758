package charset

import (
	"bytes"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/wlynxg/chardet/consts"
	"github.com/wlynxg/chardet/probe"
)

// Wide takes the start of a file, and reports whether it is text at all. For
// UTF-16 and UTF-32 it also returns the encoding; any other is left to
// DetectNarrow, which costs more and is needed only for the part that is shown.
func Wide(head []byte) (c Charset, isText bool) {
	sample := head[:min(len(head), sampleSize)]
	marked := bytes.HasPrefix(sample, []byte("\xFF\xFE")) || bytes.HasPrefix(sample, []byte("\xFE\xFF"))
	if !marked && bytes.IndexByte(sample, 0) < 0 {
		return Charset{}, true
	}
	// The whole detector takes a millisecond to give up on a binary, so its part
	// for wide text is asked first.
	if start := sample[:min(len(sample), 256)]; marked || probe.NewUTF1632Probe().Feed(start) == consts.FoundItProbingState {
		if c = Detect(start); c.Unit() > 1 {
			return c, !controlHeavy(c.Decode(sample))
		}
	}
	// A stray NUL, as a crash leaves in a log, does not make a binary. One
	// with a regular body, such as a plain picture, still shows in its header.
	return Charset{}, !controlHeavy(sample[:min(len(sample), 256)]) && !controlHeavy(sample)
}

// DetectNarrow is Detect for any part of a file that is not wide, where a run
// of zeros must not pass for UTF-16.
func DetectNarrow(part []byte) Charset {
	if c := Detect(part); c.Unit() == 1 {
		return c
	}
	return Charset{}
}

// zeroPadded tells wide text, whose ASCII would also pass for UTF-8.
func zeroPadded(sample []byte) bool { return bytes.Count(sample, []byte{0})*4 > len(sample) }

func controlHeavy(text []byte) bool {
	controls := 0
	for _, b := range text {
		if b < '\a' || b > '\r' && b < ' ' && b != 0x1B {
			controls++
		}
	}
	return controls*32 > len(text)
}

// LineEnd returns the line end that text mostly uses. A lone CR counts only in
// text without any LF: elsewhere it is a progress bar or part of a string.
func LineEnd(text []byte) string {
	text = text[:min(len(text), 8*sampleSize)]
	if bytes.IndexByte(text, '\r') < 0 {
		return "\n"
	}
	switch all := bytes.Count(text, []byte("\n")); {
	case all == 0:
		return "\r"
	case 2*bytes.Count(text, []byte("\r\n")) > all:
		return "\r\n"
	}
	return "\n"
}

// Printable quotes a file's name if it could not stand on one line of text.
func Printable(name string) string {
	for i := range len(name) {
		if name[i]-' ' >= utf8.RuneSelf-' ' {
			if strings.ContainsFunc(name[i:], func(r rune) bool { return r < ' ' || r == utf8.RuneError }) {
				return strconv.Quote(name)
			}
			break
		}
	}
	return name
}
