package pipeline

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/guard/consent"
	"github.com/deskrig/deskrig/internal/guard/policy"
	"github.com/deskrig/deskrig/internal/tool"
)

// Send makes a call on another host, under the policy of this one.
type Send func(context.Context, *tool.Caller, tool.Forwarded, tool.Request) tool.Reply

// Forward runs a call on another host. That host judges it, since only it
// knows the real paths; this one selects the tool, asks the person and records.
func (p *Pipeline) Forward(ctx context.Context, claim *tool.Claim, request tool.Request, host string, send Send) tool.Reply {
	c := &call{Pipeline: p, who: p.identify(claim), request: request, host: host}
	return c.serve(ctx, func(ctx context.Context) tool.Reply { return c.runThere(ctx, send) })
}

func (c *call) runThere(ctx context.Context, send Send) tool.Reply {
	if _, err := c.bind(); err != nil {
		return tool.Failure(err)
	}
	// Only the far side knows whether keystrokes are a password, or a file
	// holds secrets.
	c.effects = &tool.Effects{Change: !c.tool.ReadOnly, Secret: []string{"text", "keys", "content", "edits"}}
	if err := c.judge(); err != nil {
		return tool.Failure(err)
	}
	// The worst stays on record unless the host's reply says otherwise.
	c.verdict.Destructive = c.tool.Destructive
	if c.effects.Change {
		if err := c.recordIntent(); err != nil {
			return tool.Failure(err)
		}
	}
	// The far side ends its own wait, so only the one for a person is bounded here.
	waiting, cancel := context.WithTimeout(ctx, c.caller.LongestWait())
	defer cancel()
	binding, request := c.binding(), c.request
	request.CanAsk, request.Answer = true, nil
	for asked := 0; ; asked++ {
		reply := send(ctx, c.caller, binding, request)
		if reply.Question == nil {
			c.takeVerdict(&reply)
			return reply
		}
		if asked == maxRemoteQuestions || len(reply.Question.Choices) < 2 || len(reply.Question.Choices) > 3 || !slices.Contains(reply.Question.Choices, tool.Refuse) {
			return tool.Failure(fault.New(fault.Unavailable, "Host %s asks questions that cannot be put to a person here. Install the same version of Deskrig on both.", c.host))
		}
		choice, pending := c.relay(waiting, reply.Question)
		if pending != nil {
			return *pending
		}
		request.Answer = &tool.Answer{ID: reply.Question.ID, Choice: choice}
		if choice == "" {
			// With nobody here, the host's own channels decide.
			send(ctx, c.caller, binding, tool.Request{Answer: request.Answer})
		}
	}
}

// destructiveMark is the field in a host's reply to a destructive call.
const destructiveMark = `,"destructive":true`

// giveVerdict tells a caller's own machine what to record.
func (c *call) giveVerdict(reply *tool.Reply) {
	if head, ok := bytes.CutSuffix(reply.Head, []byte("}")); ok && c.caller.Forwarded != nil && c.verdict.Destructive {
		reply.Head = append(head, destructiveMark+"}"...)
	}
}

// takeVerdict takes the mark off again, and keeps what it says.
func (c *call) takeVerdict(reply *tool.Reply) {
	before, after, marked := bytes.Cut(reply.Head, []byte(destructiveMark))
	reply.Head = append(before, after...)
	if !reply.Failed || !fault.Is(reply.Err(), fault.OutcomeUnknown) {
		c.verdict.Destructive = marked
	}
}

// maxRemoteQuestions allows for asking twice about an act that then changes.
const maxRemoteQuestions = 4

// binding is the policy that holds for the caller here.
func (c *call) binding() tool.Forwarded {
	binding := tool.Forwarded{
		Mode:          policy.Mode(c.cfg, c.caller),
		AllowCommands: c.cfg.Policy.AllowCommands,
		AskCommands:   c.cfg.Policy.AskCommands,
		DenyCommands:  c.cfg.Policy.DenyCommands,
		Sandbox:       policy.Sandboxed(c.cfg, c.caller),
		Person:        c.caller.Person,
	}
	if c.caller.Via == tool.ViaPage {
		binding.Mode = config.Trusted
	}
	return binding
}

// relay puts a host's question to the person here. The choice is "" if there
// is nobody to ask.
func (c *call) relay(ctx context.Context, remote *tool.Question) (choice string, pending *tool.Reply) {
	r := c.consentRequest(c.host+"\x00"+remote.ID, func() consent.Question {
		q := c.newQuestion(remote.Choices)
		q.Summary, q.Reason = legible(remote.Text), fmt.Sprintf("This runs on %s.", c.host)
		q.Text = fmt.Sprintf("On %s: %s", c.host, q.Summary)
		return q
	})
	for {
		choice, open, err := c.Consent.Check(r)
		switch {
		case fault.Is(err, fault.ConsentDenied):
			return tool.Refuse, nil
		case fault.Is(err, fault.ConsentUnavailable):
			return "", nil
		case err != nil:
			return "", new(tool.Failure(err))
		case open != nil:
			if pending := c.await(ctx, open); pending != nil {
				return "", pending
			}
		case c.Consent.Spend(r):
			return choice, nil
		}
	}
}
