package cli

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/link/client"
	"github.com/deskrig/deskrig/internal/link/remote"
	"github.com/deskrig/deskrig/internal/serve/socket"
	"github.com/deskrig/deskrig/internal/serve/turns"
	"github.com/deskrig/deskrig/internal/tools/hosts"
)

func hostCommands(a *app) []*cobra.Command {
	remove := &cobra.Command{
		Use:   "remove NAME",
		Short: "Take a host out of the config; its sessions go on",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			_, err := hosts.Remove.Call(cmd.Context(), a.tools(), hosts.RemoveInput{Name: args[0]})
			return err
		},
	}
	return []*cobra.Command{
		group("host", "Let agents work on other machines", hostAddCommand(a), hostListCommand(a), remove),
		dialStdioCommand(a),
	}
}

func hostAddCommand(a *app) *cobra.Command {
	var in hosts.AddInput
	var byExec bool
	var source string
	cmd := &cobra.Command{
		Use:   "add NAME [[--] SSH-ARGUMENT... | --exec -- COMMAND...]",
		Short: "Install Deskrig on a machine, and add it to the config",
		Long:  "Install Deskrig on a machine, check that it answers, and add it to the config.\nRun it again with only NAME to upgrade the host; its sessions go on.",
		Example: "  deskrig host add build me@build.example.com\n  deskrig host add lab -- -p 2222 -J gate lab.internal\n" +
			"  deskrig host add box --exec -- docker exec -i box",
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			in.Name, in.DryRun = args[0], true
			if _, err := hosts.Add.Call(cmd.Context(), a.tools(), in); err != nil {
				return err
			}
			cfg, _ := config.Open(a.home).Get()
			known, again := cfg.Hosts[in.Name]
			switch words := args[1:]; {
			case byExec && len(words) == 0:
				return fault.New(fault.InvalidArgument, "--exec needs a command, such as: --exec -- docker exec -i box")
			case byExec:
				in.Exec = words
			case len(words) > 0:
				in.SSH = words
			case again:
				in.SSH, in.Exec = known.SSH, known.Exec
			default:
				in.SSH = []string{in.Name}
			}
			if in.Program == "" {
				installed, err := remote.Install(cmd.Context(), in.Settings(), source)
				if err != nil {
					return err
				}
				fmt.Printf("Installed %s (%s, SHA-256 %s).\n", installed.Path, installed.Platform, installed.SHA256)
				in.Program = installed.Path
			}
			in.Dir, in.DryRun = cmp.Or(in.Dir, known.Dir), false
			added, err := hosts.Add.Call(cmd.Context(), a.tools(), in)
			if err != nil {
				return err
			}
			fmt.Printf("Host %s answers with Deskrig %s. Agents see it when they next start.\n", in.Name, added.Version)
			return nil
		},
	}
	cmd.Flags().BoolVar(&byExec, "exec", false, "reach it by the given command, not by ssh")
	cmd.Flags().StringVar(&in.Dir, "dir", "", "the agents' folder there (default: the home folder)")
	cmd.Flags().StringVar(&source, "binary", "", "a deskrig built for the host, or a folder of release archives (default: this program)")
	cmd.Flags().StringVar(&in.Program, "program", "", "install nothing, and use the deskrig at this path there")
	return cmd
}

func hostListCommand(a *app) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List the hosts; deskrig doctor checks them",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			cfg, err := config.Open(a.home).Get()
			if err != nil {
				return err
			}
			listed, rows := []hosts.AddInput{}, [][]string{{"NAME", "REACHED BY", "FOLDER"}}
			for _, name := range slices.Sorted(maps.Keys(cfg.Hosts)) {
				host := cfg.Hosts[name]
				listed = append(listed, hosts.AddInput{Name: name, SSH: host.SSH, Exec: host.Exec, Dir: host.Dir, Program: host.Program})
				rows = append(rows, []string{name, cmp.Or(strings.Join(host.Exec, " "), "ssh "+strings.Join(host.SSH, " ")), cmp.Or(host.Dir, "~")})
			}
			if asJSON {
				return printJSON(map[string]any{"hosts": listed})
			}
			return printTable(rows...)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

// dialStdioCommand is the far end of another machine's link to this one.
func dialStdioCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:    "dial-stdio",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			relayOnly()
			conn, greeting, err := client.Reach(cmd.Context(), a.home)
			if err != nil {
				return err
			}
			conn.Close()
			greeting.Packets = true
			server := socket.Server{
				Service:  &remote.Guests{Service: a.service, Env: a.claim.Env},
				Greeting: greeting,
				Retire:   func(bool) bool { return false },
				Turns:    turns.NewExpiringQueue(),
				Intake:   turns.NewExpiringQueue(),
			}
			server.Serve(cmd.Context(), struct {
				io.ReadCloser
				io.Writer
			}{pollable(os.Stdin), os.Stdout}, 0)
			return nil
		},
	}
}
