package consent

// withdraw makes a question unanswerable, and voids an answer that has not been
// used. The question stays on record until it expires, for a call that still waits.
func (b *Broker) withdraw(q *question, why string) {
	if q == nil || q.withdrawn != "" {
		return
	}
	q.withdrawn = why
	q.answer = ""
	q.takeDown()
	b.changed.Notify()
}

// Withdraw ends the questions of a call that was cancelled, unless a like call still waits for them.
func (b *Broker) Withdraw(requests ...*Request) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, r := range requests {
		b.cancel(b.find(r.asked))
	}
}

// WithdrawFrom is Withdraw for the one question that a caller's dialog was given.
func (b *Broker) WithdrawFrom(caller, id string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.cancel(b.find(func(q *question) bool { return q.ID == id && q.request.Caller == caller }))
}

func (b *Broker) cancel(q *question) {
	if q != nil && q.waiting == 0 {
		b.withdraw(q, "its call was cancelled")
	}
}

// WithdrawTask ends the questions that were asked for a task.
func (b *Broker) WithdrawTask(task string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, q := range b.questions {
		if q.request.Task == task && task != "" {
			b.withdraw(q, "its task was cancelled")
		}
	}
}

// watch withdraws a question once whoever asked it has gone.
func (b *Broker) watch(q *question) {
	for _, gone := range q.request.Gone {
		b.asking.Go(func() {
			select {
			case <-gone:
				b.mu.Lock()
				defer b.mu.Unlock()
				b.withdraw(q, "its agent has gone")
			case <-q.removed:
			}
		})
	}
}
