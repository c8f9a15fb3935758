package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/deskrig/deskrig/internal/base/charset"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/tool"
	"github.com/deskrig/deskrig/internal/tools/worktrees"
)

func worktreeCommand(a *app) *cobra.Command {
	return group("worktree", "Give each task a checkout of its own that is ready to run",
		worktreeAddCommand(a), worktreeListCommand(a), worktreeDiffCommand(a), worktreeMergeCommand(a), worktreeRemoveCommand(a))
}

func worktreeAddCommand(a *app) *cobra.Command {
	var from string
	cmd := &cobra.Command{
		Use:   "add NAME",
		Short: "Make a worktree with its branch, .env files and dependencies, and print its folder",
		Long: `Make a worktree on the branch NAME, beside the repository. It gets the ignored files that .worktreeinclude names
(.env files by default), its submodules, and its dependencies, by [worktree] setup in deskrig.toml or else by its lockfile.
If that fails, nothing is left. For a worktree that exists, the same folder is printed.`,
		Example: `  cd "$(deskrig worktree add fix-login)" && deskrig up`,
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			path, err := addWorktree(cmd.Context(), a, args[0], from)
			if err == nil {
				fmt.Println(path)
			}
			return err
		},
	}
	cmd.Flags().StringVar(&from, "from", "", "the branch, tag or commit to start from (default HEAD)")
	return cmd
}

// addWorktree shows its progress on stderr, and returns the folder.
func addWorktree(ctx context.Context, a *app, name, from string) (string, error) {
	a.claim.MaxWait = personalWait
	started := time.Now()
	progress := func(line string) {
		fmt.Fprintf(os.Stderr, "%5.1fs  %s\n", time.Since(started).Seconds(), printable(line))
	}
	added, err := worktrees.Add.Call(tool.WithProgress(ctx, progress), a.tools(), worktrees.AddInput{Name: name, From: from})
	switch {
	case ctx.Err() != nil:
		return "", fault.New(fault.Cancelled, "Interrupted. What was made of the worktree is being removed.")
	case err != nil && added.Body != "":
		fmt.Fprintf(os.Stderr, "\nLast output:\n%s\n\n", printable(added.Body))
	case err == nil && added.Existing:
		progress(added.Name + " was there already")
	}
	return added.Path, printableError(err)
}

func worktreeListCommand(a *app) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List every worktree that git knows, with its branch, changes, agents and services",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			listing, err := worktrees.List.Call(cmd.Context(), a.tools(), tool.None{})
			switch {
			case err != nil:
				return err
			case asJSON:
				return printJSON(listing)
			}
			rows := [][]string{{"NAME", "BRANCH", "CHANGES", "AGENTS", "SERVICES", "FOLDER"}}
			for _, w := range listing.Worktrees {
				var services []string
				for _, s := range w.Services {
					services = append(services, s.Name+" "+cmp.Or(s.Link, s.URL, string(s.Status)))
				}
				rows = append(rows, []string{w.Name, cmp.Or(w.Branch, "(detached)"), changesOf(w), listOrDash(w.Agents),
					listOrDash(services), w.Path})
			}
			return printTable(rows...)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func changesOf(w worktrees.Entry) string {
	var parts []string
	if w.Commits > 0 {
		parts = append(parts, english.Plural(w.Commits, "commit", ""))
	}
	if w.Changed > 0 {
		parts = append(parts, english.Plural(w.Changed, "file", ""))
	}
	if w.Missing {
		parts = append(parts, "folder gone")
	}
	if w.Problem != "" {
		parts = append(parts, "unreadable")
	}
	return listOrDash(parts)
}

func listOrDash(items []string) string { return cmp.Or(strings.Join(items, ", "), "-") }

// worktreeName makes a path such as "." absolute. No name of a worktree starts with a dot.
func worktreeName(given string) string {
	if path, err := filepath.Abs(given); err == nil && strings.HasPrefix(given, ".") {
		return path
	}
	return given
}

func worktreeDiffCommand(a *app) *cobra.Command {
	var stat bool
	cmd := &cobra.Command{
		Use:               "diff NAME",
		Short:             "Print a worktree's work, committed or not, as a patch",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.completeWorktree,
		RunE: func(cmd *cobra.Command, args []string) error {
			const most = 32 << 20
			in := worktrees.DiffInput{Name: worktreeName(args[0]), Stat: stat, Limit: most, Binary: !printsToTerminal()}
			diff, err := worktrees.Diff.Call(cmd.Context(), a.tools(), in)
			switch {
			case err != nil:
				return printableError(err)
			case stat:
				return printWorktreeStat(diff)
			}
			return printWorktreePatch(diff)
		},
	}
	cmd.Flags().BoolVar(&stat, "stat", false, "only the files, with their counts of lines")
	return cmd
}

func printWorktreeStat(diff *worktrees.Difference) error {
	var rows [][]string
	for _, file := range diff.Files {
		name := file.Path
		if file.From != "" {
			name = file.From + " => " + name
		}
		lines := fmt.Sprintf("+%d -%d", file.Added, file.Removed)
		if file.Binary {
			lines = "binary"
		}
		rows = append(rows, []string{name, lines})
	}
	return printTable(rows...)
}

func printWorktreePatch(diff *worktrees.Difference) error {
	err := printPatch(func(to io.Writer) error { return writeString(to, diff.Body) })
	for _, file := range diff.Files {
		if file.Hidden {
			fmt.Fprintf(os.Stderr, "not shown: %s: it may hold secrets\n", charset.Printable(file.Path))
		}
	}
	if diff.Truncated {
		return fault.New(fault.TooLarge, "The patch is over 32 MiB, and was cut. Use --stat, or git diff in the worktree.")
	}
	return err
}

func worktreeMergeCommand(a *app) *cobra.Command {
	var message string
	cmd := &cobra.Command{
		Use:   "merge NAME",
		Short: "Bring a worktree's work, committed or not, into the branch that it came from",
		Long: `Bring a worktree's work into the branch that it came from. What is uncommitted there is committed first.
Your own uncommitted changes stay as they are. On a conflict nothing changes, the files are named, and the exit code is 1.`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.completeWorktree,
		RunE: func(cmd *cobra.Command, args []string) error {
			a.claim.MaxWait = personalWait
			merged, err := worktrees.Merge.Call(cmd.Context(), a.tools(),
				worktrees.MergeInput{Name: worktreeName(args[0]), Message: message})
			switch {
			case err != nil:
				return printableError(err)
			case merged.Commit == "":
				fmt.Printf("%s has all of that work already.\n", printable(merged.Into))
			default:
				fmt.Printf("Merged into %s as %.10s: %s changed.\n", printable(merged.Into), merged.Commit, english.Plural(merged.Files, "file", ""))
			}
			return nil
		},
	}
	cmd.Flags().StringVarP(&message, "message", "m", "", "the message for the commit of what is uncommitted")
	return cmd
}

func worktreeRemoveCommand(a *app) *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use:               "remove NAME",
		Aliases:           []string{"rm"},
		Short:             "Stop what runs in a worktree, and remove it",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.completeWorktree,
		RunE: func(cmd *cobra.Command, args []string) error {
			a.claim.MaxWait = personalWait
			removed, err := worktrees.Remove.Call(cmd.Context(), a.tools(),
				worktrees.RemoveInput{Name: worktreeName(args[0]), Force: force})
			if err != nil {
				return printableError(err)
			}
			if len(removed.Stopped) > 0 {
				fmt.Printf("Stopped %s.\n", printable(strings.Join(removed.Stopped, ", ")))
			}
			fmt.Printf("Removed %s.\n", printable(removed.Path))
			if removed.Branch != "" {
				fmt.Printf("Its branch %s is still there.\n", printable(removed.Branch))
			}
			if removed.UndoID != "" {
				fmt.Printf("To get its files back: deskrig undo %s\n", removed.UndoID)
			}
			if removed.Kept != "" {
				fmt.Printf("To go on with its work: deskrig worktree add NAME --from %s\n", removed.Kept)
			}
			return nil
		},
	}
	cmd.Flags().BoolVarP(&force, "force", "f", false, "also with work that is not merged, of which a copy is kept")
	return cmd
}

func (a *app) completeWorktree(cmd *cobra.Command, args []string, _ string) (names []string, _ cobra.ShellCompDirective) {
	if len(args) == 0 {
		listing, _ := worktrees.List.Call(cmd.Context(), a.tools(), tool.None{})
		for _, w := range listing.Worktrees {
			if !w.Main {
				names = append(names, w.Name)
			}
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
