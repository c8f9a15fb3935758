package audit

import (
	"maps"
	"math"
	"slices"
	"sync"
	"time"

	"encoding/json"
)

const (
	statsSuffix = ".stats"

	// saveDelay is the most statistics that a crash loses.
	saveDelay = 10 * time.Second

	// bucketsPerDoubling puts a latency within 5% of its bucket's middle.
	bucketsPerDoubling = 8
)

// ToolStats sums up the calls of one tool, reads included.
type ToolStats struct {
	Tool        string  `json:"tool"`
	Calls       int     `json:"calls"`
	Failures    int     `json:"failures"`
	SuccessRate float64 `json:"success_rate"`
	P50MS       float64 `json:"p50_ms"`
	P95MS       float64 `json:"p95_ms"`
}

// counts is a tool's calls by the logarithm of their microseconds.
type counts struct {
	Failures int         `json:"failures"`
	Latency  map[int]int `json:"latency"`
}

// period is one line of a day's statistics: the calls since the line before.
// Lines are only added, so several processes can share the file.
type period struct {
	Version int                `json:"v"`
	Time    time.Time          `json:"time"`
	Tools   map[string]*counts `json:"tools"`
}

// tally is the period that is not saved yet.
type tally struct {
	mu    sync.Mutex
	tools map[string]*counts
	timer *time.Timer
}

func countsOf(tools map[string]*counts, tool string) *counts {
	if tools[tool] == nil {
		tools[tool] = &counts{Latency: map[int]int{}}
	}
	return tools[tool]
}

// Count adds a call to the statistics.
func (l *Log) Count(tool string, took time.Duration, failed bool) {
	bucket := int(math.Round(bucketsPerDoubling * math.Log2(float64(max(1, took.Microseconds())))))
	l.tallyFor(tool, func(c *counts) {
		c.Latency[bucket]++
		if failed {
			c.Failures++
		}
	})
}

// CountFailure is for a call that has been counted, and whose work has failed since.
func (l *Log) CountFailure(tool string) { l.tallyFor(tool, func(c *counts) { c.Failures++ }) }

func (l *Log) tallyFor(tool string, add func(*counts)) {
	t := &l.stats
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.tools == nil {
		t.tools, t.timer = map[string]*counts{}, time.AfterFunc(saveDelay, l.saveStats)
	}
	add(countsOf(t.tools, tool))
}

// saveStats drops the period if it cannot be written: no call depends on it.
func (l *Log) saveStats() {
	t := &l.stats
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.tools == nil {
		return
	}
	now := l.now()
	line, _ := json.Marshal(period{formatVersion, now, t.tools})
	t.timer.Stop()
	t.tools = nil
	if file, err := openToAppend(l.path(now, statsSuffix)); err == nil {
		_, _ = file.Write(append(line, '\n'))
		file.Close()
	}
}

// Stats sums up each tool's calls since a time, the busiest tool first.
func (l *Log) Stats(since time.Time) ([]ToolStats, error) {
	l.saveStats()
	days, err := l.days(statsSuffix)
	if err != nil {
		return nil, err
	}
	total := map[string]*counts{}
	for _, day := range days {
		for line, err := range linesBackward(day.path) {
			if err != nil {
				return nil, err
			}
			var p period
			if json.Unmarshal(line, &p) != nil || p.Version != formatVersion {
				continue
			}
			if p.Time.Before(since) {
				break
			}
			for tool, c := range p.Tools {
				countsOf(total, tool).add(c)
			}
		}
	}
	stats := []ToolStats{}
	for _, tool := range slices.Sorted(maps.Keys(total)) {
		if s := total[tool].summary(tool); s.Calls > 0 {
			stats = append(stats, s)
		}
	}
	slices.SortStableFunc(stats, func(a, b ToolStats) int { return b.Calls - a.Calls })
	return stats, nil
}

func (c *counts) add(more *counts) {
	if more == nil {
		return
	}
	c.Failures += more.Failures
	for bucket, n := range more.Latency {
		c.Latency[bucket] += n
	}
}

func (c *counts) summary(tool string) ToolStats {
	s := ToolStats{Tool: tool, Failures: c.Failures}
	for _, n := range c.Latency {
		s.Calls += n
	}
	s.Failures = min(s.Failures, s.Calls) // a late failure's call may be from before the period
	s.SuccessRate = float64(s.Calls-s.Failures) / float64(s.Calls)
	seen := 0
	for _, bucket := range slices.Sorted(maps.Keys(c.Latency)) {
		ms := math.Round(math.Exp2(float64(bucket)/bucketsPerDoubling)) / 1000
		if 100*seen < 50*s.Calls {
			s.P50MS = ms
		}
		if 100*seen < 95*s.Calls {
			s.P95MS = ms
		}
		seen += c.Latency[bucket]
	}
	return s
}
