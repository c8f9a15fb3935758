package main

import (
	"context"
	"encoding/xml"
	"errors"
	"strings"
	"testing"

	"github.com/deskrig/deskrig/internal/base/spawn"
)

func newBench(ctx context.Context) *bench {
	return &bench{quick: true, group: &group{Name: "trial"}, expired: ctx}
}

func TestAFailedPartEndsOnlyItself(t *testing.T) {
	b, cleaned := newBench(t.Context()), 0
	for _, fault := range []func(*bench){func(b *bench) { b.Fatal("broken") }, func(*bench) { panic("worse") }} {
		b.part(func(b *bench) {
			b.Cleanup(func() { cleaned++ })
			fault(b)
		})
	}
	b.part(func(b *bench) { b.report("Later", "ms", "", once(us, 1)) })
	if cleaned != 2 || len(b.group.Failures) != 2 || len(b.group.Rows) != 1 {
		t.Fatalf("%d cleanups, failures %q, rows %v", cleaned, b.group.Failures, b.group.Rows)
	}
}

func TestAHungPartIsCleanedUp(t *testing.T) {
	ctx, expire := context.WithCancel(t.Context())
	released := make(chan struct{})
	newBench(ctx).part(func(b *bench) {
		b.Cleanup(func() { close(released) })
		expire()
		<-released
	})
	select {
	case <-released:
	default:
		t.Fatal("the cleanup did not run")
	}
}

func TestAPeerThatCannotStartIsANote(t *testing.T) {
	b := newBench(t.Context())
	b.part(func(b *bench) {
		gone := b.start("Gone", spawn.Env{}.Command(t.Context(), "no-such-peer"))
		b.compare("Row", 5, contender{us, func(int) error { return nil }}, gone.contender(func(int) error { return gone.expect("tool", nil) }))
	})
	if len(b.group.Failures) > 0 || !strings.Contains(b.group.Rows[0].line(), "Gone fails: ") {
		t.Fatalf("failures %q, rows %v", b.group.Failures, b.group.Rows)
	}
}

func sampleRun(t *testing.T) *run {
	b := newBench(t.Context())
	b.report("Near `a|b` <miss>", "ms", "", once(us, 1), once("Slow", 9), once("Quick", 1.99), once(floor, 0.5))
	b.report("Loss", "ms", "", once(us, 4), once("Quick", 1), figure{name: "Hung", err: errors.New("no reply")})
	return &run{Groups: []*group{b.group}}
}

func TestThePageKeepsItsTextAndGetsTheBestPeer(t *testing.T) {
	page := "Before\n"
	for _, name := range []string{"run", "rows", "tools", "jobs"} {
		page += "<!-- bench:" + name + " -->\nstale\n<!-- /bench:" + name + " -->\nAfter " + name + "\n"
	}
	r := sampleRun(t)
	tables := map[string]string{"run": r.summary(), "rows": r.rowTable(), "tools": r.toolTable(), "jobs": r.jobTable()}
	filled, err := fill(page, tables)
	again, _ := fill(filled, tables)
	if err != nil || again != filled || strings.Contains(filled, "stale") {
		t.Fatalf("%v:\n%s\n%s", err, filled, again)
	}
	for _, want := range []string{"Before\n", "After jobs\n", "| Near `a\\|b` <miss> | 1.00 ms |  | Quick 1.99 | 1.9x | 0.500 | Slow 9.00 |", "| 0.2x |  | Hung fails: no reply |"} {
		if !strings.Contains(filled, want) {
			t.Errorf("no %q in\n%s", want, filled)
		}
	}
	if _, err := fill("No markers", tables); err == nil {
		t.Error("a page without markers was taken")
	}
}

func TestTheChartShowsALossLeftOfOne(t *testing.T) {
	var chart struct {
		Rects []struct {
			X     float64 `xml:"x,attr"`
			Class string  `xml:"class,attr"`
		} `xml:"rect"`
	}
	if err := xml.Unmarshal([]byte(sampleRun(t).chart()), &chart); err != nil {
		t.Fatal(err)
	}
	near, loss := chart.Rects[len(chart.Rects)-2], chart.Rects[len(chart.Rects)-1]
	if near.Class != "ahead" || loss.Class != "behind" || loss.X >= near.X {
		t.Fatalf("%+v", chart.Rects)
	}
}
