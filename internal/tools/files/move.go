package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/nofollow"
	"github.com/deskrig/deskrig/internal/base/realpath"
	"github.com/deskrig/deskrig/internal/files"
	"github.com/deskrig/deskrig/internal/tool"
)

type moveInput struct {
	From      string `json:"from" required:"true"`
	To        string `json:"to" required:"true" desc:"The new full name, or a folder ending in /"`
	Copy      bool   `json:"copy"`
	Overwrite bool   `json:"overwrite"`

	move files.Move
}

type moveResult struct {
	tool.Content
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
}

func (t *Toolset) fileMove() tool.Tool {
	return tool.Define(tool.Spec[moveInput, moveResult]{
		Name:        "file_move",
		Description: "Move, rename or copy a file or folder, making parent folders.",
		Destructive: true,
		Effects: func(ctx context.Context, c *tool.Caller, in *moveInput) (tool.Effects, error) {
			if err := in.resolve(c); err != nil {
				return tool.Effects{}, err
			}
			if err := cmp.Or(nofollow.Misspelled(in.move.From), nofollow.RefuseTwin(in.move.To, in.move.From)); err != nil {
				return tool.Effects{}, err
			}
			return t.moveEffects(ctx, c, &in.move)
		},
		Run: func(ctx context.Context, c *tool.Caller, in *moveInput) (*moveResult, error) {
			made, err := t.Editor.Move(ctx, in.move)
			return &moveResult{
				Content: kept(made, ""),
				From:    ifElsewhere(c, in.From, in.move.From),
				To:      ifElsewhere(c, in.To, in.move.To),
			}, err
		},
	})
}

// resolve follows mv and cp: a link is moved itself, and copied as its target.
func (in *moveInput) resolve(c *tool.Caller) (err error) {
	if in.From == "" || in.To == "" {
		return fault.New(fault.InvalidArgument, "from or to is empty. Give both paths.")
	}
	m := &in.move
	*m = files.Move{By: c.Cause("file_move"), Copy: in.Copy, Overwrite: in.Overwrite, Umask: c.Env.Umask()}
	source := realpath.Entry
	if in.Copy {
		source = realpath.Resolve
	}
	if m.From, err = source(c.Abs(in.From)); err != nil {
		return err
	}
	to := c.Abs(in.To)
	if namesFolder(in.To) {
		to += filepath.Base(c.Abs(in.From))
	}
	if m.To, err = realpath.Entry(to); m.To == m.From && realpath.Key(filepath.Base(to)) == realpath.Key(filepath.Base(m.To)) {
		// A change of case alone, which resolving on Windows has levelled.
		m.To = filepath.Join(filepath.Dir(m.To), filepath.Base(to))
	}
	return err
}

func (t *Toolset) moveEffects(ctx context.Context, c *tool.Caller, m *files.Move) (tool.Effects, error) {
	var replaced int64
	if m.Overwrite {
		var err error
		if replaced, err = files.SizeOf(ctx, m.To); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return tool.Effects{}, err
		}
		m.Discard = !t.Editor.CanKeep(replaced)
	}
	// Under a new name a credential could be read freely, so each one is a read.
	hidden, err := files.Find(ctx, m.From, t.guardedBelow(c, m.From))
	if err != nil {
		return tool.Effects{}, err
	}
	effects := tool.Effects{
		Reads:  append([]string{m.From}, hidden...),
		Writes: []tool.Write{{Path: m.To, Removes: replaced > 0, Undoable: !m.Discard}},
	}
	for _, path := range t.SensitiveDestinations(c, m.From, m.To) {
		effects.Writes = append(effects.Writes, tool.Write{Path: path, Undoable: !m.Discard})
	}
	verb := "Copy"
	if !m.Copy {
		verb = "Move"
		effects.Writes = append(effects.Writes, tool.Write{Path: m.From, Removes: true, Undoable: true})
	}
	effects.Detail = func() string {
		if replaced > 0 {
			return fmt.Sprintf("%s %s to %s, replacing %d bytes there.", verb, m.From, m.To, replaced)
		}
		return fmt.Sprintf("%s %s to %s.", verb, m.From, m.To)
	}
	return effects, nil
}
