package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/deskrig/deskrig/internal/agents/connect"
	"github.com/deskrig/deskrig/internal/agents/launch"
	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/base/doctor"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/tool"
	"github.com/deskrig/deskrig/internal/tools/agents"
)

func agentCommand(a *app) *cobra.Command {
	var options launch.Launch
	var worktree string
	cmd := &cobra.Command{
		Use:   "agent KIND [-- ARG…]",
		Short: "Start an agent that is connected to Deskrig and shows its state",
		Long: "Start an agent that is connected to Deskrig. KIND is " + strings.Join(launch.Names(), ", ") + " or a profile from\n" +
			"config.toml. Its state shows on the page and in `deskrig ls`. The agent's own settings are not changed.",
		Example:   "  deskrig agent claude\n  deskrig agent codex --prompt \"Why is the build red?\"\n  deskrig agent claude -- --model haiku",
		ValidArgs: launch.Names(),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return fault.New(fault.InvalidArgument, "Name the agent to start: %s or a profile.", strings.Join(launch.Names(), ", "))
			}
			cfg, broken := config.Open(a.home).Get()
			profile, err := launch.FindProfile(cfg, args[0])
			if err != nil {
				return cmp.Or(broken, err)
			}
			if profile.Kind != "" && a.agentNeedsSession(cmd.Context()) {
				return a.runAgainInSession(cmd.Context())
			}
			options.Args = args[1:]
			return a.startAgent(cmd.Context(), profile, options, worktree)
		},
	}
	cmd.Flags().StringVar(&options.Prompt, "prompt", "", "begin with this prompt")
	cmd.Flags().StringVar(&worktree, "worktree", "", "work in the worktree of this `NAME`, which is made if need be")
	cmd.Flags().BoolVar(&options.Resume, "resume", false, "continue this folder's latest conversation")
	cmd.Flags().StringVar(&options.Conversation, "conversation", "", "continue the conversation with this `ID`")
	for name, value := range map[string]*bool{
		"without-shell": &options.Without.Shell, "without-edits": &options.Without.Edits, "without-reads": &options.Without.Reads,
	} {
		cmd.Flags().BoolVar(value, name, false, "switch these of its own tools off")
		_ = cmd.Flags().MarkHidden(name)
	}
	return cmd
}

func (a *app) agentNeedsSession(ctx context.Context) bool {
	if _, _, ok := sessionSize(); !ok {
		return false
	}
	placement, _ := agents.Place.Call(ctx, a.tools(), tool.None{}) // without a daemon, the companion is off
	return placement.NeedsSession
}

// runAgainInSession is deskrig run for this very command.
func (a *app) runAgainInSession(ctx context.Context) error {
	self, err := connect.Program(a.claim.Env)
	if err != nil {
		return err
	}
	return a.run(ctx, append([]string{self}, os.Args[1:]...))
}

func (a *app) startAgent(ctx context.Context, profile launch.Profile, options launch.Launch, worktree string) error {
	env, err := profile.Environ(a.home, a.claim.Env)
	if err != nil {
		return err
	}
	path, err := env.LookPath(a.claim.Dir, profile.Program(env))
	if err != nil {
		return err
	}
	program := launch.Unwrap(env, path)
	if worktree != "" {
		if err := a.enterWorktree(ctx, worktree); err != nil {
			return err
		}
		env = env.With("PWD", a.claim.Dir)
	}
	// Without a daemon the agent works all the same.
	in := agents.LaunchInput{Name: profile.Name, Kind: profile.Kind, Conversation: options.Conversation, Dir: a.claim.Dir}
	handoff, err := agents.Launched.Call(ctx, a.tools(), in)
	if fault.Is(err, fault.OutcomeUnknown) {
		handoff, _ = agents.Launched.Call(ctx, a.tools(), in)
	}
	if profile.Kind == "" {
		return startCommand(program, profile, options, env)
	}
	options.Env = env
	options.Args = slices.Concat(profile.Args, options.Args)
	options.Prompt = cmp.Or(handoff.Prompt, options.Prompt)
	plan, err := a.planClient(profile.Kind, options)
	if err != nil {
		return err
	}
	return become(append(program, plan.Args...), plan.Env, "")
}

func (a *app) enterWorktree(ctx context.Context, name string) error {
	path, err := addWorktree(ctx, a, name, "")
	if err != nil {
		return err
	}
	a.claim.Dir = path
	return os.Chdir(path)
}

// planClient adds only what the user's own settings lack: Deskrig's entry, and its hooks.
func (a *app) planClient(name string, options launch.Launch) (launch.Plan, error) {
	kind, unknownKind := launch.Lookup(name)
	client, unknownClient := connect.Lookup(name)
	self, err := connect.Program(options.Env)
	if err := cmp.Or(unknownKind, unknownClient, err); err != nil {
		return launch.Plan{}, err
	}
	place := connect.Here(options.Env, a.claim.Dir)
	finding, _ := client.CheckHooks(place, self)
	options.Hooked = finding.Status == doctor.OK
	options.Runner = place.Runner(self)
	options.Folder = a.home.Path("agents")
	// The user's own entry has limits, which must keep applying.
	if !client.Connected(place) {
		fields, _ := json.Marshal(client.Entry(place, connect.Options{Program: self}).Fields) // they are plain values
		if err := json.Unmarshal(fields, &options.Server); err != nil {
			return launch.Plan{}, err
		}
	}
	return kind.Prepare(options)
}

// startCommand runs a profile's own program, with the prompt where the profile wants it.
func startCommand(program []string, profile launch.Profile, options launch.Launch, env spawn.Env) error {
	args, hasPrompt := profile.CommandArgs(options.Prompt)
	switch {
	case options.Resume || options.Conversation != "":
		return fault.New(fault.InvalidArgument, "The profile %s is a plain command. Give its own options for resuming after --.", profile.Name)
	case hasPrompt && options.Prompt == "":
		return fault.New(fault.InvalidArgument, "The profile %s needs a prompt. Give one with --prompt.", profile.Name)
	}
	words := slices.Concat(program, args, options.Args)
	if hasPrompt {
		return become(words, env, "")
	}
	return become(words, env, options.Prompt)
}
