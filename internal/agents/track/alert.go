package track

import (
	"cmp"

	"github.com/deskrig/deskrig/internal/agents/launch"
	"github.com/deskrig/deskrig/internal/agents/roster"
	"github.com/deskrig/deskrig/internal/base/notify"
)

// maxAlerts bounds the notifications that wait for a slow desktop.
const maxAlerts = 8

// alert tells the desktop of an agent that nobody watches. An agent outside our
// terminals has its own window, and the end of a child's turn is its parent's news.
func (t *Tracker) alert(e *entry) {
	state := e.status.state
	if e.session == nil || state == roster.Working || (e.agent.Depth > 0 && !e.status.asking) {
		return
	}
	what := map[roster.State]string{
		roster.WaitingApproval: "is waiting for approval", roster.WaitingInput: "is waiting for input",
		roster.Finished: "has finished", roster.Failed: "has failed",
	}[state]
	title := e.agent.Name
	if kind, err := launch.Lookup(e.agent.Kind); err == nil {
		title = kind.Title
	}
	send := func() {
		info := e.session.Info()
		if t.watched() || info.Viewers > 0 {
			return
		}
		message := notify.Message{Title: title + " " + what, Body: cmp.Or(info.Name, info.ID) + " in " + info.Project}
		// Without a desktop, the state is still in the list of sessions.
		_ = notify.Send(t.life, e.session.Env(), message)
	}
	select {
	case t.alerts <- send:
	default:
	}
}

func (t *Tracker) sendAlerts() {
	for {
		select {
		case send := <-t.alerts:
			send()
		case <-t.life.Done():
			return
		}
	}
}
