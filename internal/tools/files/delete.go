package files

import (
	"context"
	"fmt"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/deskrig/deskrig/internal/base/charset"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/nofollow"
	"github.com/deskrig/deskrig/internal/base/realpath"
	"github.com/deskrig/deskrig/internal/files"
	"github.com/deskrig/deskrig/internal/tool"
)

type deleteInput struct {
	Path          string   `json:"path" desc:"A file or whole folder; with a filter, what matches in it"`
	Glob          string   `json:"glob" desc:"Such as *.log, or build/ for folders"`
	OlderThanDays *float64 `json:"older_than_days" min:"0" max:"36500"`
	PlanID        string   `json:"plan_id" desc:"Carry out this plan" is:"id"`
	Limit         int      `json:"limit" desc:"Bytes of list; default 12000" min:"1" max:"1048576"`

	selection files.Selection
	plan      *files.Plan
}

// deleteResult has Planned after the first call, and Deleted after the second.
type deleteResult struct {
	tool.Content
	*Planned
	*Deleted
	Folders   int   `json:"folders,omitempty"`
	Bytes     int64 `json:"bytes"`
	Truncated bool  `json:"truncated,omitempty"`
	Omitted   int   `json:"omitted_entries,omitempty"`
}

// Planned is what a deletion would remove.
type Planned struct {
	PlanID   string `json:"plan_id"`
	Path     string `json:"path"`
	Count    int    `json:"count"`
	Undoable bool   `json:"undoable"`
	Unlisted int    `json:"unlisted_folders,omitempty"`
	Hint     string `json:"hint"`
}

// Deleted counts the files of a plan that was carried out.
type Deleted struct {
	Files   int `json:"deleted"`
	Skipped int `json:"skipped"`
}

func (t *Toolset) fileDelete() tool.Tool {
	return tool.Define(tool.Spec[deleteInput, deleteResult]{
		Name:        "file_delete",
		Description: "Delete in two calls. With path, list what would go and return a plan_id. With plan_id, delete that, skipping files in use or changed since.",
		Destructive: true,
		Effects: func(_ context.Context, c *tool.Caller, in *deleteInput) (_ tool.Effects, err error) {
			if in.PlanID == "" {
				err = in.resolve(c)
				if err == nil {
					err = nofollow.Misspelled(in.selection.Root)
				}
				return reads(in.selection.Root), err
			}
			if in.plan, err = t.Editor.Plan(c.ID, in.PlanID); err != nil {
				return tool.Effects{}, err
			}
			// Agents often repeat the first call's arguments, which is fine.
			if in.Path != "" && in.resolve(c) == nil && !realpath.Within(in.selection.Root, in.plan.Root) {
				return tool.Effects{}, fault.New(fault.InvalidArgument, "The plan %s is for %s, not for this path. Give plan_id alone, or path alone for a new plan.", in.PlanID, in.plan.Root)
			}
			return t.planEffects(in.plan), nil
		},
		Run: func(ctx context.Context, c *tool.Caller, in *deleteInput) (*deleteResult, error) {
			if in.plan == nil {
				return t.makePlan(ctx, c, in)
			}
			done, err := t.Editor.Delete(ctx, in.plan, c.Cause("file_delete"), c.Env)
			if err != nil {
				return nil, err
			}
			list := page{limit: bodyLimit(in.Limit)}
			for _, skip := range done.Skipped {
				list.add("skipped " + charset.Printable(relativeTo(in.plan.Root, skip.Path)) + ": " + skip.Reason)
			}
			return &deleteResult{
				Content: kept(done.Made, list.text.String()),
				Deleted: &Deleted{Files: done.Files, Skipped: len(done.Skipped)},
				Folders: done.Folders, Bytes: done.Bytes, Truncated: list.omitted > 0, Omitted: list.omitted,
			}, nil
		},
	})
}

func (in *deleteInput) resolve(c *tool.Caller) (err error) {
	s := &in.selection
	*s = files.Selection{Caller: c.ID, Glob: in.Glob}
	if in.OlderThanDays != nil {
		s.Before = time.Now().Add(-time.Duration(*in.OlderThanDays * float64(24*time.Hour)))
	}
	switch {
	case in.Glob != "" || in.OlderThanDays != nil:
		if s.Root, err = resolve(c, in.Path); err == nil {
			err = checkGlob(s.Root, in.Glob)
		}
	case in.Path == "":
		err = fault.New(fault.InvalidArgument, "There is nothing to delete. Give a path for a plan, or a plan_id to carry one out.")
	default:
		// Of a link, only the link goes.
		s.Root, err = realpath.Entry(c.Abs(in.Path))
	}
	return err
}

func (t *Toolset) makePlan(ctx context.Context, c *tool.Caller, in *deleteInput) (*deleteResult, error) {
	in.selection.Guarded = t.guardedBelow(c, in.selection.Root)
	plan, err := t.Editor.PlanDelete(ctx, in.selection)
	if err != nil {
		return nil, err
	}
	list := listPlan(plan, bodyLimit(in.Limit))
	return &deleteResult{
		Content: tool.Content{Body: list.text.String()},
		Planned: &Planned{
			PlanID: plan.ID, Path: plan.Root, Count: plan.Files, Undoable: t.Editor.CanKeep(plan.Bytes), Unlisted: plan.Unlisted,
			Hint: "Nothing is deleted yet. To delete these, call again with plan_id.",
		},
		Folders: plan.Folders, Bytes: plan.Bytes, Truncated: list.omitted > 0, Omitted: list.omitted,
	}, nil
}

func listPlan(plan *files.Plan, limit int) *page {
	list := &page{limit: limit}
	for path, size := range plan.Entries() {
		if name := charset.Printable(relativeTo(plan.Root, path)); size < 0 {
			list.add(name + "/")
		} else {
			list.add(fmt.Sprintf("%s\t%d", name, size))
		}
	}
	return list
}

func (t *Toolset) planEffects(plan *files.Plan) tool.Effects {
	undoable := t.Editor.CanKeep(plan.Bytes)
	effects := tool.Effects{Change: true, Detail: func() string {
		list := listPlan(plan, detailLimit)
		if list.omitted > 0 {
			fmt.Fprintf(&list.text, "(and %d more)\n", list.omitted)
		}
		return fmt.Sprintf("Delete %s (%d bytes) in %s:\n%s", english.Plural(plan.Files, "file", ""), plan.Bytes, plan.Root, &list.text)
	}}
	if plan.Whole || plan.Files+plan.Folders > maxNamed {
		effects.Writes = []tool.Write{{Path: plan.Root, Removes: true, Undoable: undoable}}
		return effects
	}
	for path := range plan.Entries() {
		effects.Writes = append(effects.Writes, tool.Write{Path: path, Removes: true, Undoable: undoable})
	}
	return effects
}
