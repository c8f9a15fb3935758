package review

import (
	"cmp"
	"context"
	"slices"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/files"
	"github.com/deskrig/deskrig/internal/history"
	"github.com/deskrig/deskrig/internal/tool"
)

// UndoInput is the arguments of review_undo. Versions are review_diff's, so that only
// what the person saw is taken back.
type UndoInput struct {
	Subject
	Version string `json:"version" desc:"All files, if this is still their version"`
	File    string `json:"file" desc:"Or only the file with this version"`
	Hunk    string `json:"hunk" desc:"And only its hunk with this id"`
	Redo    bool   `json:"redo" desc:"Bring it back instead"`
	Force   bool   `json:"force" desc:"Also where later work overlaps"`

	selection *history.Selection
}

// Undone is the result of review_undo.
type Undone struct {
	tool.Content
	Restored  int            `json:"restored"`
	Left      []history.Left `json:"left,omitempty"`
	HeadMoved bool           `json:"head_moved,omitempty"`
}

func errStale() error {
	return fault.New(fault.NoMatch, "This has changed since it was shown, so nothing was done. Look at it again.")
}

func (t *Toolset) undo() tool.Tool {
	return tool.Define(tool.Spec[UndoInput, Undone]{
		Name:        Undo,
		Description: "Take back, or bring back, all that review_diff showed, one of its files or one hunk.",
		Effects:     t.undoEffects,
		Run: func(ctx context.Context, c *tool.Caller, in *UndoInput) (*Undone, error) {
			request := files.Undo{Selection: in.selection, By: c.Cause(in.describe()), Force: in.Force, Env: c.Env}
			plan, made, err := t.Editor.Undo(ctx, request)
			if err != nil {
				return nil, err
			}
			return &Undone{
				Content:  tool.Content{UndoID: made.UndoID, Paths: made.Paths},
				Restored: len(plan.Paths()), Left: plan.Left[:min(len(plan.Left), maxLeft)], HeadMoved: plan.Head != nil,
			}, nil
		},
	})
}

func (t *Toolset) undoEffects(ctx context.Context, c *tool.Caller, in *UndoInput) (tool.Effects, error) {
	effects := tool.Effects{PersonOnly: true, Change: true}
	if !c.Person { // it is refused, and must learn nothing before that
		return effects, nil
	}
	w, err := t.open(ctx, c, in.Subject)
	if err != nil {
		return effects, err
	}
	in.selection, err = w.choose(ctx, in)
	if err != nil {
		return effects, err
	}
	for _, target := range in.selection.Targets() {
		effects.Writes = append(effects.Writes, tool.Write{Path: target.Path, Removes: target.Removed, Undoable: true})
	}
	return effects, nil
}

// describe gives the record's What, such as "undo of a hunk of turn_k3".
func (in *UndoInput) describe() string {
	what := "undo of "
	if in.Redo {
		what = "redo of "
	}
	switch {
	case in.Hunk != "":
		what += "a hunk of "
	case in.File != "":
		what += "a file of "
	}
	return what + cmp.Or(in.UndoID, in.By, in.Worktree)
}

// choose returns what has to be undone for a request.
func (w *work) choose(ctx context.Context, in *UndoInput) (*history.Selection, error) {
	if in.File == "" {
		return w.chooseAll(ctx, in)
	}
	changes, err := w.find(in.File)
	if err != nil {
		return nil, err
	}
	if in.Hunk != "" {
		return w.chooseHunk(ctx, changes[0], in.Hunk, in.Redo)
	}
	shown, err := w.show(ctx, changes)
	if err != nil {
		return nil, err
	}
	file := shown[0]
	switch {
	case in.Redo && file.hasUndone():
		return w.bringBack(changes, false)
	case !in.Redo && file.hasStanding():
		return w.takeBack(ctx, changes, false)
	}
	return nil, errStale()
}

func (w *work) chooseAll(ctx context.Context, in *UndoInput) (*history.Selection, error) {
	switch {
	case in.Version == "" || in.Hunk != "":
		return nil, fault.New(fault.InvalidArgument, "Give version for all files, or file for one, as review_diff gave them.")
	case in.Version != w.version() || len(w.changes) == 0:
		return nil, errStale()
	case !in.Redo:
		return w.takeBack(ctx, w.changes, true)
	}
	shown, err := w.show(ctx, w.changes)
	if err != nil {
		return nil, err
	}
	// Making a change again that still stands would clash with later work on it.
	var undone []change
	for i, file := range shown {
		if file.hasUndone() {
			undone = append(undone, w.changes[i])
		}
	}
	if len(undone) == 0 {
		return nil, errStale()
	}
	return w.bringBack(undone, len(undone) == len(w.changes))
}

func (w *work) chooseHunk(ctx context.Context, of change, id string, redo bool) (*history.Selection, error) {
	file := w.describe(of)
	if !of.isEdit() || !file.isReadable() {
		return nil, fault.New(fault.InvalidArgument, "%s has no hunks. Take the whole file.", of.after.path)
	}
	contents, err := w.read(ctx, []side{of.before, of.after})
	if err != nil {
		return nil, err
	}
	compared := w.fill(file, of, contents[0], contents[1])
	index := slices.IndexFunc(file.Hunks, func(hunk Hunk) bool { return hunk.ID == id })
	if index < 0 || file.Hunks[index].Undone != redo {
		return nil, errStale()
	}
	hunk := history.Hunk{Path: of.after.path, Of: compared, Hunk: compared.Hunks[index]}

	// The last hunk is taken as the whole file, so that history lists that as undone, or as standing.
	isPending := func(other Hunk) bool { return other.ID != id && other.Undone == redo }
	isLast := of.isOnlyLines() && !slices.ContainsFunc(file.Hunks, isPending)
	switch {
	case isLast && redo:
		return w.bringBack([]change{of}, false)
	case isLast:
		return w.takeBack(ctx, []change{of}, false)
	case redo:
		return w.bringBackHunk(hunk)
	}
	return w.takeBackHunk(ctx, of, hunk)
}
