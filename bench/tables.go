package main

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"

	"github.com/deskrig/deskrig/e2e"
)

const rowsHeading = "| Operation | Deskrig | p95 | Best peer | Ratio | Floor | Other peers, notes |\n|---|---|---|---|---|---|---|"

// publish rewrites the page's tables and the chart.
func (r *run) publish() error {
	docs := filepath.Join(e2e.Checkout(), "docs")
	pages := map[string]map[string]string{
		"performance.md":   {"run": r.summary(), "rows": r.rowTable(), "jobs": r.jobTable()},
		"tools/timings.md": {"tools": r.toolTable()},
	}
	for name, tables := range pages {
		path := filepath.Join(docs, name)
		old, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		page, err := fill(string(old), tables)
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		if err := os.WriteFile(path, []byte(page), 0o644); err != nil {
			return err
		}
	}
	return os.WriteFile(filepath.Join(docs, "images", "performance.svg"), []byte(r.chart()), 0o644)
}

// fill replaces what stands between a page's markers.
func fill(page string, tables map[string]string) (string, error) {
	for name, text := range tables {
		begin, end := "<!-- bench:"+name+" -->\n", "<!-- /bench:"+name+" -->"
		before, rest, _ := strings.Cut(page, begin)
		_, after, found := strings.Cut(rest, end)
		if !found {
			return "", fmt.Errorf("it needs the lines %s and %s", strings.TrimSpace(begin), end)
		}
		page = before + begin + "\n" + text + "\n" + end + after
	}
	return page, nil
}

// summary says where and how the run was made, and what went wrong in it.
func (r *run) summary() string {
	seconds, remarks := 0.0, ""
	for _, g := range r.Groups {
		seconds += g.Seconds
		if g.Quick {
			remarks += fmt.Sprintf("- `%s` took a fifth of its samples.\n", g.Name)
		}
		if g.Again {
			remarks += fmt.Sprintf("- `%s` was measured again after the rest.\n", g.Name)
		}
		for _, failure := range g.Failures {
			remarks += fmt.Sprintf("- `%s` failed: %s\n", g.Name, failure)
		}
	}
	return strings.TrimSpace(fmt.Sprintf("The run took %.1f minutes on %s.\n\n%s", seconds/60, r.Machine, remarks)) + "\n"
}

func (r *run) rowTable() string {
	table := rowsHeading + "\n"
	for _, g := range r.Groups {
		for _, row := range g.Rows {
			table += row.line() + "\n"
		}
	}
	return table
}

func (r row) line() string {
	var ours, slow, best, ratio, lowest string
	var notes []string
	if samples := r.find(us); len(samples) > 0 {
		if ours = number(median(samples)) + " " + r.Unit; len(samples) >= 20 {
			slow = number(quantile(samples, 0.95))
		}
	}
	for i, peer := range r.peers() {
		if described := peer.Name + " " + number(median(peer.Samples)); i == 0 {
			best, ratio = described, times(r.ratio())
		} else {
			notes = append(notes, described)
		}
	}
	for _, s := range r.Series {
		if s.Failure != "" {
			notes = append(notes, s.Name+" fails: "+s.Failure)
		}
	}
	if samples := r.find(floor); len(samples) > 0 {
		lowest = number(median(samples))
	}
	if r.Note != "" {
		notes = append(notes, r.Note)
	}
	return tableLine(r.Operation, ours, slow, best, ratio, lowest, strings.Join(notes, "; "))
}

func (r *run) toolTable() string {
	table := ""
	for _, g := range r.Groups {
		for _, row := range g.Tools {
			cells := []string{"`" + row.Tool + "`", row.Input}
			for _, sizes := range row.Samples {
				var medians []string
				for _, samples := range sizes {
					if len(samples) > 0 {
						medians = append(medians, short(median(samples)))
					} else if row.Sized {
						medians = append(medians, "–")
					}
				}
				cells = append(cells, strings.Join(medians, " / "))
			}
			table += tableLine(append(cells, times(row.growth()))...) + "\n"
		}
	}
	return headed("| Tool | Input | stdio | HTTP | Bridge | CLI | Growth |", table)
}

func (r *run) jobTable() string {
	table := ""
	for _, g := range r.Groups {
		for _, job := range g.Jobs {
			cells := []string{job.Name}
			for _, count := range []count{job.Calls, job.Bytes} {
				cells = append(cells, whole(count.Ours), whole(count.Peer), times(count.ratio()), whole(count.Floor))
			}
			table += tableLine(cells...) + "\n"
		}
	}
	return headed("| Job | Calls | DC | Ratio | Floor | Reply bytes | DC | Ratio | Floor |", table)
}

func headed(heading, lines string) string {
	if lines == "" {
		return ""
	}
	return heading + "\n" + strings.Repeat("|---", strings.Count(heading, "|")-1) + "|\n" + lines
}

func tableLine(cells ...string) string {
	line := "|"
	for _, cell := range cells {
		line += " " + strings.ReplaceAll(cell, "|", `\|`) + " |"
	}
	return line
}

// times rounds a ratio down, so that a near miss never reads as a goal met.
func times(ratio float64) string {
	switch {
	case ratio == 0:
		return ""
	case ratio >= 10:
		return fmt.Sprintf("%dx", int(ratio))
	}
	return fmt.Sprintf("%.1fx", math.Floor(ratio*10+1e-9)/10)
}

// short keeps two significant digits, or all those before the point.
func short(value float64) string {
	if value >= 10 {
		return fmt.Sprintf("%.0f", value)
	}
	return fmt.Sprintf("%.2g", value)
}

func whole(count int) string {
	if count == 0 {
		return "–"
	}
	return fmt.Sprint(count)
}
