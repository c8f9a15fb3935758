package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/segmentio/encoding/json"

	"github.com/deskrig/deskrig/e2e"
)

// The sizes are small, large, and ten times that.
const sizeCount = 3

// A tour repeats at each size until it has had this many rounds, or this long.
const (
	tourRounds = 15
	tourTime   = time.Second
)

// toolRow is one use of a tool, through each interface and at each size.
type toolRow struct {
	Tool, Input string
	Sized       bool
	Samples     [wayCount][sizeCount][]float64
}

// growth is the time of the largest input over that of a tenth of it, as the
// median of the interfaces' ratios.
func (r *toolRow) growth() float64 {
	var ratios []float64
	for _, sizes := range r.Samples {
		if len(sizes[1]) > 0 && len(sizes[2]) > 0 {
			ratios = append(ratios, median(sizes[2])/median(sizes[1]))
		}
	}
	if ratios == nil {
		return 0
	}
	return median(ratios)
}

// tour uses some tools at one size, in rounds that leave things as they were.
type tour struct {
	*bench
	rig  *e2e.Rig
	size int

	// The interface that has its turn, and whether this round counts.
	way     way
	turn    int
	counted bool
}

func toolRows(b *bench) {
	b.tours(outputTour, inputTour, sessionsTour, textTour, editTour, treeTour, serviceTour, stackTour, logTour, systemTour, agentsTour)
	b.wantEveryTool("default,clipboard_read")
}

func companionToolRows(b *bench) {
	b.tours(screenTour, inputDevicesTour, taskTour, speechTour)
	b.wantEveryTool("desktop,companion")
}

func (b *bench) tours(tours ...func(*tour)) {
	for _, steps := range tours {
		for size := range sizeCount {
			b.part(func(b *bench) { steps(&tour{bench: b, rig: e2e.NewRig(b), size: size}) })
		}
	}
}

// wantEveryTool fails if a tool of these toolsets has no row.
func (b *bench) wantEveryTool(toolsets string) {
	var listed struct{ Tools []struct{ Name string } }
	b.must(b.deskrig(e2e.NewRig(b), "--tools", toolsets).request("tools/list", args{}, &listed))
	var missing []string
	for _, tool := range listed.Tools {
		if !slices.ContainsFunc(b.group.Tools, func(r *toolRow) bool { return r.Tool == tool.Name }) {
			missing = append(missing, tool.Name)
		}
	}
	if missing != nil {
		b.Errorf("No row has %s.", strings.Join(missing, ", "))
	}
}

// scale is an input's size in this tour, and the words for all three.
type scale struct {
	n     int
	words string
}

// count is for a number of things: small, large or ten times that.
func (t *tour) count(small, large int, things string) scale {
	return scale{[]int{small, large, 10 * large}[t.size], fmt.Sprintf("%d / %d / %d %s", small, large, 10*large, things)}
}

// kilobytes is for an amount of text, which n gives in bytes.
func (t *tour) kilobytes(small, large int) scale {
	words := func(n int) string {
		if n >= 1000 {
			return fmt.Sprint(n/1000, " MB")
		}
		return fmt.Sprint(n, " KB")
	}
	return scale{1000 * t.count(small, large, "").n, words(small) + " / " + words(large) + " / " + words(10*large)}
}

// of describes an input at this scale.
func (s scale) of(what string) string { return what + ": " + s.words }

// rounds runs a round through each interface in turn, after one to warm up.
func (t *tour) rounds(round func()) { t.roundsOver(t.ways(t.rig), round) }

func (t *tour) roundsOver(ways [wayCount]way, round func()) {
	for t.turn, t.way = range ways { // a caller's first call costs more
		t.do("env_get", args{"names": []string{"HOME"}})
	}
	t.way, t.turn, t.counted = ways[0], 0, false
	round()
	t.counted = true
	for i, began := 0, time.Now(); i == 0 || i < t.samples(tourRounds) && time.Since(began) < tourTime; i++ {
		for t.turn, t.way = range ways {
			round()
		}
	}
}

// do makes a call that is not timed, whose answer must hold all the parts.
func (t *tour) do(tool string, arguments args, parts ...string) answer {
	a, err := t.way(tool, arguments)
	if err != nil {
		t.Fatalf("%s %s: %v", tool, t.where(), err)
	}
	for _, part := range parts {
		if !strings.Contains(a.body, part) && !strings.Contains(a.head, part) {
			t.Fatalf("%s %s: no %.80q in %.300s %.200q … %q", tool, t.where(), part, a.head, a.body, a.body[max(0, len(a.body)-100):])
		}
	}
	return a
}

// time is do, for a cell of the table. An input that names no scale (three
// sizes between slashes) is timed at the small size only.
func (t *tour) time(tool, input string, arguments args, parts ...string) answer {
	a := t.do(tool, arguments, parts...)
	t.record(tool, input, a.took)
	return a
}

func (t *tour) record(tool, input string, took time.Duration) {
	sized := strings.Contains(input, " / ")
	if !t.counted || !sized && t.size > 0 {
		return
	}
	t.group.change(func() {
		i := slices.IndexFunc(t.group.Tools, func(r *toolRow) bool { return r.Tool == tool && r.Input == input })
		if i < 0 {
			i, t.group.Tools = len(t.group.Tools), append(t.group.Tools, &toolRow{Tool: tool, Input: input, Sized: sized})
		}
		cell := &t.group.Tools[i].Samples[t.turn][t.size]
		*cell = append(*cell, milliseconds(took))
	})
}

// want fails the tour unless something outside a reply is as it should be.
func (t *tour) want(holds bool, what string) {
	if !holds {
		t.Fatalf("It is not so that %s, %s.", what, t.where())
	}
}

func (t *tour) where() string {
	return "through " + []string{"stdio", "HTTP", "the bridge", "the CLI"}[t.turn] + " at the " + []string{"small", "large", "tenfold"}[t.size] + " size"
}

// field returns one of an answer's fields.
func (a answer) field(name string) any {
	var fields args
	_ = json.Unmarshal([]byte(a.head), &fields)
	return fields[name]
}
