package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/deskrig/deskrig/internal/base/charset"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/realpath"
	"github.com/deskrig/deskrig/internal/history"
	"github.com/deskrig/deskrig/internal/tool"
	historytools "github.com/deskrig/deskrig/internal/tools/history"
)

const selectionHelp = `An ID is a change's or a turn's, from deskrig undo --list. --since alone selects every change,
whoever made it, and --by all of one agent's. Paths narrow any of these; alone, they select the
latest change there. With nothing, it is the latest change by an agent or through Deskrig that is
not yet undone.`

func historyCommands(a *app) []*cobra.Command {
	return []*cobra.Command{diffCommand(a), undoCommand(a), group("history", "Look after the record of changes to files", purgeCommand(a))}
}

// selection is the flags and arguments that select changes.
type selection struct {
	historytools.Selector
	host   string
	asJSON bool
}

func (s *selection) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&s.Since, "since", "", "changes newer than an age (20m) or a time")
	flags.StringVar(&s.By, "by", "", "changes by this agent or client, or outside")
	flags.StringVar(&s.host, "host", "", "on another machine")
	flags.BoolVar(&s.asJSON, "json", false, "print JSON")
}

var changeID = regexp.MustCompile(`^([^:/]+:)?(undo|turn)_\w+$`)

// read takes the first argument for an id if it looks like one, and is no file.
func (s *selection) read(cmd *cobra.Command, args []string) error {
	s.Paths = args
	if len(args) > 0 && cmd.ArgsLenAtDash() != 0 && changeID.MatchString(args[0]) {
		if _, err := os.Lstat(args[0]); err != nil {
			s.UndoID = args[0]
			s.Paths = args[1:]
		}
	}
	if len(s.Paths) == 0 {
		s.Paths = nil
	}
	// An unset variable in a script must not widen what is undone.
	isEmpty := func(flag, value string) bool { return cmd.Flags().Changed(flag) && value == "" }
	if slices.Contains(args, "") || isEmpty("since", s.Since) || isEmpty("by", s.By) {
		return fault.New(fault.InvalidArgument, "An argument is empty. Give an ID, a path, an age or a name, or leave it out.")
	}
	if s.UndoID != "" && (s.Since != "" || s.By != "") {
		return fault.New(fault.InvalidArgument, "An ID selects by itself. Leave out --since and --by, or the ID.")
	}
	return nil
}

// onHost sends every call to one host.
type onHost struct {
	tool.Conn
	host string
}

func (c onHost) Call(ctx context.Context, request tool.Request) tool.Reply {
	if args, err := tool.ParseArgs(request.Args); err == nil && c.host != "" {
		args["host"] = c.host
		request.Args = args.JSON()
	}
	return c.Conn.Call(ctx, request)
}

func undoCommand(a *app) *cobra.Command {
	var s selection
	var list, all, dryRun, force bool
	var count int
	cmd := &cobra.Command{
		Use:   "undo [ID] [PATH...]",
		Short: "Take back changes to files",
		Long: "Take back changes to files, all or nothing. Later work on other lines stays, and an undo can be undone.\n\n" +
			selectionHelp,
		Example: "  deskrig undo\n  deskrig undo notes.txt\n  deskrig undo --since 20m --by claude --dry-run",
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := s.read(cmd, args); err != nil {
				return err
			}
			conn := onHost{a.tools(), s.host}
			switch {
			case list && (dryRun || force || strings.Contains(s.UndoID, "undo_")), all && !list:
				return fault.New(fault.InvalidArgument, "Use `deskrig undo [ID]` to undo one change, or `deskrig undo --list [--all]` to see them.")
			case list:
				return listChanges(cmd.Context(), conn, historytools.ListInput{Selector: s.Selector, All: all, Count: count}, s.asJSON)
			}
			undone, err := undo(cmd.Context(), conn, historytools.UndoSelectedInput{Selector: s.Selector, DryRun: dryRun, Force: force})
			if err != nil {
				return err
			}
			return printUndone(undone, s.asJSON)
		},
	}
	s.addFlags(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&dryRun, "dry-run", false, "only show what it would do")
	flags.BoolVar(&force, "force", false, "also where later work overlaps")
	flags.BoolVar(&list, "list", false, "list the latest changes instead")
	flags.BoolVar(&all, "all", false, "with --list: in every project")
	flags.IntVarP(&count, "count", "n", 20, "with --list: how many")
	return cmd
}

func listChanges(ctx context.Context, conn tool.Conn, in historytools.ListInput, asJSON bool) error {
	listed, err := historytools.ListChanges.Call(ctx, conn, in)
	if err != nil {
		return err
	}
	if asJSON {
		return printJSON(listed)
	}
	here := workingFolder()
	rows := [][]string{{"ID", "WHEN", "ACTION", "STATE", "BY", "WHAT", "PATH"}}
	for _, c := range listed.Changes {
		by := c.By
		if c.Likely {
			by += "?"
		}
		rows = append(rows, []string{c.ID, c.Time.Local().Format(time.DateTime), c.Action, c.State, by, shortened(c.What), namePaths(c, here)})
	}
	return printTable(rows...)
}

// workingFolder is a real path, as history's are.
func workingFolder() string {
	dir, _ := os.Getwd()
	real, _ := realpath.Resolve(dir)
	return real
}

func shortened(text string) string {
	const most = 40
	if letters := []rune(text); len(letters) > most {
		return string(letters[:most-1]) + "…"
	}
	return text
}

func namePaths(c history.Summary, here string) string {
	const named = 3
	if len(c.Paths) <= 1 {
		return nearby(here, c.Project, c.Path)
	}
	var names []string
	for _, path := range c.Paths[:min(named, len(c.Paths))] {
		names = append(names, nearby(here, c.Project, path))
	}
	if len(c.Paths) > named {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), len(c.Paths)-named)
	}
	return strings.Join(names, ", ")
}

// nearby shortens a path that is below the working folder, or in one project with it.
func nearby(here, project, path string) string {
	top := here
	if project != "" && realpath.Within(project, here) {
		top = project
	}
	if filepath.IsAbs(top) && path != top && realpath.Within(top, path) {
		return history.RelativeName(here, path)
	}
	return path
}

// undo uses the agents' own tool for a whole change, which every version of the daemon and of a host has.
func undo(ctx context.Context, conn tool.Conn, in historytools.UndoSelectedInput) (*historytools.Undone, error) {
	if in.Since != "" || in.By != "" || in.Paths != nil || in.DryRun || in.Force {
		return historytools.UndoSelected.Call(ctx, conn, in)
	}
	if in.UndoID == "" {
		listed, err := historytools.ListChanges.Call(ctx, conn, historytools.ListInput{Open: true, Count: 1})
		if err != nil {
			return nil, err
		}
		if len(listed.Changes) == 0 {
			return nil, fault.New(fault.NotFound,
				"There is nothing to undo in this project. `deskrig undo --list` also shows changes from outside, and --all those elsewhere.")
		}
		in.UndoID = listed.Changes[0].ID
	}
	return historytools.Undo.Call(ctx, conn, historytools.UndoInput{UndoID: in.UndoID})
}

func printUndone(undone *historytools.Undone, asJSON bool) error {
	if asJSON {
		return printJSON(struct {
			*historytools.Undone
			UndoID string `json:"undo_id,omitempty"`
			Body   string `json:"body,omitempty"`
		}{undone, undone.UndoID, undone.Body})
	}
	// A dry run's patch has the standard output to itself.
	notes := os.Stdout
	if undone.DryRun {
		notes = os.Stderr
		if err := printPatch(func(to io.Writer) error { return writeString(to, undone.Body) }); err != nil {
			return err
		}
	} else {
		fmt.Printf("%s\n%s", charset.Printable(headingOf(undone)), undone.Body)
	}
	if undone.Truncated {
		fmt.Fprintln(notes, "(and more)")
	}
	printLeft(notes, "left    ", undone.Root, undone.Left)
	if undone.MoreLeft > 0 {
		fmt.Fprintf(notes, "left     %d more\n", undone.MoreLeft)
	}
	if moved := undone.HeadMoved; moved != nil {
		fmt.Fprintf(notes, "HEAD has moved from %.12s to %.12s, and stays there.\n", moved.From, moved.To)
	}
	if undone.UndoID != "" && undone.Restored > 0 {
		fmt.Printf("To have it back: deskrig undo %s\n", undone.UndoID)
	}
	return nil
}

// headingOf gives, for one, `Undid undo_k3x7 by claude: rm -r src`.
func headingOf(undone *historytools.Undone) string {
	heading := "Undid " + undone.ID
	if undone.Changes > 1 {
		heading = fmt.Sprintf("Undid %d changes", undone.Changes)
	} else if undone.By != "" {
		heading += " by " + undone.By
	}
	if undone.Root != "" && undone.Root != workingFolder() {
		heading += ", in " + undone.Root
	}
	switch {
	case undone.Changes <= 1 && undone.What != "":
		heading += ": " + shortened(undone.What)
	case undone.Body == "": // an older daemon or host lists no paths
		heading += fmt.Sprintf(": the %s of %s", undone.Action, undone.Path)
	}
	return heading
}

func writeString(to io.Writer, text string) error {
	_, err := io.WriteString(to, text)
	return err
}

func printLeft(to io.Writer, verb, root string, left []history.Left) {
	for _, each := range left {
		fmt.Fprintf(to, "%s %s: %s\n", verb, charset.Printable(history.RelativeName(root, each.Path)), each.Reason)
	}
}

func purgeCommand(a *app) *cobra.Command {
	var host string
	cmd := &cobra.Command{
		Use:   "purge PATH...",
		Short: "Remove all that history has of a file, folder or project",
		Long: "Remove all that history has of a file, folder or project. The files themselves stay.\n" +
			"One that is still there is copied again, unless history.exclude in config.toml covers it.",
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, paths []string) error {
			if slices.Contains(paths, "") {
				return fault.New(fault.InvalidArgument, "A path is empty. For this whole folder, give a dot.")
			}
			for _, path := range paths {
				purged, err := historytools.Purge.Call(cmd.Context(), onHost{a.tools(), host}, historytools.PurgeInput{Path: path})
				if err != nil {
					return err
				}
				fmt.Printf("Purged %s from %s\n", charset.Printable(path), english.Plural(purged.Changes, "change", ""))
				if purged.CopiedAgain {
					fmt.Println("It is still there, so history copies it again. Delete it, or add it to exclude under [history], and purge again.")
				}
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&host, "host", "", "on another machine")
	return cmd
}
