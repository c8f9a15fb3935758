// Package consent puts questions to a person, on every channel at once, and
// keeps the answers for as long as they hold. It knows nothing of which acts
// need one.
package consent

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/deskrig/deskrig/internal/base/event"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/notify"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/tool"
)

const (
	// questionLife is how long a question stays open, and answerLife how long
	// its answer then waits for the retry.
	questionLife = 10 * time.Minute
	answerLife   = 5 * time.Minute

	// These bound what an agent in a loop can put on a person's screen.
	maxOpenPerCaller = 16
	maxQuestions     = 256
)

// The choices besides tool.Once and tool.Refuse.
const (
	Task   = "task"
	Folder = "folder"
)

// Request is an act that needs a person's yes.
type Request struct {
	// Caller and Act bind the answer: it holds for that caller, and for the
	// act with that digest.
	Caller, Act string

	// Task names the caller's current task, if it has one.
	Task string

	// Needs are what a standing answer must cover for nobody to be asked.
	Needs []Need

	// Shown gives the question, without its ID and expiry. It is called only
	// if one is posted.
	Shown func() Question

	// Remedy ends the error when nobody can be asked.
	Remedy string

	// Dialog says that the caller's own client can show the question too, and
	// Seen names one that it has been given already.
	Dialog bool
	Seen   string

	// Desktop is the environment of the desktop to ask on.
	Desktop func() spawn.Env
}

// Question is what the channels show.
type Question struct {
	tool.Question
	Client  string `json:"client"`
	Tool    string `json:"tool"`
	Project string `json:"project"`
	Summary string `json:"summary"`
	Reason  string `json:"reason"`
	Detail  string `json:"detail"`

	// Acts and Reasons are Summary and Reason in their parts, for a channel that
	// has more room and another language. A host's question has neither.
	Acts    []Act    `json:"acts,omitempty"`
	Reasons []string `json:"reasons,omitempty"`

	// A standing answer holds in Folders, if there are any, for LastsMS at most.
	// With InTask it ends with the caller's task.
	Folders []string `json:"folders,omitempty"`
	LastsMS int64    `json:"lasts_ms,omitempty"`
	InTask  bool     `json:"in_task,omitempty"`
}

// Act is one thing that a call would do.
type Act struct {
	Kind string `json:"kind" enum:"run,type,input,read,write,remove,end,more"`
	Text string `json:"text"`

	// Dir is where a command runs, and Program what is typed to.
	Dir     string `json:"dir,omitempty"`
	Program string `json:"program,omitempty"`
}

// question is one that is open, or whose answer has not been used yet.
type question struct {
	Question
	request Request

	// The channels that may still bring an answer.
	dialog, desktop, attended bool

	// declined says that the refusal came from the caller's own client, which
	// may have no person at it.
	declined bool

	answer   string
	expiry   *time.Timer
	takeDown context.CancelFunc
}

// Broker holds the questions and the standing answers. Its zero value is ready.
type Broker struct {
	// Notify asks on a desktop; it is notify.Ask outside tests.
	Notify func(context.Context, spawn.Env, notify.Message, []string) (notify.Wait, error)

	changed event.Signal
	asking  sync.WaitGroup

	mu         sync.Mutex
	questions  []*question
	grants     []grant
	attendants int
	closed     bool
}

// Changed returns a channel that is closed when the open questions change.
func (b *Broker) Changed() <-chan struct{} { return b.changed.Changed() }

// Attend says that a page or an overlay shows the open questions to a person,
// until release is called.
func (b *Broker) Attend() (release func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.attendants++
	for _, q := range b.questions {
		q.attended = true
	}
	return sync.OnceFunc(func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.attendants--
	})
}

// Questions lists the open questions, oldest first.
func (b *Broker) Questions() []Question {
	b.mu.Lock()
	defer b.mu.Unlock()
	open := []Question{}
	for _, q := range b.questions {
		if q.answer == "" && q.reachable() {
			open = append(open, q.Question)
		}
	}
	return open
}

// Asking reports whether any question is open.
func (b *Broker) Asking() bool { return len(b.Questions()) > 0 }

// A page that was open stays a channel, since it may only be reloading.
func (q *question) reachable() bool { return q.dialog || q.desktop || q.attended }

func (b *Broker) find(is func(*question) bool) *question {
	if i := slices.IndexFunc(b.questions, is); i >= 0 {
		return b.questions[i]
	}
	return nil
}

// Check returns the choice that allows a request, without using it up. If
// there is none yet it returns the open question, which it posts if need be.
// A refusal, and the lack of anybody to ask, are errors.
func (b *Broker) Check(r *Request) (choice string, open *tool.Question, err error) {
	same := func(q *question) bool { return q.request.Caller == r.Caller && q.request.Act == r.Act }
	var shown *Question
	b.mu.Lock()
	defer b.mu.Unlock()
	q := b.find(same)
	if choice := b.standing(r); choice != "" && (q == nil || q.answer != tool.Refuse) {
		b.remove(q)
		return choice, nil, nil
	}
	if q == nil {
		// A diff may take long to make.
		b.mu.Unlock()
		shown = new(r.Shown())
		b.mu.Lock()
		q = b.find(same)
	}
	if q == nil {
		if q, err = b.post(r, shown); err != nil {
			return "", nil, err
		}
	}
	switch q.dialog = q.dialog || r.Dialog && r.Seen != q.ID; {
	case q.declined:
		b.remove(q)
		return "", nil, fault.New(fault.ConsentDenied, "The client declined: the person said no, or it runs unattended. %s Do not try another way. %s", q.Reason, r.Remedy)
	case q.answer == tool.Refuse:
		b.remove(q)
		return "", nil, fault.New(fault.ConsentDenied, "The person said no. %s Do not try another way; ask them what they want instead.", q.Reason)
	case q.answer != "":
		return q.answer, nil, nil
	case !q.reachable():
		b.remove(q)
		return "", nil, fault.New(fault.ConsentUnavailable, "%s That needs a person's consent, and there is nobody to ask: the client shows no dialogs, no page is open (deskrig open), and no desktop answers. %s", q.Reason, r.Remedy)
	}
	return "", new(q.Question.Question), nil
}

// Spend uses up the answers to these acts of a caller. It fails if another
// call has used one since Check, so that one yes never runs two calls.
func (b *Broker) Spend(requests ...*Request) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, r := range requests {
		q := b.find(func(q *question) bool {
			return q.request.Caller == r.Caller && q.request.Act == r.Act && q.answer != "" && q.answer != tool.Refuse
		})
		if q == nil && b.standing(r) == "" {
			return false
		}
		b.remove(q)
	}
	return true
}

// Wait returns true once a question is no longer open, and false if ctx ends.
func (b *Broker) Wait(ctx context.Context, id string) bool {
	for {
		changed := b.Changed()
		if !slices.ContainsFunc(b.Questions(), func(q Question) bool { return q.ID == id }) {
			return true
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return false
		}
	}
}

func (b *Broker) post(r *Request, shown *Question) (*question, error) {
	open := 0
	for _, q := range b.questions {
		if q.request.Caller == r.Caller && q.answer == "" {
			open++
		}
	}
	if b.closed {
		return nil, fault.New(fault.Unavailable, "Deskrig is stopping. Try again.")
	}
	if open >= maxOpenPerCaller || len(b.questions) >= maxQuestions {
		return nil, fault.New(fault.Busy, "Too many questions are waiting for a person already. Wait for their answers before asking for more.")
	}
	q := &question{Question: *shown, request: *r, attended: b.attendants > 0, desktop: true}
	q.describeGrant()
	q.request.Shown = nil // it holds the call's arguments, which may be large
	q.ID, q.Expires = "ask_"+strings.ToLower(rand.Text()), time.Now().Add(questionLife)
	q.expiry = time.AfterFunc(questionLife, func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.remove(q)
	})
	var ctx context.Context
	ctx, q.takeDown = context.WithCancel(context.Background())
	b.asking.Go(func() { b.askDesktop(ctx, q) })
	b.questions = append(b.questions, q)
	b.changed.Notify()
	return q, nil
}

func (b *Broker) remove(q *question) {
	if i := slices.Index(b.questions, q); i >= 0 {
		q.takeDown()
		q.expiry.Stop()
		b.questions = slices.Delete(b.questions, i, i+1)
		b.changed.Notify()
	}
}

// Close takes every question down.
func (b *Broker) Close() {
	b.mu.Lock()
	b.closed = true
	for len(b.questions) > 0 {
		b.remove(b.questions[0])
	}
	b.mu.Unlock()
	b.asking.Wait()
}
