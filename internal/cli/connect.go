package cli

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/deskrig/deskrig/internal/agents/connect"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/project"
	"github.com/deskrig/deskrig/internal/base/realpath"
	"github.com/deskrig/deskrig/internal/guard/sandbox"
)

func connectCommands(a *app) []*cobra.Command {
	return []*cobra.Command{connectCommand(a), disconnectCommand(a), doctorCommand(a)}
}

// place is the account and project in which the command runs.
func (a *app) place() connect.Place {
	return connect.Here(a.claim.Env, project.Of(a.claim.Dir))
}

// rewiring is one run of connect or disconnect.
type rewiring struct {
	dryRun, project, noHooks bool

	place   connect.Place
	scope   connect.Scope
	clients []connect.Client
	failed  bool
}

func (r *rewiring) command(a *app, cmd *cobra.Command, run func(ctx context.Context, named bool) error) *cobra.Command {
	cmd.Long += "\n\nClients: " + strings.Join(connect.Names(), ", ") + "."
	cmd.ValidArgs = connect.Names()
	cmd.Flags().BoolVar(&r.dryRun, "dry-run", false, "show the diff and change nothing")
	cmd.Flags().BoolVar(&r.project, "project", false, "use this project's config files, not the user's")
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		if err := r.choose(a.place(), names); err != nil {
			return err
		}
		if err := run(cmd.Context(), len(names) > 0); err != nil || !r.failed {
			return err
		}
		return exitCode(1)
	}
	return cmd
}

func (r *rewiring) choose(place connect.Place, names []string) error {
	if place.Home == "" {
		return fault.New(fault.Unavailable, "There is no home folder in which to find the clients. Set HOME.")
	}
	r.place, r.scope = place, connect.User
	if r.project {
		if home, _ := realpath.Resolve(place.Home); home == place.Project {
			return fault.New(fault.InvalidArgument, "The home folder is not a project. Change to one, or leave out --project.")
		}
		r.scope = connect.Project
	}
	if len(names) == 0 {
		names = connect.Names()
	}
	for _, name := range names {
		client, err := connect.Lookup(name)
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(r.clients, func(c connect.Client) bool { return c.Name == client.Name }) {
			r.clients = append(r.clients, client)
		}
	}
	return nil
}

// apply makes or shows one change, and reports whether all is well with it.
func (r *rewiring) apply(change *connect.Change, proof string) bool {
	backup, err := "", change.Err
	if !r.dryRun {
		backup, err = change.Apply()
	}
	title := change.Client.Title
	switch {
	case err != nil:
		r.failed = true
		fmt.Fprintf(os.Stderr, "%s: %v\n", title, err)
		return false
	case change.Subject != connect.TheEntry && change.Action == connect.Custom:
		fmt.Printf("%s: %s is not Deskrig's, and is kept. To get the hooks, rename it and connect again.\n", title, change.Path)
		return false
	case change.Subject != connect.TheEntry && change.Action == connect.Unchanged:
	case change.Action == connect.Custom:
		fmt.Printf("%s: %s has an entry that was set up by hand; it is kept. To replace it, disconnect first.\n", title, change.Path)
	case change.Action == connect.Unchanged:
		fmt.Printf("%s: already connected in %s%s.\n", title, change.Path, proof)
	case r.dryRun:
		fmt.Printf("%s: %s would be %s.\n%s", title, change.Subject, change.Action, change.Diff())
	case change.Action == connect.Removed:
		fmt.Printf("%s: removed %s from %s.\n", title, change.Subject, change.Path)
	case change.Subject != connect.TheEntry:
		fmt.Printf("%s: %s %s in %s.\n", title, change.Action, change.Subject, change.Path)
	default:
		fmt.Printf("%s: %s the entry in %s%s.\n  %s %s\n", title, change.Action, change.Path, proof, change.Entry.Program, strings.Join(change.Entry.Args, " "))
	}
	if backup != "" {
		fmt.Printf("  Backup: %s\n", backup)
	}
	if change.Disabled {
		fmt.Printf("  The entry is switched off there; switch it on in %s.\n", title)
	}
	return true
}

func connectCommand(a *app) *cobra.Command {
	var r rewiring
	var options connect.Options
	cmd := r.command(a, &cobra.Command{
		Use:   "connect [CLIENT...]",
		Short: "Add Deskrig to the agents that are installed, or to those named",
		Long: `Add Deskrig's entry to each agent client that is installed, or to those named, after starting the entry
to see that it works. Add its hooks too, which record the agent's prompts and its own commands and edits.
Nothing else in a client's config changes. Run it again after moving deskrig.`,
		Example: "  deskrig connect\n  deskrig connect claude codex --tools default,desktop\n  deskrig connect --project --dry-run",
	}, func(ctx context.Context, named bool) (err error) {
		if options.Program, err = connect.Program(r.place.Env); err != nil {
			return err
		}
		if options.Tools != nil && (len(options.Tools) == 0 || slices.Contains(options.Tools, "")) {
			return fault.New(fault.InvalidArgument, "--tools has an empty name. Give toolsets or tools, such as default,desktop.")
		}
		r.clients = slices.DeleteFunc(r.clients, func(c connect.Client) bool {
			return !named && (!c.Installed(r.place) || !c.Has(r.scope))
		})
		if len(r.clients) == 0 {
			return fault.New(fault.NotFound, "No agent client was found. Install one, or name it: %s.", strings.Join(connect.Names(), ", "))
		}
		return r.connect(ctx, options)
	})
	cmd.Flags().StringSliceVar(&options.Tools, "tools", nil, `exactly these toolsets or tools; also "default" and "all"`)
	cmd.Flags().BoolVar(&r.noHooks, "no-hooks", false, "install no hooks, so that only calls to Deskrig's tools are recorded")
	cmd.Flags().BoolVar(&options.Sandbox, "sandbox", false, "confine commands' writes to the roots and caches, as for a client with a sandbox of its own")
	return cmd
}

func (r *rewiring) connect(ctx context.Context, options connect.Options) error {
	var changed []string
	hooked := false
	for _, client := range r.clients {
		works := true
		for _, change := range client.Connect(r.place, r.scope, options) {
			proof := ""
			if !r.dryRun && change.Err == nil && change.Action != connect.Custom {
				var tools int
				tools, change.Err = change.Entry.Handshake(ctx, r.place)
				proof = fmt.Sprintf(" (handshake ok, %d tools)", tools)
			}
			if ctx.Err() != nil {
				return ctx.Err()
			}
			if !r.apply(change, proof) {
				works = false
			} else if change.Action == connect.Added || change.Action == connect.Updated {
				changed = append(changed, client.Title)
				r.explainSandbox(change)
			}
		}
		if works && !r.noHooks && !r.project && r.connectHooks(client, options.Program) {
			changed = append(changed, client.Title)
			hooked = true
		}
	}
	if changed == nil {
		return nil
	}
	fmt.Println("\nNo permission was granted inside a client.")
	if hooked {
		fmt.Println("The hooks record each prompt, each command that an agent runs and the files that it changes, in every")
		fmt.Println("folder, for deskrig audit and deskrig undo. That stays on this machine, and blocks nothing. --no-hooks leaves them out.")
	}
	if r.project {
		fmt.Println("The entry holds a path of this machine; think of that before you commit it.")
		fmt.Println("Hooks are for a whole account, so only deskrig connect without --project installs them.")
	}
	if !r.dryRun {
		fmt.Printf("Restart %s to get the tools.\n", strings.Join(slices.Compact(changed), ", "))
	}
	return nil
}

// connectHooks reports whether it changed anything. It stops at a file that it cannot change.
func (r *rewiring) connectHooks(client connect.Client, program string) (changed bool) {
	for _, change := range client.ConnectHooks(r.place, program) {
		if !r.apply(change, "") {
			break
		}
		changed = changed || change.Action != connect.Unchanged
	}
	return changed
}

func (r *rewiring) explainSandbox(change *connect.Change) {
	if !slices.Contains(change.Entry.Args, "--sandbox") {
		return
	}
	if change.Client.Sandboxes(r.place) {
		fmt.Printf("  %s sandboxes its own commands, so the entry has --sandbox, which confines writes but not the network.\n", change.Client.Title)
	}
	if sandbox.Check() != nil {
		fmt.Println("  This system cannot enforce the sandbox, so you are asked before a command runs.")
		fmt.Println("  To run commands unasked, write --sandbox=false in the entry.")
	}
}

func disconnectCommand(a *app) *cobra.Command {
	var r rewiring
	return r.command(a, &cobra.Command{
		Use:   "disconnect [CLIENT...]",
		Short: "Take Deskrig's entry and hooks out of every agent, or of those named",
		Long:  "Take Deskrig's entry and hooks out of every agent client, or of those named. Nothing else in a client's config changes.",
	}, func(context.Context, bool) error {
		var changes []*connect.Change
		for _, client := range r.clients {
			if !r.project {
				changes = append(changes, client.DisconnectHooks(r.place)...)
			}
			changes = append(changes, client.Disconnect(r.place, r.scope)...)
		}
		for _, change := range changes {
			r.apply(change, "")
		}
		if changes == nil {
			fmt.Printf("No %s config has an entry to remove.\n", r.scope)
		}
		return nil
	})
}
