package files

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/realpath"
	"github.com/deskrig/deskrig/internal/history"
	"github.com/deskrig/deskrig/internal/tool"
)

type UndoInput struct {
	UndoID string `json:"undo_id" desc:"Default: your last change" is:"id"`

	change *history.Change
}

// Undone is the result of undo.
type Undone struct {
	ID       string `json:"undone"`
	Action   string `json:"action"`
	Path     string `json:"path"`
	Restored int    `json:"restored"`
}

func (t *Toolset) undo() tool.Tool {
	return tool.Define(tool.Spec[UndoInput, Undone]{
		Name:        Undo,
		Description: "Take back a write, edit, move or delete of the last 30 days. Fails with CONFLICT rather than overwrite later work.",
		TakesBack:   true,
		Effects: func(_ context.Context, c *tool.Caller, in *UndoInput) (_ tool.Effects, err error) {
			if in.change, err = t.find(c, in.UndoID); err != nil {
				return tool.Effects{}, err
			}
			return undoEffects(in.change), nil
		},
		Run: func(ctx context.Context, _ *tool.Caller, in *UndoInput) (*Undone, error) {
			restored, err := t.Editor.Undo(ctx, in.change)
			return &Undone{ID: in.change.ID, Action: in.change.Action, Path: in.change.Path, Restored: restored}, err
		},
	})
}

func (t *Toolset) find(c *tool.Caller, id string) (*history.Change, error) {
	if id == "" {
		last, err := t.History.Recent(1, func(change *history.Change) bool { return change.Caller == c.ID && change.State != history.Undone })
		if err != nil {
			return nil, err
		}
		if len(last) == 0 {
			return nil, fault.New(fault.NotFound, "You have made no change that is left to undo. For another caller's, give its undo_id; `deskrig undo --list` shows them.")
		}
		id = last[0].ID
	}
	return t.History.Get(id)
}

// undoEffects counts as undoable, since nothing can be lost but the very change
// that the caller asks to be rid of.
func undoEffects(change *history.Change) tool.Effects {
	effects := tool.Effects{Change: true, Detail: func() string {
		return fmt.Sprintf("Undo the %s of %s, made %s.", change.Action, change.Path, change.Time.Local().Format(time.DateTime))
	}}
	write := func(path string, removes bool) {
		effects.Writes = append(effects.Writes, tool.Write{Path: path, Removes: removes, Undoable: true})
	}
	wholeFolder := slices.ContainsFunc(change.Steps, func(s history.Step) bool { return s.Kind == history.RemovedDir && s.Path == change.Path })
	if wholeFolder || len(change.Steps) > maxNamed {
		write(change.Path, false)
		return effects
	}
	for _, step := range change.Steps {
		if step.Kind != history.AddedDir {
			write(step.Path, step.Kind == history.Added || step.Kind == history.Moved)
		}
		if step.Kind == history.Moved {
			write(step.From, false)
			effects.Reads = append(effects.Reads, step.Path)
		}
	}
	return effects
}

type UndoListInput struct {
	All   bool `json:"all" desc:"Also other projects' changes"`
	Count int  `json:"count" desc:"Default 20" min:"1" max:"1000"`

	// Open leaves out what has been undone.
	Open bool `json:"open"`
}

// Change is an entry in the result of undo_list.
type Change struct {
	ID     string    `json:"undo_id"`
	Time   time.Time `json:"time"`
	Action string    `json:"action"`
	Path   string    `json:"path"`

	// State is "done", "undone" or "interrupted".
	State string `json:"state"`
}

// Changes is the result of undo_list.
type Changes struct {
	Changes []Change `json:"changes"`
}

func (t *Toolset) undoList() tool.Tool {
	return tool.Define(tool.Spec[UndoListInput, Changes]{
		Name:        ListChanges,
		Description: "List the latest changes to this project's files by any caller, newest first.",
		ReadOnly:    true,
		Run: func(_ context.Context, c *tool.Caller, in *UndoListInput) (*Changes, error) {
			recent, err := t.History.Recent(cmp.Or(in.Count, 20), func(change *history.Change) bool {
				mine := change.Caller == c.ID || realpath.Within(c.Project, change.Path)
				return (in.All || mine) && (!in.Open || change.State != history.Undone)
			})
			states := map[history.State]string{history.Begun: "interrupted", history.Done: "done", history.Undone: "undone"}
			changes := make([]Change, len(recent))
			for i, change := range recent {
				changes[i] = Change{ID: change.ID, Time: change.Time, Action: change.Action, Path: change.Path, State: states[change.State]}
			}
			return &Changes{changes}, err
		},
	})
}
