package agents

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/deskrig/deskrig/internal/agents/connect"
	"github.com/deskrig/deskrig/internal/agents/dispatch"
	"github.com/deskrig/deskrig/internal/agents/launch"
	"github.com/deskrig/deskrig/internal/agents/roster"
	"github.com/deskrig/deskrig/internal/agents/tasks"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/realpath"
	"github.com/deskrig/deskrig/internal/terminal"
	"github.com/deskrig/deskrig/internal/tool"
	"github.com/deskrig/deskrig/internal/tools/worktrees"
)

// RunInput is the arguments of agent_run.
type RunInput struct {
	Prompt   string `json:"prompt" required:"true" desc:"It sees nothing of your conversation"`
	Kind     string `json:"kind" desc:"To start: claude, codex, gemini, opencode or a profile"`
	Agent    string `json:"agent" desc:"Or a running one, for a follow-up"`
	Worktree string `json:"worktree" desc:"With kind: work in this git worktree, made if need be"`
	Wait     *int   `json:"wait" desc:"ms; default as long as the client allows" min:"0" max:"2147483647" is:"wait"`

	// One of child and to is set.
	child *dispatch.Child
	to    *roster.Agent
	depth int

	worktree *worktrees.Planned
}

func (t *Toolset) run() tool.Tool {
	return tool.Define(tool.Spec[RunInput, Result]{
		Name: Run,
		Description: "Hand a prompt to another agent, of any vendor, in a terminal that the person can watch. Returns its whole reply and what " +
			"changed. Status running or needs_person: go on with agent_wait. End an agent that you started with session_close.",
		Destructive: true,
		Effects:     t.runEffects,
		Run: func(ctx context.Context, c *tool.Caller, in *RunInput) (*Result, error) {
			task := tasks.Task{Text: in.Prompt, From: c.Who(), Person: c.Person, Project: c.Project, Sender: senderOf(c), Depth: in.depth}
			task, err := t.handOn(ctx, task, in)
			if err != nil {
				return nil, err
			}
			return t.await(ctx, c, task.ID, in.Wait)
		},
	})
}

func (t *Toolset) handOn(ctx context.Context, task tasks.Task, in *RunInput) (tasks.Task, error) {
	switch {
	case in.to != nil:
		return t.Dispatcher.Send(task, in.to)
	case in.worktree == nil:
	case in.worktree.Path() == "":
		_, problem := in.worktree.Make(ctx)
		return task, problem
	default:
		task.Worktree = in.worktree.Path()
	}
	return t.Dispatcher.Start(task, *in.child)
}

// senderOf is the same for an agent's connection and its own shell, and after a restart.
func senderOf(c *tool.Caller) string {
	if c.Agent != nil {
		return c.Agent.ID
	}
	return c.ID
}

func (t *Toolset) runEffects(ctx context.Context, c *tool.Caller, in *RunInput) (tool.Effects, error) {
	effects := tool.Effects{Change: true, Detail: func() string { return in.Prompt }}
	if err := tasks.CheckText(in.Prompt); err != nil {
		return effects, err
	}
	if !c.Person {
		in.depth = t.depthOf(c) + 1
	}
	limit := t.Config.Last().Agent.MaxDepth
	switch {
	case t.Standalone:
		return effects, fault.New(fault.Unavailable,
			"Another agent's hooks cannot reach a Deskrig with --no-daemon. A person can drop that flag.")
	case (in.Kind == "") == (in.Agent == ""):
		return effects, fault.New(fault.InvalidArgument, "Give kind to start an agent, or agent to use a running one. agent_list has both.")
	case in.Worktree != "" && in.Kind == "":
		return effects, fault.New(fault.InvalidArgument, "A running agent stays in its folder. Give worktree with kind, or leave it out.")
	case in.depth > limit:
		return effects, fault.New(fault.PolicyDenied,
			"This work has been handed on %d times, which is max_depth under [agent] in config.toml. Do it yourself.", limit)
	case in.Kind != "":
		err := t.planChild(ctx, c, in, &effects)
		return effects, err
	}
	err := t.planFollowUp(c, in, &effects)
	return effects, err
}

// depthOf counts the prompts between a person and what the caller is working on.
func (t *Toolset) depthOf(c *tool.Caller) (depth int) {
	for each := c; each != nil; each = each.Creator {
		if each.Agent == nil {
			continue
		}
		depth = max(depth, each.Agent.Depth)
		for _, task := range t.Queue.Held(each.Agent.ID) {
			depth = max(depth, task.Depth)
		}
	}
	return depth
}

func (t *Toolset) planChild(ctx context.Context, c *tool.Caller, in *RunInput, effects *tool.Effects) error {
	profile, err := launch.FindProfile(t.Config.Last(), in.Kind)
	if err != nil {
		return err
	}
	env, err := profile.Environ(t.Home, terminal.Environment(launch.Unmarked(c.Environ())))
	if err != nil {
		return err
	}
	dir, err := realpath.Resolve(c.Dir)
	if err != nil {
		return err
	}
	if err := cmp.Or(installed(profile, env, dir), t.Dispatcher.CheckRoom(in.depth)); err != nil {
		return err
	}
	if env.Get("DESKRIG_HOME") == "" && filepath.Join(env.Home(), ".deskrig") != string(t.Home) {
		env = env.With("DESKRIG_HOME", string(t.Home))
	}
	child := &dispatch.Child{Profile: profile, Project: c.Project}
	child.Spec = terminal.Spec{Project: c.Project, Client: c.Name(), Creator: c, Dir: dir, Env: env}
	if in.Worktree != "" {
		in.worktree = t.Worktrees.Plan(ctx, c, in.Worktree, "")
		*effects = in.worktree.Effects
		effects.Change = true
		if in.worktree.Path() == "" {
			return nil
		}
		dir = in.worktree.Path()
		child.Project = dir
		child.Spec.Dir = dir
		child.Spec.Creator = withRoot(c, dir)
		child.Prepare = setUp(in.worktree)
	}
	if child.Launcher, err = connect.Program(env); err != nil {
		return err
	}
	if err := t.limit(ctx, c, child); err != nil {
		return err
	}
	in.child = child
	effects.Starts = profile.Name
	effects.Detail = func() string {
		words := slices.Concat([]string{profile.Program(env)}, profile.Command[min(1, len(profile.Command)):], profile.Args)
		return fmt.Sprintf("%s, in %s:\n\n%s", strings.Join(words, " "), dir, in.Prompt)
	}
	return nil
}

func (t *Toolset) planFollowUp(c *tool.Caller, in *RunInput, effects *tool.Effects) error {
	in.to = t.Roster.Find(in.Agent)
	if in.to == nil {
		var names []string
		for _, agent := range t.Roster.List() {
			names = append(names, agent.Name)
		}
		return fault.New(fault.NotFound, "No agent %.80q is running. %s Or start one with kind.", in.Agent, fault.Suggest(in.Agent, names))
	}
	if t.Tracker.Standing(in.to).Session == nil || in.to.Kind == "" {
		return fault.New(fault.InvalidArgument,
			"%s cannot be given a prompt: that takes an agent with hooks, in one of Deskrig's terminals. Start one with kind.", in.to.Name)
	}
	if t.worksFor(c.Agent, in.to) {
		return fault.New(fault.InvalidArgument,
			"%s is you, or waits for your work, so it would never get to the prompt. Say it in your reply.", in.to.Name)
	}
	if in.to.Parent != senderOf(c) {
		effects.Project = in.to.Details().Project
		effects.Prompts = in.to.Name
	}
	return nil
}

// worksFor reports whether an agent is another, or has a task that leads back to it.
func (t *Toolset) worksFor(agent, other *roster.Agent) bool {
	for seen := map[*roster.Agent]bool{}; agent != nil && !seen[agent]; {
		if agent == other {
			return true
		}
		seen[agent] = true
		held := t.Queue.Held(agent.ID)
		if len(held) == 0 {
			break
		}
		agent = t.Roster.Find(held[0].Sender)
	}
	return false
}
