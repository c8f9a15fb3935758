package consent

import (
	"context"
	"slices"
	"strings"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/notify"
	"github.com/deskrig/deskrig/internal/tool"
)

func (b *Broker) askDesktop(ctx context.Context, q *question) {
	labels := make([]string, len(q.Choices))
	for i, choice := range q.Choices {
		labels[i] = label(choice, q.request.Task != "")
	}
	pressed := ""
	if wait, err := b.Notify(ctx, q.request.Desktop(), notify.Message{Title: "Deskrig: allow this?", Body: q.Text}, labels); err == nil {
		pressed = wait()
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if i := slices.Index(labels, pressed); i >= 0 && ctx.Err() == nil {
		b.settle(q, q.Choices[i])
	}
	q.desktop = false
	b.changed.Notify()
}

func label(choice string, inTask bool) string {
	switch {
	case choice == tool.Once:
		return "Allow once"
	case choice == Folder:
		return "Allow in this folder"
	case choice == Task && inTask:
		return "Allow for this task"
	case choice == Task:
		return "Allow for ten minutes"
	}
	return "Refuse"
}

// Answer records a person's choice, made on the page, the overlay or at a terminal.
// It returns the question, and the choice as it was taken.
func (b *Broker) Answer(id, choice string) (Question, string, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	q := b.find(func(q *question) bool { return q.ID == id })
	if err := b.answer(q, choice); err != nil {
		return Question{}, "", err
	}
	return q.Question, q.answer, nil
}

// AnswerFrom records the choice made in the dialog of the caller that was
// asked. An empty choice says that the dialog has failed.
func (b *Broker) AnswerFrom(caller, id, choice string) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	q := b.find(func(q *question) bool { return q.ID == id && q.request.Caller == caller && q.dialog })
	if q != nil && choice == "" {
		q.dialog = false
		b.changed.Notify()
		return nil
	}
	err := b.answer(q, choice)
	if err == nil {
		q.declined = choice == tool.Refuse
	}
	return err
}

func (b *Broker) answer(q *question, choice string) error {
	if q != nil && q.withdrawn != "" {
		return fault.New(fault.NotFound, "That question was withdrawn, since %s.", q.withdrawn)
	}
	if q == nil || q.answer != "" {
		return fault.New(fault.NotFound, "That question is no longer open: it was answered elsewhere, or has expired.")
	}
	// A plain yes is the narrowest choice there is.
	if choice == tool.Once {
		choice = q.Choices[0]
	}
	if !slices.Contains(q.Choices, choice) {
		return fault.New(fault.InvalidArgument, "%.40q is no answer to that question. Choose one of %s.", choice, strings.Join(q.Choices, ", "))
	}
	b.settle(q, choice)
	return nil
}

func (b *Broker) settle(q *question, choice string) {
	q.answer = choice
	q.takeDown()
	q.expiry.Reset(answerLife)
	if choice == Task || choice == Folder {
		b.grant(&q.request, choice)
		// The grant is the answer now, also to others that it covers.
		for _, other := range slices.Clone(b.questions) {
			if other.answer != tool.Refuse && other.withdrawn == "" && b.standing(&other.request) != "" {
				b.remove(other)
			}
		}
	}
	b.changed.Notify()
}
