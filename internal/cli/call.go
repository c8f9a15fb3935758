package cli

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/tool"
)

func callCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "call TOOL [--ARGUMENT value... | --json '{...}']",
		Short: "Call any tool from a shell",
		Long: `Call any tool from a shell. The result goes to standard output; the exit code is 1 if the tool failed.

Each argument of the tool is a flag: see deskrig call TOOL --help. Repeat a flag for a list, and give
NAME=value for a map. --json takes the arguments as one object, from standard input if it is "-".
--max-wait is the longest that the call blocks (50s). Images are saved, and named in "images".`,
		Example:            "  deskrig call execute_command --command 'go test ./...' --wait 300000 --max-wait 5m\n  deskrig call file_edit --json '{\"path\":\"a.txt\",\"edits\":[{\"old\":\"x\",\"new\":\"y\"}]}'",
		DisableFlagParsing: true,
		ValidArgsFunction:  a.completeCall,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 || args[0] == "--help" || args[0] == "-h" {
				return cmd.Help()
			}
			if strings.HasPrefix(args[0], "-") {
				return fault.New(fault.InvalidArgument, "The tool's name comes first, as in: deskrig call TOOL %.40s …", args[0])
			}
			if len(args) == 2 && (args[1] == "--help" || args[1] == "-h") {
				return a.describe(cmd.Context(), args[0])
			}
			reply := a.callWithFlags(cmd.Context(), args[0], args[1:])
			if err := saveImages(&reply); err != nil {
				return err
			}
			fmt.Println(strings.TrimSuffix(reply.Text(), "\n"))
			if reply.Error != nil {
				return exitCode(1)
			}
			return nil
		},
	}
}

func (a *app) callWithFlags(ctx context.Context, name string, words []string) tool.Reply {
	flags, err := splitFlags(words)
	if err != nil {
		return tool.Failure(err)
	}
	var base []byte
	var arguments []flag
	for _, f := range flags {
		switch f.name {
		case "max_wait":
			if a.claim.MaxWait, err = time.ParseDuration(f.value); err != nil {
				err = fault.New(fault.InvalidArgument, "--max-wait takes a time such as 50s or 5m.")
			}
		case "json":
			base, err = readJSON(f.value)
		default:
			arguments = append(arguments, f)
		}
		if err != nil {
			return tool.Failure(err)
		}
	}
	if len(arguments) > 0 {
		info, err := a.findTool(ctx, name)
		if err == nil {
			base, err = flagsToJSON(info.Schema, base, arguments)
		}
		if err != nil {
			return tool.Failure(err)
		}
	}
	return a.tools().Call(ctx, tool.Request{Tool: name, Args: base})
}

func (a *app) findTool(ctx context.Context, name string) (tool.Info, error) {
	tools, err := a.tools().List(ctx)
	if err != nil {
		return tool.Info{}, err
	}
	var names []string
	for _, info := range tools {
		if info.Name == name {
			return info, nil
		}
		names = append(names, info.Name)
	}
	return tool.Info{}, fault.New(fault.NotFound, "There is no tool %.80q. %s", name, fault.Suggest(name, names))
}

func (a *app) describe(ctx context.Context, name string) error {
	info, err := a.findTool(ctx, name)
	if err != nil {
		return err
	}
	fmt.Printf("%s\n\n", info.Description)
	var rows [][]string
	for _, argument := range slices.Sorted(maps.Keys(info.Schema.Properties)) {
		property := info.Schema.Properties[argument]
		kind := property.TypeName()
		if slices.Contains(info.Schema.Required, argument) {
			kind += ", required"
		}
		rows = append(rows, []string{"  --" + argument, kind, property.Description})
	}
	return printTable(rows...)
}

func (a *app) completeCall(cmd *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	tools, _ := a.tools().List(cmd.Context())
	var words []string
	for _, info := range tools {
		if len(args) == 0 {
			words = append(words, info.Name+"\t"+firstSentence(info.Description))
		} else if info.Name == args[0] {
			for argument, property := range info.Schema.Properties {
				words = append(words, "--"+argument+"\t"+property.Description)
			}
		}
	}
	return words, cobra.ShellCompDirectiveNoFileComp
}

func toolsCommand(a *app) *cobra.Command {
	var asJSON bool
	var selected []string
	cmd := &cobra.Command{
		Use:   "tools",
		Short: "List the tools",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			a.claim.Tools = selected
			tools, err := a.tools().List(cmd.Context())
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(map[string]any{"tools": tools})
			}
			rows := [][]string{{"TOOL", "TOOLSET", "DOES"}}
			for _, info := range tools {
				rows = append(rows, []string{info.Name, info.Toolset, firstSentence(info.Description)})
			}
			return printTable(rows...)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON, with each tool's schema")
	cmd.Flags().StringSliceVar(&selected, "tools", []string{"all"}, `only these toolsets or tools; also "default"`)
	return cmd
}

func firstSentence(text string) string {
	sentence, _, _ := strings.Cut(text, ". ")
	return strings.TrimSuffix(sentence, ".")
}
