package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/deskrig/deskrig/internal/base/charset"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/tools/files"
)

func filesCommands(a *app) []*cobra.Command {
	var list, all, asJSON bool
	var count int
	cmd := &cobra.Command{
		Use:   "undo [ID]",
		Short: "Take back a change to files",
		Long:  "Take back a write, edit, move or delete. Without an ID, it is the latest in this project, by any agent.\nLater work is never overwritten.",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			switch {
			case list && len(args) > 0, all && !list:
				return fault.New(fault.InvalidArgument, "Use `deskrig undo [ID]` to undo one change, or `deskrig undo --list [--all]` to see them.")
			case list:
				return listChanges(ctx, a, files.UndoListInput{All: all, Count: count}, asJSON)
			}
			return undoChange(ctx, a, args, asJSON)
		},
	}
	cmd.Flags().BoolVar(&list, "list", false, "list the latest changes instead")
	cmd.Flags().BoolVar(&all, "all", false, "with --list: in every project")
	cmd.Flags().IntVarP(&count, "count", "n", 20, "with --list: how many")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return []*cobra.Command{cmd}
}

func listChanges(ctx context.Context, a *app, query files.UndoListInput, asJSON bool) error {
	listed, err := files.ListChanges.Call(ctx, a.tools(), query)
	if err != nil {
		return err
	}
	if asJSON {
		return printJSON(listed)
	}
	rows := [][]string{{"ID", "WHEN", "ACTION", "STATE", "PATH"}}
	for _, c := range listed.Changes {
		rows = append(rows, []string{c.ID, c.Time.Local().Format(time.DateTime), c.Action, c.State, c.Path})
	}
	return printTable(rows...)
}

func undoChange(ctx context.Context, a *app, ids []string, asJSON bool) error {
	if len(ids) == 0 {
		listed, err := files.ListChanges.Call(ctx, a.tools(), files.UndoListInput{Open: true, Count: 1})
		if err != nil {
			return err
		}
		if len(listed.Changes) == 0 {
			return fault.New(fault.NotFound, "There is nothing to undo in this project. `deskrig undo --list --all` shows changes elsewhere.")
		}
		ids = []string{listed.Changes[0].ID}
	}
	undone, err := files.Undo.Call(ctx, a.tools(), files.UndoInput{UndoID: ids[0]})
	if err != nil {
		return err
	}
	if asJSON {
		return printJSON(undone)
	}
	fmt.Printf("Undid the %s of %s\n", undone.Action, charset.Printable(undone.Path))
	return nil
}
