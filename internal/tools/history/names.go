package history

import (
	"github.com/deskrig/deskrig/internal/history"
	"github.com/deskrig/deskrig/internal/tool"
)

// The tools that Go code calls.
const (
	Undo         tool.Name[UndoInput, Undone]          = "undo"
	UndoSelected tool.Name[UndoSelectedInput, Undone]  = "history_undo"
	Diff         tool.Name[DiffInput, Diffed]          = "history_diff"
	ListChanges  tool.Name[ListInput, Changes]         = "undo_list"
	Purge        tool.Name[PurgeInput, history.Purged] = "history_purge"
)
