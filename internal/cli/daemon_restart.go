package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/version"
	"github.com/deskrig/deskrig/internal/link/client"
	"github.com/deskrig/deskrig/internal/tool"
	"github.com/deskrig/deskrig/internal/tools/admin"
)

func daemonRestartCommand(a *app) *cobra.Command {
	var in admin.RestartInput
	cmd := &cobra.Command{
		Use:   "restart",
		Short: "Replace the daemon with the installed program, and keep all that it runs",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			a.neverStartDaemon()
			replaced, err := client.Restart(cmd.Context(), a.home, func() error {
				defer a.service.Close()
				_, err := admin.Restart.Call(cmd.Context(), a.tools(), in)
				return err
			})
			if err != nil {
				return err
			}
			if !replaced {
				return fault.New(fault.Unavailable, "The daemon is in use, and too old to hand over. %s", stopAdvice)
			}
			health, err := admin.Status.Call(cmd.Context(), a.tools(), tool.None{})
			if err == nil {
				printHealth(health)
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&in.Force, "force", false, "also if that ends sessions which cannot be kept")
	return cmd
}

const stopAdvice = "When its sessions may end, run `deskrig daemon stop`; the next call starts the new one."

// describeAge returns what to say of a daemon that is older than this program, or else "".
func describeAge(health *admin.Health) (detail, fix string) {
	if !health.Installed.Before(version.Installed()) {
		return "", ""
	}
	detail = fmt.Sprintf("The daemon is older than this program (%s)", version.String())
	if !health.HandsOver {
		return detail + ", and cannot hand over its sessions. Newer features do not work yet.", stopAdvice
	}
	return detail + ".", "Run `deskrig daemon restart`, which keeps its sessions."
}

// blameAge explains the error of a command whose tool an older daemon lacks.
func (a *app) blameAge(ctx context.Context, err error) error {
	if fault.From(err).Details[tool.UnknownTool] == nil {
		return err
	}
	health, failure := admin.Status.Call(ctx, a.tools(), tool.None{})
	if detail, fix := describeAge(health); failure == nil && detail != "" {
		return fault.New(fault.Unavailable, "The daemon cannot do this. %s %s", detail, fix)
	}
	return err
}
