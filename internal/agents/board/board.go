// Package board keeps what the person's board needs beyond the queue: work that is
// yet to start, the worktree of each card, and what became of it. It arranges the
// queue's tasks into cards and columns. It knows nothing of tools, git or the page.
package board

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/deskrig/deskrig/internal/agents/tasks"
	"github.com/deskrig/deskrig/internal/base/event"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/store"
)

// Limits on the cards that have not started.
const (
	maxWaiting     = 200
	maxWaitingSize = 4 << 20
)

// Outcome is how the person has closed a card.
type Outcome string

// Accepted is for work outside a worktree, and for a failure that has been seen.
const (
	Merged    Outcome = "merged"
	Discarded Outcome = "discarded"
	Accepted  Outcome = "accepted"
)

// Record is what is stored of a card. A task that came another way has none, until the
// person acts on it; its card then keeps the task's ID.
type Record struct {
	ID      string    `json:"card_id"`
	Text    string    `json:"text"`
	Project string    `json:"project,omitempty"`
	Created time.Time `json:"created"`

	// Kind is the client or profile to start. Without one, any agent may take it.
	Kind string `json:"kind,omitempty"`

	// Worktree is the name of its own checkout, and Folder its path once it is made.
	Worktree string `json:"worktree,omitempty"`
	Folder   string `json:"folder,omitempty"`

	// Tasks are those that were sent for it. Problem is why the latest try sent none.
	Tasks   []string `json:"tasks,omitempty"`
	Problem string   `json:"problem,omitempty"`

	Outcome Outcome   `json:"outcome,omitempty"`
	Closed  time.Time `json:"closed,omitzero"`
}

// Board is the records, over one queue.
type Board struct {
	event.Signal
	queue *tasks.Queue

	mu       sync.Mutex
	file     store.Value[[]Record]
	sendings map[string]*Sending
}

// New returns the board that is stored at path, without touching it.
func New(path string, queue *tasks.Queue) *Board {
	return &Board{queue: queue, file: store.Value[[]Record]{Path: path, Version: 1}, sendings: map[string]*Sending{}}
}

// Cards returns every card, the oldest first.
func (b *Board) Cards() ([]Card, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	_, cards, err := b.read()
	return cards, err
}

func (b *Board) read() ([]Record, []Card, error) {
	records, err := b.file.Read()
	return records, arrange(records, b.sendings, b.queue.List()), err
}

func find(cards []Card, id string) (Card, error) {
	at := slices.IndexFunc(cards, func(card Card) bool { return card.ID == id })
	if at < 0 {
		return Card{}, fault.New(fault.NotFound, "There is no card %.60q. It may have been deleted in another window.", id)
	}
	return cards[at], nil
}

// Add stores a card that has not started, and returns its ID.
func (b *Board) Add(record Record, ownWorktree bool) (string, error) {
	if err := tasks.CheckText(record.Text); err != nil {
		return "", err
	}
	random := strings.ToLower(rand.Text()[:10])
	record.ID = "card_" + random
	record.Created = time.Now()
	if ownWorktree {
		record.Worktree = slug(record.Text) + "-" + random[:4]
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	records, cards, err := b.read()
	if err != nil {
		return "", err
	}
	count, size := 0, len(record.Text)
	for _, other := range records {
		if len(other.Tasks) == 0 && other.Outcome == "" {
			count++
			size += len(other.Text)
		}
	}
	if count >= maxWaiting || size > maxWaitingSize {
		return "", fault.New(fault.Busy, "%d cards of %d KiB in all wait to start. Start or delete some.", count, size>>10)
	}
	return record.ID, b.write(append(records, record), cards)
}

// slug makes a branch's name of a text's first words: "Fix the login page, please" gives "fix-the-login-page".
func slug(text string) string {
	const maxWords, maxLength = 4, 32
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') })
	if len(words) == 0 {
		return "task"
	}
	name := strings.Join(words[:min(len(words), maxWords)], "-")
	return strings.TrimRight(name[:min(len(name), maxLength)], "-")
}

// Close notes what the person has done with a card. A further turn opens it again.
func (b *Board) Close(id string, outcome Outcome) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.edit(id, func(record *Record) {
		record.Outcome = outcome
		record.Closed = time.Now()
		record.Problem = ""
	})
}

// Remove deletes a card that has not started.
func (b *Board) Remove(id string) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	records, cards, err := b.read()
	if err != nil {
		return err
	}
	card, err := find(cards, id)
	if err != nil {
		return err
	}
	if card.Starting || len(card.Turns) > 0 || card.Folder != "" {
		return fault.New(fault.Busy, "This card has started. Cancel or discard it.")
	}
	return b.write(slices.DeleteFunc(records, func(record Record) bool { return record.ID == id }), cards)
}

// edit runs under b.mu.
func (b *Board) edit(id string, change func(*Record)) error {
	records, cards, err := b.read()
	if err != nil {
		return err
	}
	card, err := find(cards, id)
	if err != nil {
		return err
	}
	change(&card.Record)
	card.Text = shortened(card.Record)
	others := slices.DeleteFunc(records, func(record Record) bool { return record.ID == id })
	return b.write(append(others, card.Record), slices.DeleteFunc(cards, func(other Card) bool { return other.ID == id }))
}

// shortened is as much of a card's text as is stored. Once it has started, the queue has the whole.
func shortened(record Record) string {
	const keep = 1000
	if len(record.Tasks) == 0 || len(record.Text) <= keep {
		return record.Text
	}
	return strings.ToValidUTF8(record.Text[:keep], "") + "…"
}

// write leaves out the cards that are done, once the queue has forgotten their tasks.
func (b *Board) write(records []Record, cards []Card) error {
	forgotten := map[string]bool{}
	for _, card := range cards {
		forgotten[card.ID] = card.Column == Done && len(card.Turns) == 0
	}
	defer b.Notify()
	return b.file.Write(slices.DeleteFunc(records, func(record Record) bool { return forgotten[record.ID] }))
}

// Sending is a card's next task on its way to the queue. A card has one at a time.
type Sending struct {
	// Card is as it stood, and Text is the task's.
	Card Card
	Text string

	// Again says that Text is that of the card's latest turn.
	Again bool

	board    *Board
	cancel   context.CancelFunc
	began    time.Time
	progress string
}

// Begin reserves a card for sending. Without a text, that is its first task or its latest
// one again. Stop cancels the context that it returns. End must follow.
func (b *Board) Begin(ctx context.Context, id, text string) (context.Context, *Sending, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	_, cards, err := b.read()
	if err != nil {
		return nil, nil, err
	}
	card, err := find(cards, id)
	if err != nil {
		return nil, nil, err
	}
	s := &Sending{Card: card, Text: text, board: b, began: time.Now()}
	latest, started := card.Latest()
	switch {
	case card.Starting, text == "" && started && !unanswered(latest):
		return nil, nil, fault.New(fault.Busy, "This card has been started already.")
	case card.Folder != "" && card.Gone:
		return nil, nil, fault.New(fault.NotFound, "The worktree %s has been removed. Add a new task.", card.Worktree)
	case text == "" && started:
		s.Text = latest.Text
		s.Again = true
	case text == "":
		s.Text = card.Text
	}
	ctx, s.cancel = context.WithCancel(ctx)
	b.sendings[id] = s
	b.Notify()
	return ctx, s, nil
}

func unanswered(task tasks.Task) bool {
	return task.State == tasks.Failed || task.State == tasks.Cancelled || task.State == tasks.Interrupted
}

// Stop cancels a card's sending, if it has one.
func (b *Board) Stop(id string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if s := b.sendings[id]; s != nil {
		s.cancel()
	}
}

// Report shows a line of progress on the card.
func (s *Sending) Report(line string) {
	s.board.mu.Lock()
	defer s.board.mu.Unlock()
	s.progress = line
	s.board.Notify()
}

// Settle notes where the card's worktree has been made.
func (s *Sending) Settle(folder string) error {
	s.board.mu.Lock()
	defer s.board.mu.Unlock()
	s.Card.Folder = folder
	return s.board.edit(s.Card.ID, func(record *Record) { record.Folder = folder })
}

// End notes the task that was sent, if any, and the problem to show on the card.
func (s *Sending) End(task, problem string) error {
	b := s.board
	b.mu.Lock()
	defer b.mu.Unlock()
	defer b.Notify()
	defer delete(b.sendings, s.Card.ID)
	s.cancel()
	return b.edit(s.Card.ID, func(record *Record) {
		record.Problem = problem
		if task != "" {
			record.Tasks = append(record.Tasks, task)
		}
	})
}
