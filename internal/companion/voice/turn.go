package voice

import (
	"context"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/base/event"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/companion/voice/pcm"
	"github.com/deskrig/deskrig/internal/companion/voice/prose"
)

const (
	// A long turn is transcribed in pieces: cut at a pause if there is one,
	// and in any case within what the models take.
	longPiece    = 12 * pcm.MicrophoneRate
	longestPiece = 24 * pcm.MicrophoneRate

	// partialStep is the new speech that is worth a new partial text.
	partialStep = 3 * pcm.MicrophoneRate / 2

	// maxTurns bounds those that wait for an engine slower than speech.
	maxTurns = 16
)

// turn is what the person says before they pause. The microphone adds sound
// to it, while its own goroutine finds the words.
type turn struct {
	ctx  context.Context
	drop context.CancelFunc
	done chan struct{}

	// partials is off for an endpoint, which is asked only at pauses.
	partials bool

	// interrupted is what was queued as the turn began, and heard is what we
	// had just said, if we were speaking.
	interrupted []*Speech
	heard       string

	// unfinished is the request so far, if it goes on in the next turn.
	unfinished string

	grown  event.Signal
	mu     sync.Mutex
	pieces [][]int16 // whole, and not yet transcribed
	open   []int16
	ready  int // how much of open is worth transcribing
	over   bool
	breath breath
}

func (m *microphone) startTurn() *turn {
	s := m.service
	t := &turn{done: make(chan struct{}), partials: m.settings.STT.Engine == config.EngineLocal}
	t.ctx, t.drop = context.WithCancel(s.ctx)
	var before *turn
	s.update(func() {
		if s.listening.turns++; s.listening.turns > maxTurns {
			m.close(fault.New(fault.Unavailable,
				"Speech to text cannot keep up on this machine. Choose a smaller model with `deskrig voice setup --stt`."))
		}
		before, s.listening.last = s.listening.last, t
		t.interrupted = slices.Concat(s.listening.silenced, s.speaking.live())
		if s.state.Saying != "" && !m.segmenter.held {
			t.heard = strings.Join(s.speaking.recent, " ")
		}
		if s.speaking.pause != nil {
			s.speaking.pause()
		}
	})
	m.turnsDone.Go(func() {
		defer close(t.done)
		defer t.drop()
		begun := ""
		if before != nil {
			<-before.done
			begun = before.unfinished
		}
		if begun != "" {
			t.interrupted = slices.Concat(before.interrupted, t.interrupted)
		}
		m.deliver(t, begun)
	})
	return t
}

func (t *turn) add(samples []int16, pause bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.open = append(t.open, samples...)
	switch {
	case len(t.open) >= longestPiece || (pause && len(t.open) >= longPiece):
		t.pieces, t.open, t.ready = append(t.pieces, t.open), nil, 0
	case pause || (t.partials && len(t.open) >= t.ready+partialStep):
		t.ready = len(t.open)
	default:
		return
	}
	t.grown.Notify()
}

func (t *turn) end() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.over, t.ready = true, len(t.open)
	t.grown.Notify()
}

// next returns the first piece, if it is whole, or else the ready part of it.
func (t *turn) next() (samples []int16, whole, last bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.pieces) > 0 {
		samples, t.pieces = t.pieces[0], t.pieces[1:]
		return samples, true, false
	}
	return t.open[:t.ready], false, t.over
}

// transcribe returns the words once the turn is over, and reports them on the
// way as they grow.
func (t *turn) transcribe(recognize recognizer, onPartial func(string)) (string, error) {
	var settled, latest string
	covered := 0
	for t.ctx.Err() == nil {
		grown := t.grown.Changed()
		samples, whole, last := t.next()
		if len(samples) > covered {
			words, err := recognize(t.ctx, samples)
			if err != nil {
				return "", err
			}
			if latest, covered = words, len(samples); !last {
				onPartial(join(settled, latest))
			}
		}
		switch {
		case last:
			return join(settled, latest), t.ctx.Err()
		case whole:
			settled, latest, covered = join(settled, latest), "", 0
		default:
			select {
			case <-grown:
			case <-t.ctx.Done():
			}
		}
	}
	return "", t.ctx.Err()
}

// deliver transcribes a turn, and stops us as soon as it holds a person's words. They
// follow those of a request that was begun before a breath.
func (m *microphone) deliver(t *turn, begun string) {
	s := m.service
	accept := func(text string) bool {
		if t.ctx.Err() != nil || prose.Words(text) == "" || repeats(text, t.heard) {
			return false
		}
		stopAll(t.interrupted)
		s.expectReplyTo(m.settings, text)
		return true
	}
	text, err := t.transcribe(m.recognize, func(text string) {
		if accept(text) {
			text = join(begun, text)
			s.update(func() { s.state.Partial = text })
			m.send(text, false)
		}
	})
	if t.ctx.Err() != nil {
		err = nil
	} else {
		s.report(&s.listeningProblem, err)
	}
	request := begun
	if accept(text) {
		request = join(begun, text)
		if m.goesOn(t, request) {
			t.unfinished = request
			s.update(func() { s.listening.turns-- })
			return
		}
	}
	accepted := request != "" && t.ctx.Err() == nil
	// The floor is free before the sink hears of it, so its answer starts at once.
	s.update(func() {
		s.state.Partial = ""
		if s.listening.turns--; s.listening.last == t {
			s.listening.last = nil
		}
		s.listening.delivering = accepted
		if accepted {
			s.listening.cutOff = t.interrupted
		}
	})
	if accepted {
		m.send(request, true)
		s.update(func() { s.listening.delivering, s.listening.cutOff = false, nil })
	}
	if (accepted || err != nil) && m.mode == ModeListen && m.answer == "" {
		m.answer, m.err = request, err
		m.order(abort)
	}
}

func (m *microphone) send(text string, final bool) {
	m.service.mu.Lock()
	sink := m.service.sink
	m.service.mu.Unlock()
	if m.mode != ModeListen {
		sink(Utterance{Text: text, Final: final, CallID: m.callID})
	}
}

// repeats reports whether text is mostly a part of what we said, allowing for
// the mistakes of hearing it through a loudspeaker.
func repeats(text, said string) bool {
	letters, ours := []rune(prose.Words(text)), prose.Words(said)
	size := 4
	if language := prose.Language(text); language == "zh" || language == "ja" {
		size = 2
	}
	if size > 2 && len(letters) <= size {
		// So short a word is part of too many others: "no" of "now".
		return slices.ContainsFunc(strings.Fields(said), func(word string) bool { return prose.Words(word) == string(letters) })
	}
	size = min(size, len(letters))
	found, runs := 0, len(letters)-size+1
	for i := range runs {
		if strings.Contains(ours, string(letters[i:i+size])) {
			found++
		}
	}
	return 3*found >= 2*runs
}

// join puts a space between two texts, except in scripts that have none.
func join(a, b string) string {
	last, _ := utf8.DecodeLastRuneInString(a)
	if a == "" || b == "" || unicode.In(last, unicode.Han, unicode.Hiragana, unicode.Katakana) || strings.ContainsRune("。，！？", last) {
		return a + b
	}
	return a + " " + b
}
