package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/deskrig/deskrig/internal/history"
	"github.com/deskrig/deskrig/internal/tool"
	historytools "github.com/deskrig/deskrig/internal/tools/history"
)

func diffCommand(a *app) *cobra.Command {
	var s selection
	var stat bool
	cmd := &cobra.Command{
		Use:     "diff [ID] [PATH...]",
		Short:   "Show changes to files as a patch",
		Long:    "Show changes to files as a patch that git apply takes.\n\n" + selectionHelp,
		Example: "  deskrig diff --since 20m --stat\n  deskrig diff --by claude src",
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := s.read(cmd, args); err != nil {
				return err
			}
			in := historytools.DiffInput{Selector: s.Selector, Stat: stat, Stream: !stat && !s.asJSON, Binary: !printsToTerminal()}
			call := historytools.Diff.Call
			if in.Stream {
				call = historytools.Diff.Open
			}
			diffed, err := call(cmd.Context(), onHost{a.tools(), s.host}, in)
			if err != nil {
				return err
			}
			if s.asJSON {
				return printJSON(struct {
					*historytools.Diffed
					Patch string `json:"patch,omitempty"`
				}{diffed, diffed.Body})
			}
			if diffed.Stream == nil && len(diffed.Files)+len(diffed.Left) == 0 {
				fmt.Fprintln(os.Stderr, "There is nothing to show. `deskrig undo --list` lists this project's changes.")
				return nil
			}
			defer printLeft(os.Stderr, "not shown:", diffed.Root, diffed.Left)
			if diffed.Stream == nil {
				return printStat(diffed)
			}
			return printPatch(func(to io.Writer) error { return receive(cmd.Context(), diffed.Stream, to) })
		},
	}
	s.addFlags(cmd)
	cmd.Flags().BoolVar(&stat, "stat", false, "only count the lines")
	return cmd
}

func printsToTerminal() bool { return term.IsTerminal(int(os.Stdout.Fd())) }

// receive runs a stream that only sends. It lasts until its input ends, so it gets one that never does.
func receive(ctx context.Context, stream tool.Stream, to io.Writer) error {
	silence, end := io.Pipe()
	defer end.Close()
	return stream(ctx, struct {
		io.Reader
		io.Writer
	}{silence, to})
}

func printStat(diffed *historytools.Diffed) error {
	if len(diffed.Files) == 0 {
		return nil
	}
	var rows [][]string
	var added, removed int
	for _, file := range diffed.Files {
		name := history.RelativeName(diffed.Root, file.Path)
		if file.From != "" {
			name = history.RelativeName(diffed.Root, file.From) + " => " + name
		}
		lines := cmp.Or(file.Missing, fmt.Sprintf("+%d -%d", file.Added, file.Removed))
		if file.Binary {
			lines = "binary"
		}
		rows = append(rows, []string{file.Status, name, lines})
		added += file.Added
		removed += file.Removed
	}
	if err := printTable(rows...); err != nil {
		return err
	}
	fmt.Printf("%s changed, +%d -%d\n", english.Plural(len(rows), "file", ""), added, removed)
	return nil
}

// printPatch passes a patch on exactly or, to a terminal, coloured and without control characters.
func printPatch(write func(io.Writer) error) error {
	if !printsToTerminal() {
		return write(os.Stdout)
	}
	from, to := io.Pipe()
	defer from.Close()
	go func() { to.CloseWithError(write(to)) }()
	out := bufio.NewWriter(os.Stdout)
	defer out.Flush()
	lines := bufio.NewReader(from)
	painter := patchPainter{plain: os.Getenv("NO_COLOR") != ""}
	for {
		line, err := lines.ReadString('\n')
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		fmt.Fprintln(out, painter.paint(printable(strings.TrimRight(line, "\r\n"))))
	}
}

// patchPainter colours as git does.
type patchPainter struct{ plain, inHunk bool }

func (p *patchPainter) paint(line string) string {
	const bold, red, green, cyan = "1", "31", "32", "36"
	colour := ""
	switch {
	case strings.HasPrefix(line, "@@"):
		p.inHunk = true
		colour = cyan
	case strings.HasPrefix(line, "diff ") || !p.inHunk:
		p.inHunk = false
		colour = bold
	case strings.HasPrefix(line, "-"):
		colour = red
	case strings.HasPrefix(line, "+"):
		colour = green
	}
	if colour == "" || p.plain {
		return line
	}
	return "\x1b[" + colour + "m" + line + "\x1b[m"
}
