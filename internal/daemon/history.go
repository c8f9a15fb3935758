package daemon

import (
	"context"
	"os"
	"time"

	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/files"
	"github.com/deskrig/deskrig/internal/history"
	"github.com/deskrig/deskrig/internal/tool"
	filetools "github.com/deskrig/deskrig/internal/tools/files"
	historytools "github.com/deskrig/deskrig/internal/tools/history"
)

// openHistory first finishes an undo that a crash cut short, so that nothing sees half of it.
func openHistory(b basics, standalone bool) (*history.History, *files.Editor) {
	changes := history.New(history.Options{
		Home:     b.home,
		Settings: func() config.History { return b.config.Last().History },
		Unsure:   b.config.Broken,
		Env:      spawn.Scrubbed(os.Environ()),
		Log:      b.log,
		Progress: tool.Progress,
		Guest:    standalone,
	})
	b.onStop(changes.Close)
	editor := files.NewEditor(changes)
	b.onStop(editor.Close)

	ctx, cancel := context.WithTimeout(b.ctx, time.Minute)
	defer cancel()
	if err := editor.FinishUndo(ctx); err != nil {
		b.log.Warn("an undo that was cut short cannot be finished", "error", err)
	}
	return changes, editor
}

func addFileTools(b basics, c core) {
	guarded := func(caller *tool.Caller, folder string) func(string) bool {
		return c.policy.Guarded(b.config.Last(), caller, folder)
	}
	tools := &filetools.Toolset{
		Editor: c.editor, History: c.history, Guarded: guarded,
		SensitiveDestinations: func(caller *tool.Caller, from, to string) []string {
			return c.policy.SensitiveDestinations(b.config.Last(), caller, from, to)
		},
	}
	undo := &historytools.Toolset{
		Editor: c.editor, History: c.history,
		Guarded: func(caller *tool.Caller) func(string) bool { return guarded(caller, "") },
	}
	c.pipeline.Add(tool.Workbench("files"), append(tools.Tools(), undo.Tools()...)...)
	c.pipeline.Add(tool.Internal(), undo.Internal()...)
}
