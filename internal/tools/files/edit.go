package files

import (
	"cmp"
	"context"
	"slices"

	"github.com/deskrig/deskrig/internal/base/nofollow"
	"github.com/deskrig/deskrig/internal/files"
	"github.com/deskrig/deskrig/internal/tool"
)

type editInput struct {
	Path  string `json:"path" required:"true"`
	Edits []struct {
		Old  string `json:"old" required:"true"`
		New  string `json:"new" required:"true"`
		All  bool   `json:"all" desc:"Replace every occurrence"`
		Path string `json:"path" desc:"If in another file"`
	} `json:"edits" required:"true" is:"secret"`
	IfVersion string `json:"if_version" desc:"Fail unless path is at this version"`
	DryRun    bool   `json:"dry_run"`
	Encoding  string `json:"encoding" desc:"Default: detected"`
	Limit     int    `json:"limit" desc:"Bytes of diff; default 12000" min:"1" max:"1048576"`

	edits files.Edits
}

type editResult struct {
	tool.Content
	Path      string `json:"path,omitempty"`
	Encoding  string `json:"encoding,omitempty"`
	Version   string `json:"version,omitempty"`
	Replaced  int    `json:"replaced"`
	DryRun    bool   `json:"dry_run,omitempty"`
	Truncated bool   `json:"truncated,omitempty"`
	Omitted   int    `json:"omitted_changes,omitempty"`
}

func (t *Toolset) fileEdit() tool.Tool {
	return tool.Define(tool.Spec[editInput, editResult]{
		Name:        "file_edit",
		Description: "Replace exact text in one or more files and return the diff. Each old must occur once, unless all. Edits apply in order, all or none; \\n matches any line end, and other bytes stay as they are.",
		Destructive: true,
		Effects: func(ctx context.Context, c *tool.Caller, in *editInput) (tool.Effects, error) {
			if err := in.resolve(c); err != nil {
				return tool.Effects{}, err
			}
			// The diff and the nearest text show what the files hold.
			paths := in.edits.Paths()
			for _, path := range paths {
				if err := nofollow.Misspelled(path); err != nil {
					return tool.Effects{}, err
				}
			}
			effects := tool.Effects{Reads: paths, Secret: t.holdsSecrets(c, paths...)}
			if !in.DryRun {
				for _, path := range paths {
					effects.Writes = append(effects.Writes, tool.Write{Path: path, Undoable: true})
				}
				effects.Detail = func() string { return t.previewEdits(context.WithoutCancel(ctx), in.edits) }
			}
			return effects, nil
		},
		Run: func(ctx context.Context, c *tool.Caller, in *editInput) (*editResult, error) {
			edited, err := t.Editor.Edit(ctx, in.edits)
			if err != nil {
				return nil, err
			}
			fields := editResult{Replaced: edited.Replaced, DryRun: in.DryRun, Truncated: edited.Omitted > 0, Omitted: edited.Omitted}
			if edited.Info != nil {
				fields.Path, fields.Encoding = ifElsewhere(c, in.Path, in.edits.Path), unlessUTF8(edited.Encoding)
				fields.Version = files.Version(edited.Info)
			}
			fields.Content = kept(edited.Made, edited.Diff)
			return &fields, nil
		},
	})
}

func (in *editInput) resolve(c *tool.Caller) (err error) {
	e := &in.edits
	*e = files.Edits{By: c.Cause("file_edit"), Encoding: in.Encoding, IfVersion: in.IfVersion, DryRun: in.DryRun, Limit: bodyLimit(in.Limit)}
	// Who makes an exact edit knows the text around it. Who tries one wants to see it.
	if in.DryRun {
		e.Context = files.FullContext
	}
	for _, edit := range in.Edits {
		e.List = append(e.List, files.Edit{Name: cmp.Or(edit.Path, in.Path), Old: edit.Old, New: edit.New, All: edit.All})
	}
	if err := e.Check(); err != nil {
		return err
	}
	e.Path, err = resolveFile(c, in.Path)
	for i := 0; i < len(e.List) && err == nil; i++ {
		if edit := &e.List[i]; edit.Name == in.Path {
			edit.Path = e.Path
		} else {
			edit.Path, err = resolveFile(c, edit.Name)
		}
	}
	return err
}

// previewEdits is for a person, who is shown where each edit really lands.
func (t *Toolset) previewEdits(ctx context.Context, edits files.Edits) string {
	edits.DryRun, edits.Context, edits.Limit, edits.List = true, files.FullContext, detailLimit, slices.Clone(edits.List)
	for i, edit := range edits.List {
		edits.List[i].Name = edit.Path
	}
	edited, err := t.Editor.Edit(ctx, edits)
	switch {
	case err != nil:
		return "As the files are now, the edit would fail."
	case edited.Omitted > 0:
		return edited.Diff + "(and more)\n"
	}
	return edited.Diff
}
