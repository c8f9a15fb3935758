package pipeline

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/guard/clientrules"
	"github.com/deskrig/deskrig/internal/guard/consent"
	"github.com/deskrig/deskrig/internal/guard/policy"
	"github.com/deskrig/deskrig/internal/tool"
)

// Send makes a call on another host, under the policy of this one. It gets the
// call as it was validated, and returns a decoded reply.
type Send func(context.Context, *tool.Caller, tool.Forwarded, tool.Request, tool.Call) tool.Reply

// Forward runs a call on another host. That host judges it, since only it
// knows the real paths; this one selects the tool, asks the person and records.
func (c *Conn) Forward(ctx context.Context, request tool.Request, args tool.Args, host string, send Send) tool.Reply {
	call := c.newCall(request, args)
	call.host = host
	return call.serve(ctx, func(ctx context.Context) tool.Reply { return call.runThere(ctx, send) })
}

func (c *call) runThere(ctx context.Context, send Send) tool.Reply {
	if err := c.bind(); err != nil {
		return tool.Failure(err)
	}
	// Only the far side knows whether keystrokes are a password, or a file
	// holds secrets.
	c.effects = &tool.Effects{Change: !c.tool.ReadOnly, Secret: true}
	if err := c.judge(ctx); err != nil {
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
	binding := c.binding()
	request := c.request
	request.CanAsk = true
	request.Answer = nil
	for asked := 0; ; asked++ {
		reply := send(ctx, c.caller, binding, request, c.bound)
		if reply.Question == nil {
			if !fault.Is(reply.Err(), fault.OutcomeUnknown) {
				c.verdict.Destructive = reply.Destructive && c.effects.Change
			}
			return reply
		}
		if asked == maxRemoteQuestions || !answerable(reply.Question) {
			return tool.Failure(fault.New(fault.Unavailable,
				"Host %s asks questions that cannot be put to a person here. Install the same version of Deskrig on both.", c.host))
		}
		choice, pending := c.relay(waiting, reply.Question)
		if pending != nil {
			if ctx.Err() != nil {
				c.withdrawThere(ctx, send, binding, reply.Question.ID)
			}
			return *pending
		}
		c.consent = choice
		if choice != "" && c.intent == nil && choice != tool.Refuse { // a read is on record once it has needed consent
			if err := c.recordIntent(); err != nil {
				return tool.Failure(err)
			}
		}
		request.Answer = &tool.Answer{ID: reply.Question.ID, Choice: choice}
		if choice == "" {
			// With nobody here, the host's own channels decide.
			send(ctx, c.caller, binding, tool.Request{Answer: request.Answer}, c.bound)
		}
	}
}

// withdrawThere tells the host that nobody waits for its question any more.
func (c *call) withdrawThere(ctx context.Context, send Send, binding tool.Forwarded, id string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	send(ctx, c.caller, binding, tool.Request{Answer: &tool.Answer{ID: id, Withdraw: true}}, c.bound)
}

func answerable(q *tool.Question) bool {
	return len(q.Choices) >= 2 && len(q.Choices) <= 3 && slices.Contains(q.Choices, tool.Refuse)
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
		ClientRules:   clientrules.Encode(c.Policy.ClientRules(c.cfg, c.caller)),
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
		q.Summary = legible(remote.Text)
		q.Reason = fmt.Sprintf("This runs on %s.", c.host)
		q.Text = fmt.Sprintf("On %s: %s", c.host, q.Summary)
		return q
	})
	for {
		choice, open, err := c.Consent.Check(r)
		switch {
		case choice == tool.Refuse:
			return choice, nil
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
