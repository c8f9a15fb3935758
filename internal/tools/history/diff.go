package history

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"strings"
	"sync"

	"github.com/deskrig/deskrig/internal/base/secret"
	"github.com/deskrig/deskrig/internal/history"
	"github.com/deskrig/deskrig/internal/tool"
)

// DiffInput is the arguments of history_diff.
type DiffInput struct {
	Selector

	// Stat leaves out the patch. With Stream it follows the reply whole, in place of the files and the body.
	Stat   bool `json:"stat"`
	Stream bool `json:"stream"`

	// Binary has the patch carry the content of binary files.
	Binary bool `json:"binary"`

	selection *history.Selection
	targets   []history.Target
}

// Diffed is what some changes did. Its body is the patch, of up to 1 MiB.
type Diffed struct {
	tool.Content

	// Root is the folder that the patch applies in.
	Root  string               `json:"root"`
	Files []*history.FilePatch `json:"files"`

	// Left are the paths whose content history does not have.
	Left      []history.Left `json:"left,omitempty"`
	Truncated bool           `json:"truncated,omitempty"`
}

func (t *Toolset) diff() tool.Tool {
	return tool.Define(tool.Spec[DiffInput, Diffed]{
		Name:        Diff,
		Description: "Show changes to this project's files as a patch.",
		ReadOnly:    true,
		StandsFor:   "file_read",
		Effects: func(ctx context.Context, c *tool.Caller, in *DiffInput) (tool.Effects, error) {
			query, err := in.query(c)
			if err != nil {
				return tool.Effects{}, err
			}
			query.Undone = true
			in.selection, err = t.History.Select(ctx, query)
			if errors.Is(err, history.ErrNoChange) {
				return tool.Effects{}, nil
			}
			if err != nil {
				return tool.Effects{}, err
			}
			in.targets = in.selection.Targets()
			return readEffects(in.targets), nil
		},
		Run: t.runDiff,
	})
}

// readEffects are those of a search of the folder, which also passes over what is guarded.
func readEffects(targets []history.Target) tool.Effects {
	if len(targets) == 0 {
		return tool.Effects{}
	}
	return tool.Effects{Reads: []string{folderOf(targets)}}
}

func (t *Toolset) runDiff(ctx context.Context, c *tool.Caller, in *DiffInput) (*Diffed, error) {
	if in.selection == nil {
		return &Diffed{Root: c.Project}, nil
	}
	entries, left, err := t.History.Net(in.selection)
	if err != nil {
		return nil, err
	}
	options := t.patchOptions(c, in.selection, in.targets)
	options.Binary = in.Binary
	options.CountOnly = in.Stat
	result := &Diffed{Root: options.Root}
	if in.Stream {
		result.Stream = func(ctx context.Context, peer io.ReadWriter) error { return t.write(ctx, peer, entries, options) }
	} else {
		result, err = t.render(ctx, entries, options, tool.MaxLimit)
	}
	result.Left = left[:min(len(left), maxLeft)]
	return result, err
}

func (t *Toolset) patchOptions(c *tool.Caller, s *history.Selection, targets []history.Target) history.PatchOptions {
	options := history.PatchOptions{Root: rootOf(c, s, targets)}
	if !c.Person {
		guarded := t.Guarded(c)
		var mu sync.Mutex
		options.Secret = func(path string) bool {
			mu.Lock()
			defer mu.Unlock()
			return secret.IsFile(path) || guarded(path)
		}
	}
	return options
}

// render lists every file, and cuts the patch at a line's end.
func (t *Toolset) render(ctx context.Context, entries []history.Entry, options history.PatchOptions, limit int) (*Diffed, error) {
	result := &Diffed{Root: options.Root}
	var body strings.Builder
	err := t.History.Patch(ctx, entries, options, func(file *history.FilePatch) bool {
		text := file.Text
		if room := limit - body.Len(); result.Truncated {
			text = nil
		} else if len(text) > room {
			text = text[:bytes.LastIndexByte(text[:room], '\n')+1]
			result.Truncated = true
		}
		body.Write(text)
		file.Text = nil
		result.Files = append(result.Files, file)
		return true
	})
	result.Body = body.String()
	return result, err
}

func (t *Toolset) write(ctx context.Context, to io.Writer, entries []history.Entry, options history.PatchOptions) error {
	out := bufio.NewWriterSize(to, 64<<10)
	err := t.History.Patch(ctx, entries, options, func(file *history.FilePatch) bool {
		_, err := out.Write(file.Text)
		return err == nil // Flush returns it
	})
	return cmp.Or(err, out.Flush())
}
