package main

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"
)

// The names of the contenders that are not peers.
const (
	us    = "Deskrig"
	floor = "floor"
)

// peerShare is the time that one peer may take of a row, given three samples.
const peerShare = 2 * time.Second

// contender is one way to do a row's operation. Run does it for the i-th time
// and checks the reply.
type contender struct {
	name string
	run  func(i int) error
}

// figure is a contender's samples, or why it has none.
type figure struct {
	name    string
	samples []float64
	err     error
}

// compare times each contender n times, after a warm-up, and prints the row.
// They take turns in rounds, so that a slow spell of the machine falls on all.
// A slow peer is left out of further rounds once it has had its share of time.
func (b *bench) compare(operation string, n int, contenders ...contender) {
	n = b.samples(n)
	figures, spent := make([]figure, len(contenders)), make([]time.Duration, len(contenders))
	warmUp, round := min(20, n/4), max(1, n/10)
	for from := 0; from < warmUp+n; from += round {
		for c, contender := range contenders {
			f := &figures[c]
			f.name = contender.name
			for i := from; i < min(from+round, warmUp+n) && f.err == nil; i++ {
				tired := f.name != us && f.name != floor && spent[c] > peerShare
				if tired && len(f.samples) >= 3 {
					break
				}
				started := time.Now()
				f.err = contender.run(i)
				took := time.Since(started)
				if spent[c] += took; i >= warmUp || tired {
					f.samples = append(f.samples, milliseconds(took))
				}
			}
		}
	}
	b.report(operation, "ms", "", figures...)
}

// use is a server's i-th call for a row, and a part of its reply.
type use struct {
	server    *server
	tool      string
	arguments func(i int) (arguments args, want string)
}

func always(arguments args, want string) func(int) (args, string) {
	return func(int) (args, string) { return arguments, want }
}

// row compares servers that need one call each. A nil server is left out.
func (b *bench) row(operation string, n int, uses []use, contenders ...contender) {
	for _, u := range uses {
		if u.server != nil {
			contenders = append(contenders, contender{u.server.name, func(i int) error {
				arguments, want := u.arguments(i)
				return u.server.expect(u.tool, arguments, want)
			}})
		}
	}
	b.compare(operation, n, contenders...)
}

// report records and prints a row, in which less is better.
func (b *bench) report(operation, unit, note string, figures ...figure) {
	r := row{Operation: operation, Unit: unit, Note: note}
	for _, f := range figures {
		s := series{Name: f.name, Samples: f.samples}
		if f.err != nil {
			s = series{Name: f.name, Failure: oneLine(f.err.Error(), 70)}
			b.Logf("%s, %s: %v", operation, f.name, f.err)
		}
		if f.err != nil && (f.name == us || f.name == floor) {
			b.Errorf("%s: %s failed", operation, f.name)
		}
		r.Series = append(r.Series, s)
	}
	b.group.change(func() { b.group.Rows = append(b.group.Rows, r) })
	fmt.Println(r.line())
}

// once is a figure that was measured one time.
func once(name string, value float64) figure { return figure{name: name, samples: []float64{value}} }

func quantile(samples []float64, q float64) float64 {
	return slices.Sorted(slices.Values(samples))[int(q*float64(len(samples)-1)+0.5)]
}

func median(samples []float64) float64 { return quantile(samples, 0.5) }

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

// number keeps three significant digits.
func number(value float64) string {
	if value < 0.0005 {
		return "0"
	}
	return strconv.FormatFloat(value, 'f', max(0, min(3, 2-int(math.Floor(math.Log10(value))))), 64)
}
