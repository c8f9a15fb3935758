package companion

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/deskrig/deskrig/internal/agents/tasks"
	"github.com/deskrig/deskrig/internal/companion/edge"
	"github.com/deskrig/deskrig/internal/tool"
)

// longestPause keeps a "wait" that the person has forgotten from silencing agents for good.
const longestPause = 10 * time.Minute

// pause lasts from the person's "wait" until their next request or, if that is
// "go on", until the rest has been said. companion_speak waits for its end.
type pause struct {
	// unsaid is what "go on" says.
	unsaid []string

	// passedOn says that an agent was given the "wait", and so needs the "go on" too.
	passedOn bool
	resumed  bool
	expiry   *time.Timer

	// played tells, once over has closed, whether all of unsaid was heard.
	over   chan struct{}
	played bool
}

// pauses has the pause in progress, and the calls of companion_speak.
type pauses struct {
	mu       sync.Mutex
	latest   *pause
	speaking map[*SpeakInput]bool
}

func (s *pauses) current() *pause {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.latest
}

// begin leaves a pause as it is if the person only repeats themselves.
func (s *pauses) begin(unsaid []string, passedOn bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.latest != nil && !s.latest.resumed {
		s.latest.passedOn = s.latest.passedOn || passedOn
		return
	}
	p := &pause{unsaid: unsaid, passedOn: passedOn, over: make(chan struct{})}
	p.expiry = time.AfterFunc(longestPause, func() { s.end(p, false) })
	s.latest = p
}

// resume returns the pause that the edge tier can end by itself, or nil.
func (s *pauses) resume() *pause {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.latest
	if p == nil || p.passedOn || p.resumed {
		return nil
	}
	p.resumed = true
	p.expiry.Stop()
	return p
}

// end takes nil too, and a pause that has ended already.
func (s *pauses) end(p *pause, played bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if p == nil {
		return
	}
	if s.latest == p {
		s.latest = nil
	}
	select {
	case <-p.over:
	default:
		p.expiry.Stop()
		p.played = played
		close(p.over)
	}
}

// enter notes a call of companion_speak until leave is called.
func (s *pauses) enter(call *SpeakInput) (leave func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.speaking == nil {
		s.speaking = map[*SpeakInput]bool{}
	}
	s.speaking[call] = true
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.speaking, call)
	}
}

func (s *pauses) calls() []*SpeakInput {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Keys(s.speaking))
}

// steer pauses or resumes if the person asks for that. It returns what they ask for,
// and whether an agent is to get it.
func (t *Toolset) steer(in SendInput) (intent edge.Intent, deferred bool) {
	switch intent = edge.Classify(in.Text); intent {
	case edge.Pause:
		return t.pause(in.Voice)
	case edge.Resume:
		p := t.pauses.resume()
		if p == nil {
			return edge.Task, true
		}
		t.sayTheRest(p)
		return intent, false
	}
	return intent, intent.Deferred()
}

func (t *Toolset) pause(spoken bool) (intent edge.Intent, deferred bool) {
	// An agent that waits in companion_speak is paused by staying there. Any other must be told.
	calls := t.pauses.calls()
	forPerson := func(task tasks.Task) bool { return task.Sender == "" }
	mustTell := len(calls) == 0 && slices.ContainsFunc(t.Queue.List(tasks.Working), forPerson)
	if mustTell && !spoken { // only what is spoken reaches an agent at work
		return edge.Task, true
	}
	unsaid := t.Unsaid()
	if t.Speech.Joined() { // a companion with its own voice does not tell how far it has got
		for _, call := range calls {
			unsaid = append(unsaid, call.Text)
		}
	}
	if mustTell || len(calls) > 0 || len(unsaid) > 0 {
		t.pauses.begin(unsaid, mustTell)
	}
	t.Speech.Stop()
	return edge.Pause, mustTell
}

func (t *Toolset) sayTheRest(p *pause) {
	var outcomes []<-chan bool
	for i, text := range p.unsaid {
		_, played := t.Speech.Say(tasks.Speech{Text: text, Final: i == len(p.unsaid)-1})
		outcomes = append(outcomes, played)
	}
	t.background.Go(func() {
		all := true
		for _, played := range outcomes {
			select {
			case done := <-played:
				all = all && done
			case <-t.Life.Done():
				all = false
			}
		}
		t.pauses.end(p, all)
	})
}

// outwaitPause returns when the person has finished speaking and no pause is in
// progress, or they have words for the caller. Played says that a pause ended with
// the rest being heard, and paused that ctx ended first.
func (t *Toolset) outwaitPause(ctx context.Context, c *tool.Caller) (played, paused bool) {
	for {
		t.letPersonFinish(ctx, c)
		p := t.pauses.current()
		if spoken, _ := t.Queue.Interjected(holders(c)); spoken || p == nil {
			return false, false
		}
		select {
		case <-p.over:
			if p.played {
				return true, false
			}
		case <-ctx.Done():
			return false, true
		}
	}
}
