// Package cli is the deskrig command. It is an ordinary client of the daemon:
// a command calls tools and prints for a person. Each area has its own files.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/deskrig/deskrig/internal/base/descriptors"
	"github.com/deskrig/deskrig/internal/base/version"
)

// exitCode is an error that has been reported already, or needs no words.
type exitCode int

func (e exitCode) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

// Main runs a command line and returns its exit code. A command's context
// ends at the first Ctrl-C or SIGTERM; a second one ends the program.
func Main(args []string) int {
	descriptors.KeepFromChildren()
	ctx, restore := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, restore)
	a := &app{}
	defer a.close()
	root := newRoot(a)
	root.SetArgs(mcpAlias(args))
	err := root.ExecuteContext(ctx)
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "deskrig:", a.blameAge(ctx, err))
		return 1
	}
	return 0
}

func newRoot(a *app) *cobra.Command {
	root := &cobra.Command{
		Use:           "deskrig",
		Short:         "Hand your terminals, files, services and desktop to AI agents, over MCP",
		Example:       "  deskrig connect          hook up the agents that are installed\n  deskrig run -- uname -a  run a command in a new session\n  deskrig open             watch every terminal in one page",
		Version:       version.String(),
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(*cobra.Command, []string) error {
			return a.setUp()
		},
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w. See %s --help", err, cmd.CommandPath())
	})
	for _, group := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Agents", slices.Concat(connectCommands(a), []*cobra.Command{mcpCommand(a), callCommand(a), toolsCommand(a), tokenCommand(a)})},
		{"Workbench", slices.Concat(terminalCommands(a), processCommands(a), workbenchCommands(a), hostCommands(a))},
		{"Companion", slices.Concat(overlayCommands(a), relayCommands(a), voiceCommands(a))},
		{"Oversight", slices.Concat(guardCommands(a), historyCommands(a), []*cobra.Command{daemonCommand(a)})},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title + ":"})
		for _, cmd := range group.commands {
			cmd.GroupID = group.title
			root.AddCommand(cmd)
		}
	}
	return root
}

// mcpAlias turns "--mcp --stdio", in either order, into the mcp command.
func mcpAlias(args []string) []string {
	if len(args) == 0 || (args[0] != "--mcp" && args[0] != "--stdio") {
		return args
	}
	return append([]string{"mcp"}, slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return arg == "--mcp" || arg == "--stdio" })...)
}

// group returns a command that only holds others, and fails on a wrong one.
func group(use, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	cmd.AddCommand(commands...)
	return cmd
}
