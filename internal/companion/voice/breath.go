package voice

// longestRequest bounds, in bytes, what is joined over breaths: a radio never stops.
const longestRequest = 4096

// breath is the quiet after a turn of a call. It is counted in frames, so a slow
// transcription does not make it seem longer than it was.
type breath struct {
	going  bool
	frames int

	// followed says that more speech ended it.
	followed bool
}

func (t *turn) changeBreath(change func(*breath)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change(&t.breath)
	t.grown.Notify()
}

func (m *microphone) startBreath() {
	m.breathing = m.turn
	m.breathing.changeBreath(func(b *breath) { b.going = true })
}

func (m *microphone) countBreath() {
	if m.breathing != nil {
		m.breathing.changeBreath(func(b *breath) { b.frames++ })
	}
}

func (m *microphone) endBreath(followed bool) {
	if m.breathing != nil {
		m.breathing.changeBreath(func(b *breath) { b.going, b.followed = false, followed })
		m.breathing = nil
	}
}

// goesOn waits to see whether the person only drew breath after a turn.
func (m *microphone) goesOn(t *turn, request string) bool {
	extraPauses := m.service.options.ExtraPauses
	if extraPauses == nil || len(request) > longestRequest {
		return false
	}
	longest := extraPauses(request) * silenceFrames(m.settings)
	for t.ctx.Err() == nil {
		changed := t.grown.Changed()
		t.mu.Lock()
		quiet := t.breath
		t.mu.Unlock()
		if !quiet.going || quiet.frames >= longest {
			return quiet.followed && quiet.frames < longest
		}
		select {
		case <-changed:
		case <-t.ctx.Done():
		}
	}
	return false
}
