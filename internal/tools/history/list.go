package history

import (
	"cmp"
	"context"

	"github.com/deskrig/deskrig/internal/history"
	"github.com/deskrig/deskrig/internal/tool"
)

// ListInput is the arguments of undo_list. Its id is a turn's.
type ListInput struct {
	Selector
	All   bool `json:"all" desc:"Also other projects' changes"`
	Count int  `json:"count" desc:"Default 20" min:"1" max:"1000"`

	// Open leaves only what a bare undo may take.
	Open bool `json:"open"`

	// MaxPaths bounds the paths of each change.
	MaxPaths *int `json:"max_paths" min:"0"`
}

// Changes is the result of undo_list.
type Changes struct {
	Changes []history.Summary `json:"changes"`
}

func (t *Toolset) list() tool.Tool {
	return tool.Define(tool.Spec[ListInput, Changes]{
		Name:        ListChanges,
		Description: "List the latest changes to this project's files, whoever made them, newest first.",
		ReadOnly:    true,
		Run: func(ctx context.Context, c *tool.Caller, in *ListInput) (*Changes, error) {
			query, err := in.query(c)
			if err != nil {
				return nil, err
			}
			changes, err := t.History.List(ctx, history.Listing{Query: query, Count: cmp.Or(in.Count, 20), All: in.All, Open: in.Open})
			for i, change := range changes {
				if in.MaxPaths != nil {
					changes[i].Paths = change.Paths[:min(len(change.Paths), *in.MaxPaths)]
				}
			}
			return &Changes{changes}, err
		},
	})
}
