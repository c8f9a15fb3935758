package pipeline

import (
	"context"
	"crypto/sha256"
	"encoding/json"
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
	return c.caller.Creator == nil && !c.who.escapee && c.caller.Via != tool.ViaBridge
}

func (c *call) deliverAnswer() error {
	if !c.hasDialog() {
		return fault.New(fault.PolicyDenied, "Only a person may answer. The question is on the page (deskrig open) and the desktop.")
	}
	return c.Consent.AnswerFrom(c.who.key, c.request.Answer.ID, c.request.Answer.Choice)
}

// consentRequest fills in what all of a call's requests share.
func (c *call) consentRequest(act string, shown func() consent.Question) *consent.Request {
	r := &consent.Request{Caller: c.who.key, Act: act, Shown: shown, Dialog: c.request.CanAsk && c.hasDialog(), Desktop: c.desktop()}
	if c.request.Answer != nil {
		r.Seen = c.request.Answer.ID
	}
	if c.TaskOf != nil {
		r.Task = c.TaskOf(c.caller)
	}
	return r
}

// obtain returns neither a question nor an error if the call may run.
func (c *call) obtain() (open *tool.Question, err error) {
	concerns := c.verdict.Concerns
	if len(concerns) == 0 {
		return nil, nil
	}
	var needs []consent.Need
	var remedies []string
	for _, concern := range concerns {
		needs = append(needs, consent.Need{Subject: concern.Subject, Folder: concern.Folder})
		if len(remedies) < 3 && !slices.Contains(remedies, concern.Remedy) {
			remedies = append(remedies, concern.Remedy)
		}
	}
	rounds := 1
	if c.verdict.Twice {
		rounds, needs = 2, nil
	}
	// Asking for every click would leave a person no time to watch.
	forTask := !slices.ContainsFunc(needs, func(n consent.Need) bool { return n.Subject != policy.Input })
	for {
		var requests []*consent.Request
		choice := ""
		for round := range rounds {
			r := c.consentRequest(fmt.Sprint(round, c.digest()), func() consent.Question { return c.question(consent.Choices(needs, forTask), round > 0) })
			r.Needs, r.Remedy = needs, strings.Join(remedies, " ")
			if choice, open, err = c.Consent.Check(r); open != nil || err != nil {
				if err != nil {
					c.Consent.Spend(requests...) // a first yes does not outlive a no
				}
				return open, err
			}
			requests = append(requests, r)
		}
		if c.Consent.Spend(requests...) {
			c.consent = choice
			return nil, nil
		}
	}
}

// digest stands for the exact act: the arguments, however they are spelled,
// and what they resolve to.
func (c *call) digest() string {
	var args any
	if json.Unmarshal(c.request.Args, &args) != nil { // the socket leaves the syntax to its clients
		args = c.request.Args
	}
	e := c.effects
	act := []any{c.request.Tool, args, e.Reads, e.Writes, e.Kills, e.Project, c.verdict.Concerns}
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
	pending := tool.Failure(fault.New(fault.ConsentPending, "A person has been asked for consent, and has not answered yet. Nothing was done. Repeat the same call to go on waiting; it runs once they agree."))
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
	if !c.Consent.Wait(ctx, open.ID) || ctx.Err() != nil {
		return &pending
	}
	c.started = time.Now()
	return nil
}
