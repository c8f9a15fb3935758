package cli

import (
	"errors"
	"fmt"
	"os"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/deskrig/deskrig/internal/agents/connect"
	"github.com/deskrig/deskrig/internal/base/autostart"
	"github.com/deskrig/deskrig/internal/base/permission"
	"github.com/deskrig/deskrig/internal/link/client"
)

func (a *app) autostartEntry() (autostart.Entry, error) {
	program, err := connect.Program(a.claim.Env)
	if err != nil {
		return autostart.Entry{}, err
	}
	return autostart.For(a.claim.Env, program, string(a.home))
}

func daemonInstallCommand(a *app) *cobra.Command {
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "install",
		Short: "Start the daemon at login, through systemd, launchd or a scheduled task",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			entry, err := a.autostartEntry()
			if err != nil {
				return err
			}
			if dryRun {
				fmt.Fprintf(os.Stderr, "Would write %s:\n", entry.Path)
				fmt.Print(entry.Text)
				return nil
			}
			// A second daemon would wait for the first, and take over as soon as that was stopped.
			a.neverStartDaemon()
			running := !errors.Is(a.service.Connect(cmd.Context()), client.ErrNotRunning)
			if err := entry.Install(cmd.Context(), a.claim.Env, !running); err != nil {
				return err
			}
			fmt.Printf("The daemon now starts at login: %s\n", entry.Path)
			if runtime.GOOS == "darwin" && !permission.InBundle() {
				fmt.Println("For voice:", permission.BareProgram)
			}
			if running {
				fmt.Println("The running one keeps its sessions. To replace it now: deskrig daemon stop, then deskrig daemon install.")
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "print the service manager's file, and change nothing")
	return cmd
}

func daemonUninstallCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "uninstall",
		Short: "No longer start the daemon at login",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			entry, err := a.autostartEntry()
			if err != nil {
				return err
			}
			return entry.Remove(cmd.Context(), a.claim.Env)
		},
	}
}
