package history

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/deskrig/deskrig/internal/history/blob"
)

// Unheld is a file or folder that history could not bring back.
type Unheld struct {
	Path string
	Gap  Gap
}

// Unheld returns what history lacks of all that is now at or below a path, and
// stops after so many. The projects are observed from now on. It fails if ctx ends
// before their first pass.
func (h *History) Unheld(ctx context.Context, projects []string, path string, most int) ([]Unheld, error) {
	if _, err := os.Lstat(path); IsAbsent(err) {
		return nil, nil
	}
	for _, root := range projects {
		h.open(root)
	}
	trees := h.openTrees(func(t *tree) bool { return within(t.root, path) })
	if len(trees) == 0 {
		return []Unheld{{path, NoProject}}, nil
	}
	innermost := trees[len(trees)-1:]
	found := []Unheld{{path, NoProject}} // if it stops being observed just now
	err := h.await(ctx, catchUpAll(innermost, func(t *tree) { found = t.unheld(t.spelled(path), most) }, nil), innermost)
	if err != nil {
		return nil, err
	}
	return found, nil
}

func (t *tree) unheld(path string, most int) (found []Unheld) {
	start := item{state: State{Kind: Folder}, inside: t.top}
	if t.contains(path) {
		parent, _, name := t.nearest(path)
		start = parent.get(name)
	}
	visit := func(path string, it *item) {
		if len(found) < most && it.state.Gap != NoGap && it.state.Gap != NotCopiedYet {
			found = append(found, Unheld{path, it.state.Gap})
		}
	}
	visit(path, &start)
	start.inside.walk(path, visit)
	return found
}

// Report is the state of the store. Sizes are in bytes.
type Report struct {
	Enabled  bool            `json:"enabled"`
	Bytes    int64           `json:"bytes"`
	Limit    int64           `json:"limit"`
	Changes  int64           `json:"changes"`
	Projects []ProjectReport `json:"projects"`
}

// ProjectReport is how much of a project is held, and what its files take in the store.
type ProjectReport struct {
	Root   string `json:"root"`
	Files  int    `json:"files"`
	Bytes  int64  `json:"bytes"`
	Stored int64  `json:"stored_bytes"`

	// State is watched, scanned, "first pass" or "not open".
	State string `json:"state"`

	Gaps []GapReport `json:"not_held,omitempty"`
}

// GapReport is the paths that are not held for one reason.
type GapReport struct {
	Reason string   `json:"reason"`
	Count  int      `json:"count"`
	First  []string `json:"first"`

	// Expected is false where a limit or a fault is the reason.
	Expected bool `json:"expected"`
}

// Report waits for no first pass.
func (h *History) Report(ctx context.Context) (Report, error) {
	report := Report{Enabled: h.options.Settings().Enabled, Limit: h.Limits().Store}
	if _, err := os.Lstat(h.journal.path); err != nil {
		return report, nil
	}
	v, err := h.view()
	if err != nil {
		return report, err
	}
	report.Changes = int64(len(v.records))
	v.close()
	report.Bytes = diskUsage(h.Path())
	open := map[string]bool{}
	for _, t := range h.openTrees(func(*tree) bool { return true }) {
		open[filepath.Base(h.indexPath(t.root))] = true
		report.Projects = append(report.Projects, t.report(ctx))
	}
	for _, file := range h.savedIndexes() {
		if open[file.Name()] {
			continue
		}
		if saved, readable := readSnapshot(h.Path("projects", file.Name())); readable {
			report.Projects = append(report.Projects, h.reportOn(saved.root, saved.top, "not open"))
		}
	}
	return report, nil
}

func (t *tree) report(ctx context.Context) ProjectReport {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	if t.mu.Lock(ctx) != nil {
		return ProjectReport{Root: t.root, Files: int(t.count.items.Load()), Bytes: t.count.bytes.Load(), State: "first pass"}
	}
	defer t.mu.Unlock()
	if t.watcher.works() {
		return t.history.reportOn(t.root, t.top, "watched")
	}
	return t.history.reportOn(t.root, t.top, "scanned")
}

func (h *History) reportOn(root string, top *folder, state string) ProjectReport {
	const examples = 3
	report := ProjectReport{Root: root, State: state}
	stored := marks{blobs: h.blobs, verdicts: map[blob.Sum]blob.Verdict{}}
	var gaps [NoProject + 1]GapReport
	top.walk(root, func(path string, it *item) {
		if it.state.Held() {
			report.Files++
			report.Bytes += it.state.Size
			stored.mark(it.state, blob.Keep)
		}
		gap := &gaps[it.state.Gap]
		gap.Count++
		if len(gap.First) < examples {
			gap.First = append(gap.First, RelativeName(root, path))
		}
	})
	report.Stored = stored.used
	for gap := NoGap + 1; gap <= NoProject; gap++ {
		if each := gaps[gap]; each.Count > 0 && gap != Repository {
			each.Reason = gap.String()
			each.Expected = gap >= NotCopiedYet && gap != TooManyPaths
			report.Gaps = append(report.Gaps, each)
		}
	}
	return report
}
