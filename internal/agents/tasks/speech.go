package tasks

import (
	"crypto/rand"
	"slices"
	"strings"
	"sync"
	"time"
)

// Speech is something to be said to the person.
type Speech struct {
	ID        string `json:"speak_id"`
	Text      string `json:"text"`
	Utterance string `json:"utterance_id,omitempty"`
	Final     bool   `json:"final"`
	Interrupt bool   `json:"interrupt"`
}

// SpeechRouter is the one way in which speech reaches the person: as text to the
// companions that have a voice of their own, or else through this machine's.
type SpeechRouter struct {
	// Play queues a speech on this machine. Its channel tells, once, whether it
	// was played to its end. Hush drops all that is queued there.
	Play func(Speech) (played <-chan bool)
	Hush func() bool

	mu          sync.Mutex
	companions  []*func(Speech)
	unconfirmed map[string]chan bool
}

// Join has every speech passed to a companion, which must not block, until
// leave is called.
func (r *SpeechRouter) Join(hear func(Speech)) (leave func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.companions = append(r.companions, &hear)
	return func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.companions = slices.DeleteFunc(r.companions, func(other *func(Speech)) bool { return other == &hear })
	}
}

// Joined reports whether there is a companion.
func (r *SpeechRouter) Joined() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.companions) > 0
}

// Say returns at once, with the speech's id. Its channel tells, once, whether it
// was played to its end.
func (r *SpeechRouter) Say(speech Speech) (id string, played <-chan bool) {
	speech.ID = "speak_" + strings.ToLower(rand.Text()[:10])
	r.mu.Lock()
	if len(r.companions) == 0 {
		r.mu.Unlock()
		return speech.ID, r.Play(speech)
	}
	defer r.mu.Unlock()
	if r.unconfirmed == nil {
		r.unconfirmed = map[string]chan bool{}
	}
	confirmed := make(chan bool, 1)
	r.unconfirmed[speech.ID] = confirmed
	for _, hear := range r.companions {
		(*hear)(speech)
	}
	// A companion that never confirms holds nobody up for longer than a slow
	// voice would take.
	time.AfterFunc(2*time.Second+time.Duration(len(speech.Text))*120*time.Millisecond, func() { r.settle(speech.ID, false) })
	return speech.ID, confirmed
}

// Confirm notes that a companion has played a speech, and reports whether that
// was awaited.
func (r *SpeechRouter) Confirm(id string) bool { return r.settle(id, true) }

// Stop ends all speech. A companion gets an empty one that interrupts.
func (r *SpeechRouter) Stop() {
	r.Hush()
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, hear := range r.companions {
		(*hear)(Speech{Interrupt: true, Final: true})
	}
	for _, confirmed := range r.unconfirmed {
		confirmed <- false
	}
	clear(r.unconfirmed)
}

func (r *SpeechRouter) settle(id string, played bool) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	confirmed := r.unconfirmed[id]
	if confirmed != nil {
		confirmed <- played
		delete(r.unconfirmed, id)
	}
	return confirmed != nil
}
