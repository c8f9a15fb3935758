package review

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/deskrig/deskrig/internal/history"
	"github.com/deskrig/deskrig/internal/tool"
)

// Limits. Sizes are in bytes.
const (
	maxFiles = 2000
	maxLeft  = 50

	// maxFile and maxLines bound a version of a file that is compared, and maxUnchanged
	// one whose unchanged lines are sent too.
	maxFile      = 8 << 20
	maxLines     = 250_000
	maxUnchanged = 512 << 10

	// A reply has the content of files that weigh up to maxInline, until it has maxReply.
	maxInline = 1 << 20
	maxReply  = 2 << 20

	// maxRead bounds what is read for one reply. Files past it have no counts.
	maxRead = 48 << 20
)

// DiffInput is the arguments of review_diff.
type DiffInput struct {
	Subject
	File  string `json:"file" desc:"Only the file with this version, whatever it weighs"`
	Known string `json:"known" desc:"The stamp of an earlier result, which is not sent again"`
}

// Diff is the result of review_diff.
type Diff struct {
	Root string `json:"root"`
	Base string `json:"base,omitempty"`

	// Version changes with what the changes did, and Stamp also with what is undone.
	Version string `json:"version"`
	Stamp   string `json:"stamp"`
	State   string `json:"state,omitempty"`

	Files     []*File `json:"files"`
	MoreFiles int     `json:"more_files,omitempty"`

	// Left are the paths whose changes history cannot show.
	Left []history.Left `json:"left,omitempty"`
}

func (t *Toolset) diff() tool.Tool {
	return tool.Define(tool.Spec[DiffInput, Diff]{
		Name:        Show,
		Description: "Show a change, a turn, an agent's work or a worktree, file by file and hunk by hunk.",
		ReadOnly:    true,
		Effects:     tool.PersonOnly[DiffInput],
		Run:         t.runDiff,
	})
}

func (t *Toolset) runDiff(ctx context.Context, c *tool.Caller, in *DiffInput) (*Diff, error) {
	w, err := t.open(ctx, c, in.Subject)
	if err != nil {
		return nil, err
	}
	changes := w.changes[:min(len(w.changes), maxFiles)]
	result := &Diff{Root: w.root, Base: w.base, Version: w.version(), MoreFiles: len(w.changes) - len(changes)}
	if in.File != "" {
		changes, err = w.find(in.File)
		if err != nil {
			return nil, err
		}
	}
	result.Files, err = w.show(ctx, changes)
	if err != nil {
		return nil, err
	}
	for _, left := range w.left[:min(len(w.left), maxLeft)] {
		result.Left = append(result.Left, history.Left{Path: w.name(left.Path), Reason: left.Reason})
	}
	result.State = stateOf(result.Files)
	result.Stamp = result.stamp()
	switch {
	case in.Known == result.Stamp:
		result.Files = nil
	case in.File == "":
		lighten(result.Files)
	}
	return result, nil
}

// find returns the one change that has a version.
func (w *work) find(version string) ([]change, error) {
	at := slices.IndexFunc(w.changes, func(c change) bool { return c.version() == version })
	if at < 0 {
		return nil, errStale()
	}
	return w.changes[at : at+1], nil
}

// show describes changes, with as much of their content as may be read.
func (w *work) show(ctx context.Context, changes []change) ([]*File, error) {
	files := make([]*File, len(changes))
	var chosen []int
	var sides []side
	room := int64(maxRead)
	for i, c := range changes {
		files[i] = w.describe(c)
		switch {
		case !files[i].isReadable():
		case c.size() > room:
			files[i].Deferred = true
		default:
			room -= c.size()
			chosen = append(chosen, i)
			sides = append(sides, c.before, c.after)
		}
	}
	contents, err := w.read(ctx, sides)
	if err != nil {
		return nil, err
	}
	for n, i := range chosen {
		files[i].Missing = cmp.Or(sides[2*n].missing, sides[2*n+1].missing)
		if files[i].Missing == "" {
			w.fill(files[i], changes[i], contents[2*n], contents[2*n+1])
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
	}
	return files, nil
}

func lighten(files []*File) {
	room := maxReply
	for _, f := range files {
		if weight := f.weight(); weight > min(room, maxInline) {
			f.withhold()
		} else {
			room -= weight
		}
	}
}

func stateOf(files []*File) string {
	switch {
	case !slices.ContainsFunc(files, (*File).hasUndone):
		return ""
	case slices.ContainsFunc(files, (*File).hasStanding):
		return statePartly
	}
	return stateUndone
}

func (f *File) hasUndone() bool   { return f.State != "" }
func (f *File) hasStanding() bool { return f.State != stateUndone }

func (d *Diff) stamp() string {
	parts := []string{d.Version, d.Base, fmt.Sprint(d.Left)}
	for _, f := range d.Files {
		parts = append(parts, f.State)
		for _, hunk := range f.Hunks {
			parts = append(parts, fmt.Sprint(hunk.Undone))
		}
	}
	return digest(parts...)
}
