package history

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/deskrig/deskrig/internal/base/charset"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/files"
	"github.com/deskrig/deskrig/internal/history"
	"github.com/deskrig/deskrig/internal/tool"
)

const (
	// maxLeft is how many paths that were left a result names.
	maxLeft = 50

	// detailLimit bounds what a person is shown before consenting, in bytes.
	detailLimit = 8000
)

// UndoInput is the arguments of undo.
type UndoInput struct {
	UndoID string `json:"undo_id" desc:"Default: your last change" is:"id"`
	Since  string `json:"since" desc:"All your changes in an age such as 20m"`
	Path   string `json:"path" desc:"Only this file or folder"`
	DryRun bool   `json:"dry_run" desc:"Only show the diff"`

	undoing
}

// UndoSelectedInput is the arguments of history_undo.
type UndoSelectedInput struct {
	Selector
	DryRun bool `json:"dry_run"`
	Force  bool `json:"force"`

	undoing
}

// undoing is what an undo's effects have worked out.
type undoing struct {
	request files.Undo
	targets []history.Target
}

// Undone is the result of an undo. Its body lists the paths or, for a dry run, is the diff.
type Undone struct {
	tool.Content

	// ID, Action and Path are of the latest of the changes. Changes counts them, if there are several.
	ID      string `json:"undone"`
	Action  string `json:"action"`
	Path    string `json:"path"`
	Changes int    `json:"changes,omitempty"`

	// By and What describe that change to a person, and Root is the folder that the body's
	// paths are relative to. An agent knows all three.
	By   string `json:"by,omitempty"`
	What string `json:"what,omitempty"`
	Root string `json:"root,omitempty"`

	Restored  int               `json:"restored"`
	Left      []history.Left    `json:"left,omitempty"`
	MoreLeft  int               `json:"more_left,omitempty"`
	HeadMoved *history.HeadMove `json:"head_moved,omitempty"`
	DryRun    bool              `json:"dry_run,omitempty"`
	Truncated bool              `json:"truncated,omitempty"`
}

// TookBack is how many of a caller's changes are gone, for the trail of their hosts.
func (u *Undone) TookBack() int {
	if u.DryRun || u.Action == history.ActionUndo {
		return 0
	}
	return max(1, u.Changes)
}

func (t *Toolset) undo() tool.Tool {
	return tool.Define(tool.Spec[UndoInput, Undone]{
		Name: Undo,
		Description: "Take back what a file tool or command changed in the last 30 days. " +
			"Later work on other lines stays; an overlap is CONFLICT. Undoing its undo_id is redo.",
		TakesBack: true,
		Effects: func(ctx context.Context, c *tool.Caller, in *UndoInput) (tool.Effects, error) {
			selector := Selector{UndoID: in.UndoID, Since: in.Since}
			if in.Path != "" {
				selector.Paths = []string{in.Path}
			}
			query, err := selector.query(c)
			if err != nil {
				return tool.Effects{}, err
			}
			query.Own = true
			in.request.DryRun = in.DryRun
			effects, err := t.prepare(ctx, c, query, &in.undoing)
			if errors.Is(err, history.ErrNoChange) && in.UndoID == "" {
				err = fault.New(fault.NotFound,
					"You have made no such change that is left to undo. For another's, give its undo_id; `deskrig undo --list` shows them.")
			}
			return effects, err
		},
		Run: func(ctx context.Context, c *tool.Caller, in *UndoInput) (*Undone, error) {
			return t.run(ctx, c, &in.undoing)
		},
	})
}

func (t *Toolset) undoSelected() tool.Tool {
	return tool.Define(tool.Spec[UndoSelectedInput, Undone]{
		Name:        UndoSelected,
		Description: "Take back changes to this project's files, whoever made them.",
		StandsFor:   string(Undo),
		Effects: func(ctx context.Context, c *tool.Caller, in *UndoSelectedInput) (tool.Effects, error) {
			query, err := in.query(c)
			if err != nil {
				return tool.Effects{}, err
			}
			in.request.DryRun = in.DryRun
			in.request.Force = in.Force
			return t.prepare(ctx, c, query, &in.undoing)
		},
		Run: func(ctx context.Context, c *tool.Caller, in *UndoSelectedInput) (*Undone, error) {
			return t.run(ctx, c, &in.undoing)
		},
	})
}

// prepare gives an undo the effects of writing its paths, so that it needs the same rights.
func (t *Toolset) prepare(ctx context.Context, c *tool.Caller, query history.Query, u *undoing) (tool.Effects, error) {
	selection, err := t.History.Select(ctx, query)
	if err != nil {
		return tool.Effects{}, err
	}
	u.targets = selection.Targets()
	u.request.Selection = selection
	u.request.By = c.Cause(describe(selection))
	u.request.Env = c.Env
	if u.request.DryRun {
		return readEffects(u.targets), nil
	}
	effects := tool.Effects{Change: true, Detail: func() string { return t.preview(context.WithoutCancel(ctx), c, *u) }}
	for _, target := range u.targets {
		effects.Writes = append(effects.Writes, tool.Write{Path: target.Path, Removes: target.Removed, Undoable: true})
		// Under a new name a credential could be read freely.
		if target.Moved {
			effects.Reads = append(effects.Reads, target.Path)
		}
	}
	return effects, nil
}

func describe(s *history.Selection) string {
	if count := s.Changes(); count > 1 {
		return fmt.Sprintf("undo of %d changes, up to %s", count, s.Latest.ID)
	}
	return "undo of " + s.Latest.ID
}

// preview is for a person who is asked to allow an undo.
func (t *Toolset) preview(ctx context.Context, c *tool.Caller, u undoing) string {
	latest := u.request.Selection.Latest
	heading := fmt.Sprintf("Undo the change to %s by %s, made %s.\n", latest.Path, latest.By, latest.Time.Local().Format(time.DateTime))
	u.request.DryRun = true
	plan, _, err := t.Editor.Undo(ctx, u.request)
	if err != nil {
		return heading + "As the files are now, the undo would fail."
	}
	options := t.patchOptions(c, u.request.Selection, u.targets)
	patch, _ := t.render(ctx, plan.Entries, options, detailLimit)
	return heading + patch.Body
}

func (t *Toolset) run(ctx context.Context, c *tool.Caller, u *undoing) (*Undone, error) {
	plan, made, err := t.Editor.Undo(ctx, u.request)
	if err != nil {
		return nil, err
	}
	selection := u.request.Selection
	result := &Undone{
		Content: tool.Content{UndoID: made.UndoID, Paths: made.Paths},
		ID:      selection.Latest.ID, Action: selection.Latest.Action, Path: selection.Latest.Path,
		Restored: len(plan.Paths()), HeadMoved: plan.Head, DryRun: u.request.DryRun,
		Left: plan.Left[:min(len(plan.Left), maxLeft)], MoreLeft: max(0, len(plan.Left)-maxLeft),
	}
	if count := selection.Changes(); count > 1 {
		result.Changes = count
	}
	options := t.patchOptions(c, selection, u.targets)
	limit := tool.DefaultLimit
	isForPerson := c.Via == tool.ViaCLI || c.Via == tool.ViaPage
	if isForPerson {
		limit = tool.MaxLimit
		result.By = selection.Latest.By
		result.What = selection.Latest.What
		result.Root = options.Root
	}
	if u.request.DryRun {
		patch, err := t.render(ctx, plan.Entries, options, limit)
		result.Body = patch.Body
		result.Truncated = patch.Truncated
		return result, err
	}
	// An agent knows the one path that it asked about.
	if isForPerson || !slices.Equal(made.Paths, []string{result.Path}) {
		result.Body, result.Truncated = listRestored(plan, options.Root, limit)
	}
	return result, nil
}

func listRestored(plan *history.Plan, root string, limit int) (text string, truncated bool) {
	removed := map[string]bool{}
	for _, e := range plan.Entries {
		removed[e.Path] = e.After.Kind == history.Absent
	}
	var lines strings.Builder
	for _, path := range plan.Paths() {
		verb := "restored "
		if removed[path] {
			verb = "removed  "
		}
		line := verb + charset.Printable(history.RelativeName(root, path)) + "\n"
		if lines.Len()+len(line) > limit {
			return lines.String(), true
		}
		lines.WriteString(line)
	}
	return lines.String(), false
}
