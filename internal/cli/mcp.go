package cli

import (
	"crypto/rand"
	"os"

	"github.com/spf13/cobra"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/ipc"
	"github.com/deskrig/deskrig/internal/daemon"
	"github.com/deskrig/deskrig/internal/serve/mcp"
	"github.com/deskrig/deskrig/internal/tool"
)

func mcpCommand(a *app) *cobra.Command {
	claim := tool.Claim{Via: tool.ViaStdio}
	var noDaemon bool
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Serve MCP on standard input and output",
		Long:  "Serve MCP on standard input and output. An agent's client starts this; deskrig connect sets that up.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if claim.MaxWait <= 0 {
				return fault.New(fault.InvalidArgument, "--max-wait must be more than 0, such as 50s.")
			}
			claim.ID = "stdio:" + rand.Text()[:12]
			claim.Dir = a.claim.Dir
			claim.Env = a.claim.Env
			in := ipc.Direct(pollable(os.Stdin))
			out := ipc.Direct(os.Stdout)
			if !noDaemon {
				relayOnly()
				go func() { _ = a.service.Connect(cmd.Context()) }() // the first request reports a failure
				return mcp.ServeStdio(cmd.Context(), a.service, claim, in, out)
			}
			outliveTerminal() // a client that has gone must not kill us before the sessions are closed
			d, err := daemon.Standalone(a.home)
			if err != nil {
				return err
			}
			defer d.Close()
			return mcp.ServeStdio(cmd.Context(), standalone{own: d.Service(), daemon: a.service}, claim, in, out)
		},
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&claim.Tools, "tools", nil, `exactly these toolsets or tools; also "default" and "all"`)
	flags.StringVar(&claim.Client, "client", "", "the client's name, which selects [clients.NAME] in the config")
	flags.DurationVar(&claim.MaxWait, "max-wait", tool.DefaultMaxWait, "the longest that a call blocks; keep it below the client's timeout")
	flags.BoolVar(&claim.Sandbox, "sandbox", false, "confine commands' writes to the roots and caches")
	flags.BoolVar(&noDaemon, "no-daemon", false, "run everything in this process; sessions end with it")
	return cmd
}
