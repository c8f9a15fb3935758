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

// Mouth is the one way in which speech reaches the person: as text to the
// companions that have a voice of their own, or else through this machine's.
type Mouth struct {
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
func (m *Mouth) Join(hear func(Speech)) (leave func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.companions = append(m.companions, &hear)
	return func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.companions = slices.DeleteFunc(m.companions, func(other *func(Speech)) bool { return other == &hear })
	}
}

// Joined reports whether there is a companion.
func (m *Mouth) Joined() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return len(m.companions) > 0
}

// Say returns at once, with the speech's id. Its channel tells, once, whether it
// was played to its end.
func (m *Mouth) Say(speech Speech) (id string, played <-chan bool) {
	speech.ID = "speak_" + strings.ToLower(rand.Text()[:10])
	m.mu.Lock()
	if len(m.companions) == 0 {
		m.mu.Unlock()
		return speech.ID, m.Play(speech)
	}
	defer m.mu.Unlock()
	if m.unconfirmed == nil {
		m.unconfirmed = map[string]chan bool{}
	}
	confirmed := make(chan bool, 1)
	m.unconfirmed[speech.ID] = confirmed
	for _, hear := range m.companions {
		(*hear)(speech)
	}
	// A companion that never confirms holds nobody up for longer than a slow
	// voice would take.
	time.AfterFunc(2*time.Second+time.Duration(len(speech.Text))*120*time.Millisecond, func() { m.settle(speech.ID, false) })
	return speech.ID, confirmed
}

// Confirm notes that a companion has played a speech, and reports whether that
// was awaited.
func (m *Mouth) Confirm(id string) bool { return m.settle(id, true) }

// Stop ends all speech. A companion gets an empty one that interrupts.
func (m *Mouth) Stop() {
	m.Hush()
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, hear := range m.companions {
		(*hear)(Speech{Interrupt: true, Final: true})
	}
	for _, confirmed := range m.unconfirmed {
		confirmed <- false
	}
	clear(m.unconfirmed)
}

func (m *Mouth) settle(id string, played bool) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	confirmed := m.unconfirmed[id]
	if confirmed != nil {
		confirmed <- played
		delete(m.unconfirmed, id)
	}
	return confirmed != nil
}
