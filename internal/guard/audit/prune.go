package audit

import (
	"bytes"
	"os"
	"slices"
	"time"

	"encoding/json"

	"github.com/deskrig/deskrig/internal/base/store"
)

// How many whole days a day's records are kept after it.
const (
	keepDays            = 7
	keepDestructiveDays = 30
)

// prune removes what is past its time. What fails is tried again next time.
func (l *Log) prune(now time.Time) {
	past := func(day dayPath, days int) bool { return now.After(day.start.AddDate(0, 0, days+1)) }
	stats, _ := l.days(statsSuffix)
	for _, day := range stats {
		if past(day, keepDays) {
			os.Remove(day.path)
		}
	}
	logs, _ := l.days(logSuffix)
	for _, day := range logs {
		if past(day, keepDestructiveDays) {
			os.Remove(day.path)
		} else if past(day, keepDays) {
			thin(day.path)
		}
	}
}

// thin leaves only the destructive acts in a day's file.
func thin(path string) {
	var kept [][]byte
	dropped := false
	for line, err := range linesBackward(path) {
		var e struct {
			Destructive bool `json:"destructive"`
		}
		switch {
		case err != nil:
			return
		case bytes.Contains(line, []byte(`"destructive"`)) && json.Unmarshal(line, &e) == nil && e.Destructive:
			kept = append(kept, append(bytes.Clone(bytes.TrimSpace(line)), '\n'))
		case len(line) > 0:
			dropped = true
		}
	}
	if slices.Reverse(kept); len(kept) == 0 {
		os.Remove(path)
	} else if dropped {
		_ = store.Replace(path, slices.Concat(kept...))
	}
}
