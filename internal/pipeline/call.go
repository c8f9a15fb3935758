package pipeline

import (
	"context"
	"log/slog"
	"runtime/debug"
	"time"

	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/guard/audit"
	"github.com/deskrig/deskrig/internal/guard/policy"
	"github.com/deskrig/deskrig/internal/tool"
)

// call is one request on its way through the pipeline.
type call struct {
	*Pipeline
	who     *identity
	request tool.Request

	// host is set for a call that runs on another machine.
	host string

	// started leaves out the wait for a person.
	started time.Time

	// Each step fills in more of these.
	cfg     *config.Config
	broken  error
	caller  *tool.Caller
	tool    *tool.Tool
	effects *tool.Effects
	verdict policy.Verdict
	consent string
	intent  *audit.Pending
}

// Call runs one tool for one caller.
func (p *Pipeline) Call(ctx context.Context, claim *tool.Claim, request tool.Request) tool.Reply {
	c := &call{Pipeline: p, who: p.identify(claim), request: request}
	return c.serve(ctx, c.runHere)
}

// serve does what every call needs, around the part that runs it.
func (c *call) serve(ctx context.Context, run func(context.Context) tool.Reply) (reply tool.Reply) {
	c.started, c.caller = time.Now(), c.who.free
	if c.request.Tool == "" && c.request.Answer != nil {
		return tool.Render(tool.Result{}, c.deliverAnswer())
	}
	defer func() {
		if cause := recover(); cause != nil {
			c.Log.Error("a tool panicked", "tool", c.request.Tool, "panic", cause, "stack", string(debug.Stack()))
			reply = tool.Failure(fault.New(fault.Internal, "%s failed through a fault in Deskrig; other calls are unharmed. Please report it, with daemon.log.", c.request.Tool))
		}
		outcome := c.record(&reply)
		if c.Log.Enabled(ctx, slog.LevelDebug) {
			c.Log.Debug("call", "tool", c.request.Tool, "client", c.caller.Name(), "duration", time.Since(c.started), "outcome", outcome)
		}
		if c.Annotate != nil {
			c.Annotate(c.caller, &reply)
		}
		c.giveVerdict(&reply)
	}()
	if c.request.Answer != nil && c.request.Answer.Choice != "" {
		// If another channel was first, its answer stands.
		if err := c.deliverAnswer(); fault.Is(err, fault.InvalidArgument) {
			return tool.Failure(err)
		}
	}
	return run(ctx)
}

// bind finds the tool under the present configuration, and validates the
// arguments.
func (c *call) bind() (bound tool.Call, err error) {
	if c.who.escapee {
		return nil, errEscapee()
	}
	c.cfg, c.broken = c.Config.Get()
	c.caller = c.who.caller(c.cfg)
	if c.tool, err = c.find(c.caller, c.request.Tool, c.cfg, c.broken); err != nil {
		return nil, err
	}
	return c.tool.Bind(c.request.Args)
}

func (c *call) runHere(ctx context.Context) tool.Reply {
	ctx, cancel := context.WithTimeout(ctx, c.caller.LongestWait())
	defer cancel()
	// Files, sessions and the config may change while a person thinks, so after
	// each answer the call is worked out afresh. The answer only fits it if it
	// would still do the same.
	for {
		bound, err := c.bind()
		if err != nil {
			return tool.Failure(err)
		}
		effects, err := bound.Effects(ctx, c.caller)
		if err != nil {
			return tool.Failure(err)
		}
		c.effects = &effects
		if err := c.judge(); err != nil {
			return tool.Failure(err)
		}
		open, err := c.obtain()
		if err != nil {
			return tool.Failure(err)
		}
		if open == nil {
			return c.run(ctx, bound)
		}
		if pending := c.await(ctx, open); pending != nil {
			return *pending
		}
	}
}

// ownBusiness reports whether a person is using Deskrig's own commands, such
// as daemon stop, which no mode restricts and no full disk may block.
func (c *call) ownBusiness() bool {
	e := c.effects
	return c.caller.Person && c.tool.Toolset == tool.Internal && len(e.Commands)+len(e.Writes)+len(e.Kills) == 0
}

func (c *call) judge() error {
	switch {
	case c.effects.PersonOnly && !c.caller.Person:
		return fault.New(fault.PolicyDenied, "Only a person may do this. Run it in your own terminal, outside Deskrig's sessions.")
	case c.ownBusiness():
		return nil
	case c.broken != nil && c.effects.Changes():
		return c.broken
	}
	c.verdict = c.Policy.Judge(c.cfg, c.caller, c.effects)
	if refusal := c.verdict.Refusal; refusal != nil {
		return fault.New(fault.PolicyDenied, "%s %s", refusal.Reason, refusal.Remedy)
	}
	return nil
}

func (c *call) run(ctx context.Context, bound tool.Call) tool.Reply {
	if c.effects.Changes() || c.consent != "" {
		if err := c.recordIntent(); err != nil && !c.ownBusiness() {
			return tool.Failure(err)
		}
	}
	if c.tool.Deadline > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, c.tool.Deadline)
		defer cancel()
	}
	return tool.Render(bound.Run(ctx, c.caller))
}
