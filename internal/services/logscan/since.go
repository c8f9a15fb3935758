package logscan

import (
	"context"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
)

// stampWindow is how far into a line its time is looked for.
const stampWindow = 160

// ParseSince reads an age such as "10m", or a time in now's zone.
func ParseSince(text string, now time.Time) (time.Time, error) {
	text = strings.TrimSpace(text)
	if age, err := time.ParseDuration(strings.ToLower(text)); err == nil {
		return now.Add(-age.Abs()), nil
	}
	if days, ok := strings.CutSuffix(strings.ToLower(text), "d"); ok {
		if hours, err := time.ParseDuration(days + "h"); err == nil && hours.Abs() < 36500*time.Hour {
			return now.Add(-24 * hours.Abs()), nil
		}
	}
	if ms, err := strconv.ParseUint(text, 10, 29); err == nil {
		return now.Add(-time.Duration(ms) * time.Millisecond), nil
	}
	for _, rest := range []string{"", ":00", " 00:00:00"} {
		if at, ok := stampIn(text+rest, now); ok {
			return at, nil
		}
	}
	return time.Time{}, fault.New(fault.InvalidArgument,
		"since is %.60q. Give an age such as 90s, 10m, 2h or 1d, or a time such as 2026-05-01T14:30:00Z.", text)
}

// Since drops the lines from before a moment. It goes by the times that they
// carry, which must be in order; a line without one belongs to the line above.
func (l *Log) Since(ctx context.Context, moment, now time.Time) error {
	if l.start == l.end {
		return nil
	}
	if found, err := l.firstStamp(ctx, max(l.start, l.end-4*chunkSize), l.end, now); err != nil {
		return err
	} else if found == nil {
		return fault.New(fault.InvalidArgument,
			"The log's latest lines carry no date and time in a known form, so since cannot apply. "+
				"Leave it out, and use lines or regex.")
	}
	// Many logs give whole seconds only.
	moment = moment.Truncate(time.Second)
	unit, first := int64(len(l.newline)), l.end
	for low, high := l.start, l.end; low < high; {
		middle := low + (high-low)/2/unit*unit
		found, err := l.firstStamp(ctx, middle, high, now)
		switch {
		case err != nil:
			return err
		case found == nil:
			high = middle
		case found.time.Before(moment):
			low = found.offset + unit
		default:
			first, high = found.offset, middle
		}
	}
	l.start = first
	return nil
}

type stamp struct {
	offset int64
	time   time.Time
}

// firstStamp returns the first dated line that starts between two offsets.
func (l *Log) firstStamp(ctx context.Context, from, to int64, now time.Time) (*stamp, error) {
	at, atLineStart := from, true
	if from > l.start {
		at, atLineStart = from-int64(len(l.newline)), false
	}
	window := stampWindow * len(l.newline)
	for at < to {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		raw, err := l.read(at, min(at+minChunk+int64(window), l.end))
		if err != nil {
			return nil, err
		}
		for used := 0; used < minChunk && at < to; {
			line := raw[used : used+l.lineLength(raw[used:])]
			if atLineStart {
				head := line[:min(len(line), window)]
				if len(l.newline) > 1 {
					head = l.decode(head)
				}
				if found, ok := stampIn(string(head), now); ok {
					return &stamp{at, found}, nil
				}
			}
			atLineStart = strings.HasSuffix(string(line), string(l.newline))
			used, at = used+len(line), at+int64(len(line))
		}
	}
	return nil, nil
}

// stampPattern has one group for each form, and each is followed by its zone's.
var stampPattern = sync.OnceValue(func() *regexp.Regexp {
	const clock, zone = `\d\d:\d\d:\d\d`, `(?:[.,]\d+)? ?(Z\b|UTC\b|GMT\b|[+-]\d\d(?::?\d\d)?\b)?`
	return regexp.MustCompile(strings.Join([]string{
		`(\d{4}[-/]\d\d[-/]\d\d[T ]` + clock + `)` + zone,            // ISO 8601, Go, nginx
		`(\d\d[/ -][A-Z][a-z]{2}[/ -]\d{4}[: ]` + clock + `)` + zone, // access logs, Redis, Tomcat
		`([A-Z][a-z]{2} [ \d]?\d ` + clock + `)()`,                   // syslog
		`"(?:time|ts|timestamp)": ?(\d{13}|\d{10})\b()`,              // JSON loggers
	}, "|"))
})

func stampIn(line string, now time.Time) (time.Time, bool) {
	groups := stampPattern().FindStringSubmatch(line)
	if groups == nil {
		return time.Time{}, false
	}
	var at time.Time
	var err error
	switch {
	case groups[1] != "":
		g := groups[1]
		at, err = time.ParseInLocation("2006010215:04:05", g[:4]+g[5:7]+g[8:10]+g[11:], zoneOf(groups[2], now))
	case groups[3] != "":
		g := groups[3]
		at, err = time.ParseInLocation("02Jan200615:04:05", g[:2]+g[3:6]+g[7:11]+g[12:], zoneOf(groups[4], now))
	case groups[5] != "":
		at, err = time.ParseInLocation("2006 "+time.Stamp, strconv.Itoa(now.Year())+" "+groups[5], now.Location())
		if at.After(now.AddDate(0, 0, 2)) {
			at = at.AddDate(-1, 0, 0)
		}
	default:
		seconds, _ := strconv.ParseInt(groups[7][:10], 10, 64)
		at = time.Unix(seconds, 0)
	}
	return at, err == nil
}

func zoneOf(text string, now time.Time) *time.Location {
	if text == "" {
		return now.Location()
	}
	offset, err := time.Parse("-0700", (strings.ReplaceAll(text, ":", "") + "0000")[:5])
	if err != nil {
		return time.UTC
	}
	_, seconds := offset.Zone()
	return time.FixedZone("", seconds)
}
