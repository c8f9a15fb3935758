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

	// Gone has channels that close when whoever asks has gone.
	Gone []<-chan struct{}

	// Needs are what a standing answer must cover for nobody to be asked.
	Needs []Need

	// Shown gives the question, without its ID and expiry. It is called only
	// if one is posted.
	Shown func() Question

	// Remedy ends the error when nobody can be asked.
	Remedy string

	// Dialog says that the caller's own client can show the question too, and
	// Seen names one that the call has been given, or has waited for, already.
	Dialog bool
	Seen   string

	// Desktop is the environment of the desktop to ask on.
	Desktop func() spawn.Env
}

// asked reports whether a question is this request's.
func (r *Request) asked(q *question) bool {
	return q.request.Caller == r.Caller && q.request.Act == r.Act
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

	// Kept says that its call has failed, since nobody could be asked. An answer holds for a repeat.
	Kept bool `json:"kept,omitempty"`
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

	// withdrawn, if set, says why. waiting counts the calls in Wait.
	withdrawn string
	waiting   int

	answer   string
	expiry   *time.Timer
	takeDown context.CancelFunc
	removed  chan struct{}
}

func (q *question) isOpen() bool { return q.answer == "" && q.withdrawn == "" }

// Broker holds the questions and the standing answers. Its zero value is ready.
type Broker struct {
	// Notify asks on a desktop; it is notify.Ask outside tests.
	Notify func(context.Context, spawn.Env, notify.Message, []string) (notify.Wait, error)

	// Keeps says that a person can come for the questions later, with deskrig approve.
	Keeps bool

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
		if q.isOpen() && (q.Kept || q.reachable()) {
			open = append(open, q.Question)
		}
	}
	return open
}

// Asking reports whether a question may be on a screen.
func (b *Broker) Asking() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.find(func(q *question) bool { return q.isOpen() && q.reachable() }) != nil
}

// Busy reports whether a question, or an answer that has not been used, would be lost with the daemon.
func (b *Broker) Busy() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.find(func(q *question) bool { return q.withdrawn == "" }) != nil
}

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
// A refusal is that choice with an error; the lack of anybody to ask is an error.
func (b *Broker) Check(r *Request) (choice string, open *tool.Question, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	q := b.find(r.asked)
	if q != nil && q.withdrawn != "" && q.ID == r.Seen {
		return "", nil, fault.New(fault.ConsentDenied, "The question was withdrawn, since %s. Nothing was done.", q.withdrawn)
	}
	if choice := b.standing(r); choice != "" && (q == nil || q.answer != tool.Refuse) {
		b.remove(q)
		return choice, nil, nil
	}
	if q == nil || q.withdrawn != "" {
		q, err = b.post(r)
		if err != nil {
			return "", nil, err
		}
	} else if q.Kept && q.isOpen() && q.ID != r.Seen {
		b.offer(q) // somebody may be there by now
	}
	q.dialog = q.dialog || (r.Dialog && r.Seen != q.ID)
	return b.stateOf(q)
}

func (b *Broker) stateOf(q *question) (choice string, open *tool.Question, err error) {
	remedy := q.request.Remedy
	switch {
	case q.declined:
		b.remove(q)
		return tool.Refuse, nil, fault.New(fault.ConsentDenied,
			"The client declined: the person said no, or it runs unattended. %s Do not try another way. %s", q.Reason, remedy)
	case q.answer == tool.Refuse:
		b.remove(q)
		return tool.Refuse, nil, fault.New(fault.ConsentDenied,
			"The person said no. %s Do not try another way; ask them what they want instead.", q.Reason)
	case q.answer != "":
		return q.answer, nil, nil
	case q.reachable():
		return "", new(q.Question.Question), nil
	case b.Keeps:
		q.Kept = true
		b.changed.Notify()
		remedy = "The question is kept for ten minutes: once a person has answered it with `deskrig approve`, repeat the call. " + remedy
	default:
		b.remove(q)
	}
	return "", nil, fault.New(fault.ConsentUnavailable, "%s That needs a person's consent, and there is nobody to ask: "+
		"the client shows no dialogs, no page is open (deskrig open), and no desktop answers. %s", q.Reason, remedy)
}

// Spend uses up the answers to these acts of a caller. It fails if another
// call has used one since Check, so that one yes never runs two calls.
func (b *Broker) Spend(requests ...*Request) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, r := range requests {
		q := b.find(func(q *question) bool {
			return r.asked(q) && q.answer != "" && q.answer != tool.Refuse
		})
		if q == nil && b.standing(r) == "" {
			return false
		}
		b.remove(q)
	}
	return true
}

// Wait returns true once no answer to a question is to be expected, and false if ctx ends.
func (b *Broker) Wait(ctx context.Context, id string) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	q := b.find(func(q *question) bool { return q.ID == id })
	if q == nil {
		return true
	}
	q.waiting++
	defer func() { q.waiting-- }()
	for q.isOpen() && q.reachable() && !event.Closed(q.removed) {
		if ctx.Err() != nil {
			return false
		}
		changed := b.Changed()
		b.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
		}
		b.mu.Lock()
	}
	return true
}

// post returns a request's new question. It lets go of the lock meanwhile, since a diff may take long to make.
func (b *Broker) post(r *Request) (*question, error) {
	b.mu.Unlock()
	shown := r.Shown()
	b.mu.Lock()
	known := b.find(r.asked)
	if known != nil && known.withdrawn == "" {
		return known, nil
	}
	b.remove(known)
	if b.closed {
		return nil, fault.New(fault.Unavailable, "Deskrig is stopping. Try again.")
	}
	isOwn := func(q *question) bool { return q.request.Caller == r.Caller && q.isOpen() }
	if !b.makeRoom(maxOpenPerCaller, isOwn) || !b.makeRoom(maxQuestions, func(*question) bool { return true }) {
		return nil, fault.New(fault.Busy, "Too many questions are waiting for a person already. Wait for their answers before asking for more.")
	}
	q := &question{Question: shown, request: *r, removed: make(chan struct{})}
	q.describeGrant()
	q.request.Shown = nil // it holds the call's arguments, which may be large
	q.ID = "ask_" + strings.ToLower(rand.Text())
	q.expiry = time.AfterFunc(questionLife, func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.remove(q)
	})
	b.questions = append(b.questions, q)
	b.offer(q)
	b.watch(q)
	return q, nil
}

// makeRoom reports whether fewer than limit questions count. If need be it drops the oldest that no call waits for.
func (b *Broker) makeRoom(limit int, counts func(*question) bool) bool {
	count := 0
	for _, q := range b.questions {
		if counts(q) {
			count++
		}
	}
	if count < limit {
		return true
	}
	spare := b.find(func(q *question) bool { return counts(q) && (q.withdrawn != "" || (q.Kept && q.isOpen())) })
	b.remove(spare)
	return spare != nil
}

// offer puts a question on the channels that there are now.
func (b *Broker) offer(q *question) {
	q.Kept = false
	q.attended = b.attendants > 0
	q.desktop = true
	q.Expires = time.Now().Add(questionLife)
	q.expiry.Reset(questionLife)
	if q.takeDown != nil {
		q.takeDown()
	}
	ctx, takeDown := context.WithCancel(context.Background())
	q.takeDown = takeDown
	b.asking.Go(func() { b.askDesktop(ctx, q) })
	b.changed.Notify()
}

func (b *Broker) remove(q *question) {
	if i := slices.Index(b.questions, q); i >= 0 {
		q.takeDown()
		q.expiry.Stop()
		close(q.removed)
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
