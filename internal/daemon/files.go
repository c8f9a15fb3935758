package daemon

import (
	"github.com/deskrig/deskrig/internal/files"
	"github.com/deskrig/deskrig/internal/history"
	"github.com/deskrig/deskrig/internal/tool"
	filetools "github.com/deskrig/deskrig/internal/tools/files"
)

type filesParts struct {
	history *history.Store
}

func (d *Daemon) wireFiles() error {
	d.files.history = history.New(d.home.Path("undo"), history.DefaultLimits())
	editor := files.NewEditor(d.files.history)
	d.onStop(editor.Close)
	tools := &filetools.Toolset{Editor: editor, History: d.files.history, Guarded: d.guarded, Landings: d.landings}
	d.pipeline.Add("files", tools.Tools()...)
	d.pipeline.Add(tool.Internal, tools.Internal()...)
	return nil
}
