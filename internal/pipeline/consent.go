package pipeline

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/guard/consent"
	"github.com/deskrig/deskrig/internal/guard/policy"
	"github.com/deskrig/deskrig/internal/tool"
)

// hasDialog reports whether the caller's client may ask its person. A process
// in one of our sessions could be the very agent that is being asked about.
func (c *call) hasDialog() bool {
	return c.caller.Creator == nil && !c.who.inSandbox && c.caller.Via != tool.ViaBridge
}

func (c *call) deliverAnswer() error {
	if !c.hasDialog() {
		return fault.New(fault.PolicyDenied, "Only a person may answer. The question is on the page (deskrig open) and the desktop.")
	}
	if c.request.Answer.Withdraw {
		c.Consent.WithdrawFrom(c.who.key, c.request.Answer.ID)
		return nil
	}
	return c.Consent.AnswerFrom(c.who.key, c.request.Answer.ID, c.request.Answer.Choice)
}

// consentRequest fills in what all of a call's requests share.
func (c *call) consentRequest(act string, shown func() consent.Question) *consent.Request {
	r := &consent.Request{
		Caller: c.who.key, Act: act, Shown: shown, Task: c.TaskOf(c.caller),
		Dialog: c.request.CanAsk && c.hasDialog(), Desktop: c.desktop(), Seen: c.awaited,
	}
	if c.awaited == "" && c.request.Answer != nil {
		r.Seen = c.request.Answer.ID
	}
	if c.caller.Via != tool.ViaCLI && c.caller.Disconnected != nil { // the CLI disconnects after every call
		r.Gone = append(r.Gone, c.caller.Disconnected)
	}
	if c.caller.Agent != nil {
		r.Gone = append(r.Gone, c.caller.Agent.Gone())
	}
	c.asked = append(c.asked, r)
	return r
}

// obtainConsent returns neither a question nor an error if the call may run.
func (c *call) obtainConsent() (*tool.Question, error) {
	if len(c.verdict.Concerns) == 0 {
		return nil, nil
	}
	requests := c.consentRequests()
	// Another call may spend an answer between the check and the spending.
	for {
		choice := ""
		for i, request := range requests {
			answer, open, err := c.Consent.Check(request)
			if err != nil {
				c.consent = answer
				if !fault.Is(err, fault.ConsentUnavailable) {
					c.Consent.Spend(requests[:i]...) // a first yes does not outlive a no
				}
				return nil, err
			}
			if open != nil {
				return open, nil
			}
			choice = answer
		}
		if c.Consent.Spend(requests...) {
			c.consent = choice
			return nil, nil
		}
	}
}

// consentRequests returns one request, or two where the verdict asks twice.
func (c *call) consentRequests() []*consent.Request {
	var needs []consent.Need
	var remedies []string
	for _, concern := range c.verdict.Concerns {
		needs = append(needs, consent.Need{Subject: concern.Subject, Folder: concern.Folder})
		if len(remedies) < 3 && !slices.Contains(remedies, concern.Remedy) {
			remedies = append(remedies, concern.Remedy)
		}
	}
	rounds := 1
	if c.verdict.Twice {
		rounds = 2
		needs = nil // no standing answer covers it
	}
	// Asking for every click would leave a person no time to watch.
	forTask := !slices.ContainsFunc(needs, func(n consent.Need) bool { return n.Subject != policy.Input })
	var requests []*consent.Request
	for round := range rounds {
		shown := func() consent.Question { return c.question(consent.Choices(needs, forTask), round > 0) }
		request := c.consentRequest(fmt.Sprint(round, c.digest()), shown)
		request.Needs = needs
		request.Remedy = strings.Join(remedies, " ")
		requests = append(requests, request)
	}
	return requests
}

// digest stands for the exact act: the arguments, however they are spelled,
// and what they resolve to.
func (c *call) digest() string {
	e := c.effects
	act := []any{c.request.Tool, c.bound.Args(), e.Reads, e.Writes, e.Kills, e.Project, c.verdict.Concerns}
	for _, cmd := range e.Commands {
		act = append(act, cmd.Text, cmd.Words, cmd.Dir, cmd.Shell)
	}
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(act)
	return string(hash.Sum(nil))
}

// await waits for a question's answer. It returns a reply if the call must end
// without one: to let the client show the question, or because time is up.
func (c *call) await(ctx context.Context, open *tool.Question) *tool.Reply {
	pending := tool.Failure(fault.New(fault.ConsentPending, "A person has been asked for consent, and has not answered yet. "+
		"Nothing was done. Repeat the same call to go on waiting; it runs once they agree."))
	if c.request.CanAsk && c.hasDialog() && (c.request.Answer == nil || c.request.Answer.ID != open.ID) {
		pending.Question = open
		return &pending
	}
	tool.Progress(ctx, "Waiting for a person's consent")
	// An answer at the last moment is kept for the retry, not spent on a call
	// that has no time left.
	if deadline, ok := ctx.Deadline(); ok {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, deadline.Add(-c.caller.LongestWait()/10))
		defer cancel()
	}
	c.awaited = open.ID
	if !c.Consent.Wait(ctx, open.ID) || ctx.Err() != nil {
		if errors.Is(ctx.Err(), context.Canceled) {
			c.Consent.Withdraw(c.asked...)
		}
		return &pending
	}
	c.started = time.Now()
	return nil
}
