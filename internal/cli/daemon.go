package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/base/version"
	"github.com/deskrig/deskrig/internal/daemon"
	"github.com/deskrig/deskrig/internal/link/client"
	"github.com/deskrig/deskrig/internal/terminal"
	"github.com/deskrig/deskrig/internal/terminal/keeper"
	"github.com/deskrig/deskrig/internal/tool"
	"github.com/deskrig/deskrig/internal/tools/admin"
)

func daemonCommand(a *app) *cobra.Command {
	return group("daemon", "Start, inspect, restart or stop the process that owns the sessions",
		daemonStartCommand(a), daemonStatusCommand(a), daemonRestartCommand(a), daemonStopCommand(a), daemonRunCommand(a),
		daemonInstallCommand(a), daemonUninstallCommand(a))
}

func daemonStartCommand(a *app) *cobra.Command {
	var withPorts bool
	cmd := &cobra.Command{
		Use:   "start",
		Short: "Start the daemon; any call does so too",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			name := admin.Status
			if withPorts {
				name = admin.Listen
			}
			health, err := name.Call(cmd.Context(), a.tools(), tool.None{})
			if err != nil {
				return err
			}
			printHealth(health)
			return nil
		},
	}
	cmd.Flags().BoolVar(&withPorts, "http", false, "also turn on the loopback ports, until the daemon is stopped")
	return cmd
}

func daemonStatusCommand(a *app) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Tell whether the daemon runs; the exit code is 3 if it does not",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			a.neverStartDaemon()
			if err := a.service.Connect(cmd.Context()); errors.Is(err, client.ErrNotRunning) {
				if asJSON {
					fmt.Println(`{"running":false}`)
				} else {
					fmt.Println("The daemon is not running. Any call starts it.")
				}
				return exitCode(3)
			} else if err != nil {
				return err
			}
			health, err := admin.Status.Call(cmd.Context(), a.tools(), tool.None{})
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(struct {
					Running bool `json:"running"`
					Older   bool `json:"older,omitempty"`
					*admin.Health
				}{true, health.Installed.Before(version.Installed()), health})
			}
			printHealth(health)
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func printHealth(health *admin.Health) {
	uptime := (time.Duration(health.UptimeMS) * time.Millisecond).Round(time.Second)
	fmt.Printf("Deskrig %s is running: pid %d, up %s, agents connected: %d.\n", health.Version, health.PID, uptime, health.Clients)
	if health.HTTP != "" {
		fmt.Printf("MCP: http://%s/mcp\n", health.HTTP)
	}
	if health.Bridge != "" {
		fmt.Printf("Bridge: %s\n", health.Bridge)
	}
	if detail, fix := describeAge(health); detail != "" {
		fmt.Println(detail, fix)
	}
	if health.ConfigError != "" {
		fmt.Printf("No tool runs until the config is corrected. %s\n", health.ConfigError)
	}
}

func daemonStopCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "stop",
		Short: "End the daemon, with all its sessions and services",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			a.neverStartDaemon()
			err := a.service.Connect(cmd.Context())
			if errors.Is(err, client.ErrNotRunning) && keeper.Present(cmd.Context(), string(a.home)) {
				// The daemon has just died, and what it ran has not.
				a.service = client.New(client.Local(a.home))
				err = a.service.Connect(cmd.Context())
			}
			if errors.Is(err, client.ErrNotRunning) {
				fmt.Println("The daemon is not running.")
				return nil
			} else if err != nil {
				return err
			}
			health, err := admin.Status.Call(cmd.Context(), a.tools(), tool.None{})
			if err != nil {
				return err
			}
			stopped, err := admin.Stop.Call(cmd.Context(), a.tools(), tool.None{})
			if err != nil {
				return err
			}
			if err := daemon.AwaitExit(cmd.Context(), health.PID); err != nil {
				return err
			}
			return printEnded(stopped.Ended)
		},
	}
}

func printEnded(ended []terminal.Info) error {
	if len(ended) == 0 {
		fmt.Println("The daemon has stopped.")
		return nil
	}
	fmt.Println("The daemon has stopped. It ended:")
	rows := [][]string{{"ID", "NAME", "KIND", "AGENT", "FOLDER", "COMMAND"}}
	for _, s := range ended {
		rows = append(rows, []string{
			s.ID, cmp.Or(s.Name, "-"), string(s.Kind), cmp.Or(s.Agent.Name, "-"), s.Dir, fmt.Sprintf("%.60s", s.Command),
		})
	}
	return printTable(rows...)
}

// runManaged comes back as the installed program after a restart, with the same pid.
func runManaged(ctx context.Context, home config.Home) error {
	program, _ := os.Executable() // if it is unknown, become says so
	err := daemon.Run(ctx, home, false, func() {})
	if errors.Is(err, daemon.ErrRestart) {
		return become(append([]string{program}, os.Args[1:]...), os.Environ(), "")
	}
	return err
}

func daemonRunCommand(a *app) *cobra.Command {
	var detached bool
	var home config.Home
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Be the daemon, in the foreground, for a service manager",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			a.home = cmp.Or(home, a.home)
			outliveTerminal()
			if !detached {
				a.neverStartDaemon()
				if a.service.Connect(cmd.Context()) == nil {
					// Not a failure, which a service manager would keep retrying.
					fmt.Println("A daemon is running already.")
					return nil
				}
				return runManaged(cmd.Context(), a.home)
			}
			// The starter reads until standard output closes: see client.Reach.
			err := daemon.Run(cmd.Context(), a.home, true, closeStdout)
			if err != nil {
				fmt.Fprint(os.Stdout, err)
			}
			return err
		},
	}
	cmd.Flags().StringVar((*string)(&home), "home", "", "Deskrig's home folder, where DESKRIG_HOME cannot be set")
	cmd.Flags().BoolVar(&detached, "detached", false, "report to the caller that started this daemon")
	_ = cmd.Flags().MarkHidden("detached")
	return cmd
}
