package voice

import (
	"context"
	"sync"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/notify"
)

const (
	sendButton  = "Send and close"
	closeButton = "Close"
)

// Shown says that a display is on screen which shows whether the microphone is
// open, until release is called. Without one, a notification shows it.
func (s *Service) Shown() (release func()) {
	s.update(func() { s.displays++ })
	return sync.OnceFunc(func() { s.update(func() { s.displays-- }) })
}

// show makes sure that the person can see that the microphone is open, from
// now until takeDown. If that stops being so, it closes the microphone.
func (m *microphone) show(ctx context.Context) (takeDown func(), err error) {
	s := m.service
	showing, takeDown := context.WithCancel(context.WithoutCancel(ctx))
	var hideNotice context.CancelFunc
	follow := func() (err error) {
		s.mu.Lock()
		displayed := s.displays > 0
		s.mu.Unlock()
		if !displayed && hideNotice == nil {
			hideNotice, err = m.notice(showing)
		} else if displayed && hideNotice != nil {
			hideNotice()
			hideNotice = nil
		}
		return err
	}
	changed := s.Changed()
	if err := follow(); err != nil {
		takeDown()
		return nil, err
	}
	s.work.Go(func() {
		for {
			select {
			case <-showing.Done():
				return
			case <-changed:
			}
			changed = s.Changed()
			if err := follow(); err != nil {
				m.close(err)
				return
			}
		}
	})
	return takeDown, nil
}

// notice raises a notification that stays. However the person gets rid of it,
// the microphone closes.
func (m *microphone) notice(ctx context.Context) (hide context.CancelFunc, err error) {
	ctx, hide = context.WithCancel(ctx)
	message := notify.Message{Title: "Deskrig is listening", Body: "The microphone is open, and what you say goes to your agent."}
	wait, err := notify.Ask(ctx, m.settings.env, message, []string{sendButton, closeButton})
	if err != nil {
		hide()
		return nil, fault.New(fault.Unavailable,
			"The microphone stays closed, because nothing on this desktop can show that it is open. "+
				"Start `deskrig companion`, or open the page with `deskrig open`.")
	}
	m.service.work.Go(func() {
		switch pressed := wait(); {
		case ctx.Err() != nil:
		case pressed == sendButton:
			m.order(finish)
		default:
			m.order(abort)
		}
	})
	return hide, nil
}
