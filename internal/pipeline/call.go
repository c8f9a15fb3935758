package pipeline

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"time"

	"github.com/deskrig/deskrig/internal/history"

	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/guard/audit"
	"github.com/deskrig/deskrig/internal/guard/consent"
	"github.com/deskrig/deskrig/internal/guard/policy"
	"github.com/deskrig/deskrig/internal/tool"
)

// call is one request on its way through the pipeline.
type call struct {
	Options
	pipeline *Pipeline
	who      *identity
	request  tool.Request

	// sent is the arguments as they came.
	sent tool.Args

	// gate is nil for a call that runs on another machine.
	gate *startGate

	// host is set for a call that runs on another machine.
	host string

	// started leaves out the wait for a person.
	started time.Time

	// Each step fills in more of these.
	cfg       *config.Config
	configErr error
	caller    *tool.Caller
	tool      *tool.Tool
	bound     tool.Call
	effects   *tool.Effects
	verdict   policy.Verdict
	consent   string
	intent    *audit.Pending
	span      *history.Span

	// asked are the call's requests for consent, and awaited the question that it last waited for.
	asked   []*consent.Request
	awaited string

	// unrecorded is set for a call that runs although its intent could not be written.
	unrecorded bool
}

func (c *Conn) newCall(request tool.Request, args tool.Args) *call {
	who := c.who()
	return &call{Options: c.options, pipeline: c.Pipeline, who: who, caller: who.free, request: request, sent: args, started: time.Now()}
}

// serve does what every call needs, around the part that runs it.
func (c *call) serve(ctx context.Context, run func(context.Context) tool.Reply) (reply tool.Reply) {
	answer := c.request.Answer
	if c.request.Tool == "" && answer != nil {
		return tool.ReplyOf[tool.None](nil, c.deliverAnswer())
	}
	defer func() {
		if cause := recover(); cause != nil {
			reply = c.panicked(cause)
		}
		c.finish(ctx, &reply)
	}()
	if answer != nil && answer.Choice != "" {
		// If another channel was first, its answer stands.
		if err := c.deliverAnswer(); fault.Is(err, fault.InvalidArgument) {
			return tool.Failure(err)
		}
	}
	return run(ctx)
}

func (c *call) panicked(cause any) tool.Reply {
	c.Log.Error("a tool panicked", "tool", c.request.Tool, "panic", cause, "stack", string(debug.Stack()))
	return tool.Failure(fault.New(fault.Internal,
		"%s failed through a fault in Deskrig; other calls are unharmed. Please report it, with daemon.log.", c.request.Tool))
}

func (c *call) finish(ctx context.Context, reply *tool.Reply) {
	if c.gate != nil && c.gate.isAbandoned() { // its caller has had a reply
		return
	}
	c.explainNotFound(reply)
	outcome := c.record(reply)
	c.follow(reply)
	if c.Log.Enabled(ctx, slog.LevelDebug) {
		c.Log.Debug("call", "tool", c.request.Tool, "client", c.caller.Name(), "duration", time.Since(c.started), "outcome", outcome)
	}
	if ctx.Value(innerKey{}) == nil {
		c.Annotate(c.caller, reply)
	}
	// The caller's own machine keeps a record too, and only this one could judge.
	reply.Destructive = c.caller.Forwarded != nil && c.verdict.Destructive
}

// bind finds the tool under the present configuration, and validates the
// arguments.
func (c *call) bind() error {
	if c.who.inSandbox {
		return errInSandbox()
	}
	c.cfg, c.configErr = c.Config.Get()
	c.caller = c.who.caller(c.Policy, c.cfg)
	found, err := c.pipeline.find(c.caller, c.request.Tool, c.cfg, c.configErr)
	if err != nil {
		return err
	}
	c.tool = found
	c.bound, err = found.Bind(c.sent)
	if err != nil {
		return err
	}
	return c.checkNeeds()
}

// checkNeeds keeps an argument from standing in for a tool that the caller lacks.
func (c *call) checkNeeds() error {
	for name, value := range c.bound.Args() {
		needed := c.tool.Schema.Properties[name].Needs
		if needed != "" && value != "" && !offered(c.pipeline.byName[needed], c.caller, c.cfg) {
			return fault.New(fault.PolicyDenied, "This client does not have %s, so it cannot give %s a %s. Leave %[3]s out.", needed, c.tool.Name, name)
		}
	}
	return nil
}

func (c *call) runHere(ctx context.Context) tool.Reply {
	// Files, sessions and the config may change while a person thinks, so after
	// each answer the call is worked out afresh. The answer only fits it if it
	// would still do the same.
	for {
		question, err := c.prepare(ctx)
		if err != nil {
			return tool.Failure(err)
		}
		if question == nil {
			return c.run(ctx)
		}
		if pending := c.await(ctx, question); pending != nil {
			return *pending
		}
	}
}

// prepare returns neither a question nor an error if the call may run.
func (c *call) prepare(ctx context.Context) (*tool.Question, error) {
	if err := c.bind(); err != nil {
		return nil, err
	}
	effects, err := c.bound.Effects(ctx, c.caller)
	if err != nil {
		return nil, err
	}
	effects.Args = c.bound.Args()
	c.effects = &effects
	if err := c.judge(ctx); err != nil {
		return nil, err
	}
	if err := c.checkFolders(); err != nil {
		return nil, err
	}
	if c.gate.isAbandoned() {
		return nil, errStalled()
	}
	return c.obtainConsent()
}

// isAdministration reports whether a person is using Deskrig's own commands, such
// as daemon stop, which no mode restricts and no full disk may block.
func (c *call) isAdministration() bool {
	e := c.effects
	return c.caller.Person && c.tool.Set.Always && len(e.Commands)+len(e.Writes)+len(e.Kills) == 0
}

func (c *call) judge(ctx context.Context) error {
	switch {
	case c.effects.PersonOnly && !c.caller.Person:
		return fault.New(fault.PolicyDenied, "Only a person may do this. Run it in your own terminal, outside Deskrig's sessions.")
	case c.isAdministration():
		return nil
	case c.configErr != nil && c.effects.Changes():
		return c.configErr
	}
	c.verdict = c.Policy.Judge(ctx, c.cfg, c.caller, c.effects)
	if refusal := c.verdict.Refusal; refusal != nil {
		return fault.New(fault.PolicyDenied, "%s %s", refusal.Reason, refusal.Remedy)
	}
	return c.verdict.Failure
}

func (c *call) run(ctx context.Context) (reply tool.Reply) {
	span, err := c.beginSpan(ctx)
	if err != nil {
		return tool.Failure(err)
	}
	c.span = span
	defer c.endSpan(ctx, &reply)
	onlyReadsFiles := c.tool.ReadOnly && len(c.effects.Reads) > 0 // so it can be abandoned at any time
	if !onlyReadsFiles && !c.gate.start() {
		return tool.Failure(errStalled())
	}
	if c.effects.Changes() || c.consent != "" {
		if err := c.recordIntent(); err != nil {
			return tool.Failure(err)
		}
	}
	if c.tool.Deadline > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, c.tool.Deadline)
		defer cancel()
	}
	reply = c.bound.Run(ctx, c.caller)
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		c.noteCappedWait(&reply)
	}
	if reply.Error == nil && !c.effects.DryRun {
		c.tellDisturbed()
	}
	return reply
}

func (c *call) tellDisturbed() {
	who := "The agent " + c.caller.Who()
	if c.caller.Person {
		who = "The person"
	}
	for _, each := range c.effects.Disturbs {
		each.Agent.Tell(fmt.Sprintf("%s has %s %s, which you were using.", who, each.Done, each.Thing))
	}
}

// noteCappedWait says so if the call asked to wait for longer than it could.
func (c *call) noteCappedWait(reply *tool.Reply) {
	longest := c.caller.LongestWait().Milliseconds()
	for _, name := range c.tool.Schema.Named(tool.IsWait) {
		if asked, _ := c.bound.Args()[name].(float64); asked > float64(longest) {
			reply.WaitCapped = longest
			reply.Tell(fmt.Sprintf("%s was capped at %d ms, this client's --max-wait. Wait again for the rest.", name, longest))
		}
	}
}
