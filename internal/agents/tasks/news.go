package tasks

import "slices"

// Deliver notes how a task stands that is typed to an agent. A new need for a person
// is a step, and news for its sender.
func (q *Queue) Deliver(id string, delivery Delivery) {
	_, _ = q.update(id, func(t *Task) error { // if it cannot be stored, the task's end still tells
		if t.State.Ended() {
			return nil
		}
		if delivery.Needs != t.Needs {
			t.News = delivery.Needs != "" && t.Sender != ""
		}
		if delivery.Needs != t.Needs && delivery.Needs != "" {
			t.addStep(StepNeeds, delivery.Needs)
		}
		t.Delivery = delivery
		return nil
	})
}

// Sent returns the tasks of a sender that are open or whose reply it has not fetched, the oldest first.
func (q *Queue) Sent(sender string) (sent []Task) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, task := range q.tasks {
		if task.Sender == sender && (task.Unread || !task.State.Ended()) {
			sent = append(sent, *task)
		}
	}
	return sent
}

// Fetched notes that a sender has been shown a task as it stood.
func (q *Queue) Fetched(seen Task) {
	if !seen.News && !seen.Unread {
		return
	}
	_, _ = q.update(seen.ID, func(t *Task) error { // at worst it is told twice
		if t.State == seen.State && t.Needs == seen.Needs {
			t.News, t.Unread = false, false
		}
		return nil
	})
}

// TakeNews returns, once, the tasks of a sender that have ended or need a person.
func (q *Queue) TakeNews(sender string) (news []Task) {
	if q.involved.Load() == 0 {
		return nil
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, task := range q.tasks {
		if task.News && task.Sender == sender {
			news = append(news, *task)
			_ = q.change(task, func(t *Task) { t.News = false }) // as above
		}
	}
	return news
}

// workingFor returns the holder of the person's latest task that an utterance can be about, or "".
func (q *Queue) workingFor(spoken *Task) string {
	for _, task := range slices.Backward(q.tasks) {
		sameProject := spoken.Project == "" || task.Project == "" || spoken.Project == task.Project
		if task.State == Working && task.Sender == "" && sameProject {
			return task.AgentID
		}
	}
	return ""
}

// spokenOver reports whether an utterance still waits for the agent that it was spoken over.
func (q *Queue) spokenOver(task *Task) bool { return task.Over != "" && len(q.heldBy(task.Over)) > 0 }

// Interjected reports whether words that were spoken over an agent wait for it, and
// whether they can be taken yet. The agent holds its tasks under one of the ids.
func (q *Queue) Interjected(ids []string) (spoken, ready bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	ready = len(q.interjections(ids, Queued)) > 0
	return ready || len(q.interjections(ids, Preparing)) > 0, ready
}

func (q *Queue) interjections(ids []string, state State) (spoken []*Task) {
	for _, task := range q.tasks {
		if task.State == state && slices.Contains(ids, task.Over) && q.spokenOver(task) {
			spoken = append(spoken, task)
		}
	}
	return spoken
}

// TakeInterjections returns, once, what the person said while an agent was working.
// Each becomes a part of the task in hand, whose reply answers both. If that ends
// first, they stay tasks of their own.
func (q *Queue) TakeInterjections(ids func() []string) (taken []Task) {
	if q.involved.Load() == 0 {
		return nil
	}
	holders := ids()
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, spoken := range q.interjections(holders, Queued) {
		held := q.heldBy(spoken.Over)
		current := held[len(held)-1]
		err := q.change(spoken, func(t *Task) {
			t.State, t.Agent = Done, current.Agent
			t.addStep(StepStarted, current.Agent+" has heard it, and answers with its task.")
		})
		if err != nil {
			break
		}
		taken = append(taken, *spoken)
		_ = q.change(current, func(t *Task) { t.Aloud, t.Spoken = true, false }) // at worst the answer is only shown
	}
	return taken
}
