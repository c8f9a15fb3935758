package files

import (
	"cmp"
	"context"
	"fmt"

	"github.com/deskrig/deskrig/internal/base/nofollow"
	"github.com/deskrig/deskrig/internal/files"
	"github.com/deskrig/deskrig/internal/tool"
)

type listInput struct {
	Path  string `json:"path" desc:"Default: the current folder"`
	Depth int    `json:"depth" desc:"Default 1" min:"1" max:"1000"`
	Sort  string `json:"sort" desc:"size and mtime put the largest or newest first" enum:"name,size,mtime"`
	Long  bool   `json:"long" desc:"Add size and mtime"`
	Skip  int    `json:"skip" desc:"Entries to skip" min:"0"`
	Limit int    `json:"limit" desc:"Bytes; default 12000" min:"1" max:"1048576"`

	real string
}

// listResult has FolderFacts or FileFacts.
type listResult struct {
	tool.Content
	Path string `json:"path"`
	*FolderFacts
	*FileFacts
}

// FolderFacts counts a listing.
type FolderFacts struct {
	Total     int  `json:"total"`
	Truncated bool `json:"truncated,omitempty"`
	Omitted   int  `json:"omitted_entries,omitempty"`
	NextSkip  int  `json:"next_skip,omitempty"`
	Unlisted  int  `json:"unlisted_folders,omitempty"`
}

// FileFacts describes one file.
type FileFacts struct {
	Type    string `json:"type"`
	Size    int64  `json:"size"`
	Mode    string `json:"mode"`
	Mtime   string `json:"mtime"`
	Version string `json:"version"`
}

func (t *Toolset) dirList() tool.Tool {
	return tool.Define(tool.Spec[listInput, listResult]{
		Name:        "dir_list",
		Description: "List a folder, one entry a line; folders end in /. On a file, give its size, mode, mtime and version.",
		ReadOnly:    true,
		Effects: func(_ context.Context, c *tool.Caller, in *listInput) (_ tool.Effects, err error) {
			in.real, err = resolve(c, in.Path)
			return reads(in.real), err
		},
		Run: func(ctx context.Context, c *tool.Caller, in *listInput) (*listResult, error) {
			info, err := nofollow.Stat(in.real)
			if err != nil {
				return nil, cmp.Or(nofollow.Misspelled(in.real), err)
			}
			if !info.IsDir() {
				return &listResult{Path: in.real, FileFacts: &FileFacts{
					Type: files.Kind(info.Mode()), Size: info.Size(),
					Mode: fmt.Sprintf("%04o", info.Mode().Perm()), Mtime: timestamp(info.ModTime()), Version: files.Version(info),
				}}, nil
			}
			listed, err := files.List(ctx, files.Listing{
				Root: in.real, Depth: in.Depth, Skip: in.Skip, Sort: in.Sort, Long: in.Long,
				Guarded: t.guardedBelow(c, in.real), Limit: bodyLimit(in.Limit),
			})
			fields := &FolderFacts{Total: listed.Total, Unlisted: listed.Unlisted}
			if next := in.Skip + listed.Shown; next < listed.Total {
				fields.Truncated, fields.Omitted, fields.NextSkip = true, listed.Total-next, next
			}
			return &listResult{Content: tool.Content{Body: listed.Text}, Path: in.real, FolderFacts: fields}, err
		},
	})
}

type createInput struct {
	Path string `json:"path" required:"true"`

	real string
}

type createResult struct {
	Path    string `json:"path,omitempty"`
	Created bool   `json:"created"`
}

func dirCreate() tool.Tool {
	return tool.Define(tool.Spec[createInput, createResult]{
		Name:        "dir_create",
		Description: "Make a folder and its parents. One that exists is no error.",
		Effects: func(_ context.Context, c *tool.Caller, in *createInput) (_ tool.Effects, err error) {
			in.real, err = resolve(c, in.Path)
			if err == nil {
				err = nofollow.RefuseTwin(in.real, "")
			}
			// It replaces nothing, so there is nothing to keep.
			return tool.Effects{Writes: []tool.Write{{Path: in.real, Undoable: true}}}, err
		},
		Run: func(_ context.Context, c *tool.Caller, in *createInput) (*createResult, error) {
			created, err := files.MakeDir(in.real, c.Env.Umask())
			return &createResult{Path: ifElsewhere(c, in.Path, in.real), Created: created}, err
		},
	})
}
