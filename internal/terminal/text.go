package terminal

import (
	"bytes"
	"context"
	"regexp"
	"sort"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/deskrig/deskrig/internal/base/secret"
	"github.com/deskrig/deskrig/internal/terminal/textlog"
	"github.com/deskrig/deskrig/internal/terminal/transcript"
)

const (
	maxTimestamps = 1024

	// A search reads searchWindow at a time, and finds a match that spans two
	// reads if it is within searchOverlap.
	searchWindow  = 1 << 20
	searchOverlap = 8 << 10
)

// sessionText is a session's output as a person would read it. What only reads
// the log needs no lock; the rest needs the console's.
type sessionText struct {
	log *textlog.Log

	// transcript writes the log. It is nil for a session of an earlier daemon.
	transcript *transcript.Transcript
	masker     *secret.Masker
	timestamps []timestamp
}

// timestamp says that output from offset on came at second or later.
type timestamp struct{ second, offset int64 }

func newSessionText(masker *secret.Masker) sessionText {
	log := &textlog.Log{}
	return sessionText{log: log, transcript: transcript.New(log, masker), masker: masker}
}

// maskVariable hides a variable's value from now on, and in the text that nobody
// has read yet, if it is a secret. In entry, \n may stand for a line's end.
func (t *sessionText) maskVariable(entry string) {
	masker := t.masker.WithVariables(entry, strings.ReplaceAll(entry, `\n`, "\n"))
	if masker != t.masker {
		t.masker = masker
		t.transcript.SetMasker(masker)
	}
}

func (t *sessionText) end() int64 {
	_, end := t.log.Bounds()
	return end
}

func (t *sessionText) read(from, to int64, limit int) (Page, error) {
	oldest, _ := t.log.Bounds()
	text, start, err := t.log.Read(from, min(to, max(from, oldest)+int64(limit)+2*utf8.UTFMax))
	if err != nil {
		return Page{}, err
	}
	dropped := max(start-from, 0)
	for len(text) > 0 && !utf8.RuneStart(text[0]) {
		text = text[1:]
		start++
	}
	if end := limit; end < len(text) {
		for end > 0 && !utf8.RuneStart(text[end]) {
			end--
		}
		if end == 0 {
			_, end = utf8.DecodeRune(text)
		}
		text = text[:end]
	}
	return Page{Text: string(text), Start: start, End: start + int64(len(text)), Dropped: dropped}, nil
}

// search looks for pattern in the text from first to end, which up to searched
// has been looked at before.
func (t *sessionText) search(ctx context.Context, pattern *regexp.Regexp, first, searched, end int64) bool {
	for searched < end {
		text, start, err := t.log.Read(max(first, searched-searchOverlap), min(end, searched+searchWindow))
		if err != nil {
			return false
		}
		searched = start + int64(len(text))
		// ^ and $ must not match at a window's edges, so it is cut to whole lines.
		if at := bytes.IndexByte(text[:min(len(text), searchOverlap/2)], '\n'); start > first && at >= 0 {
			text = text[at+1:]
		}
		if at := bytes.LastIndexByte(text, '\n'); searched < end && at >= 0 && len(text)-at < searchOverlap/2 {
			text = text[:at+1]
		}
		if pattern.Match(text) {
			return true
		}
		if ctx.Err() != nil {
			break
		}
	}
	return false
}

// skipEcho returns the offset after as many of the typed lines as came straight back.
func (t *sessionText) skipEcho(start, end int64, typed string) int64 {
	text, from, err := t.log.Read(start, min(end, start+int64(len(typed))))
	if err != nil || from != start {
		return start
	}
	for line := range strings.Lines(typed) {
		rest, echoed := bytes.CutPrefix(text, []byte(line))
		if !echoed {
			break
		}
		text = rest
		start += int64(len(line))
	}
	return start
}

// noteTime is called before output.
func (t *sessionText) noteTime(now time.Time) {
	second := now.Unix()
	if n := len(t.timestamps); n == 0 || t.timestamps[n-1].second < second {
		t.addTimestamp(timestamp{second, t.end()})
	}
}

// addTimestamp keeps recent times exact by thinning out the older half.
func (t *sessionText) addTimestamp(latest timestamp) {
	if len(t.timestamps) == maxTimestamps {
		thinned := t.timestamps[:0]
		for i, stamp := range t.timestamps {
			if i%2 == 0 || i >= maxTimestamps/2 {
				thinned = append(thinned, stamp)
			}
		}
		t.timestamps = thinned
	}
	t.timestamps = append(t.timestamps, latest)
}

// offsetAt returns where the text since a time starts, if any has been noted.
func (t *sessionText) offsetAt(when time.Time) (offset int64, found bool) {
	i := sort.Search(len(t.timestamps), func(i int) bool { return t.timestamps[i].second >= when.Unix() })
	if i == len(t.timestamps) {
		return 0, false
	}
	return t.timestamps[i].offset, true
}
