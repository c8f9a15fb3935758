package files

import "github.com/deskrig/deskrig/internal/tool"

// The tools that Go code calls.
const (
	Undo        tool.Name[UndoInput, Undone]      = "undo"
	ListChanges tool.Name[UndoListInput, Changes] = "undo_list"
)
