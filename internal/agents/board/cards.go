package board

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/deskrig/deskrig/internal/agents/tasks"
)

// Column is where a card stands.
type Column string

// A card is in Review when its agent has finished, and has left something to look at.
const (
	ToDo     Column = "to_do"
	Working  Column = "working"
	NeedsYou Column = "needs_you"
	Review   Column = "review"
	Done     Column = "done"
)

// Card is one piece of work: a task, and the later ones that follow it up.
type Card struct {
	Record
	Column Column       `json:"column"`
	Turns  []tasks.Task `json:"turns"`

	// Parent is the card whose agent handed this work on.
	Parent string `json:"parent,omitempty"`

	// Starting says that a task is on its way to the queue, and Progress how far it is.
	Starting bool   `json:"starting,omitempty"`
	Progress string `json:"progress,omitempty"`

	// Gone says that its worktree has been removed.
	Gone bool `json:"gone,omitempty"`

	// Updated is when it last moved.
	Updated time.Time `json:"updated"`
}

// Latest returns the card's last turn, if it has one.
func (c *Card) Latest() (tasks.Task, bool) {
	if len(c.Turns) == 0 {
		return tasks.Task{}, false
	}
	return c.Turns[len(c.Turns)-1], true
}

// arrange gives every task a card. The tasks come oldest first.
func arrange(records []Record, sendings map[string]*Sending, all []tasks.Task) []Card {
	d := dealer{sendings: sendings, byTask: map[string]*Card{}, byAgent: map[string][]*Card{}}
	for _, record := range records {
		card := &Card{Record: record}
		d.cards = append(d.cards, card)
		for _, id := range record.Tasks {
			d.byTask[id] = card
		}
	}
	for _, task := range all {
		d.deal(task)
	}
	slices.SortStableFunc(d.cards, func(a, b *Card) int { return a.Created.Compare(b.Created) })
	byID := map[string]*Card{}
	for _, card := range d.cards {
		card.settle(sendings[card.ID])
		byID[card.ID] = card
	}
	cards := make([]Card, len(d.cards))
	for i, card := range slices.Backward(d.cards) { // a child is younger than its parent
		if parent := byID[card.Parent]; parent != nil {
			parent.Column = mostPressing(parent.Column, card.Column)
		}
		cards[i] = *card
	}
	return cards
}

// dealer puts tasks on cards.
type dealer struct {
	sendings map[string]*Sending
	cards    []*Card
	byTask   map[string]*Card

	// byAgent has the card of each task that an agent was given, in order.
	byAgent map[string][]*Card
}

func (d *dealer) deal(task tasks.Task) {
	card := cmp.Or(d.byTask[task.ID], d.followedUp(task))
	if card == nil {
		card = &Card{Record: recordOf(task)}
		d.cards = append(d.cards, card)
	}
	if len(card.Turns) == 0 && task.Sender != "" && !task.Person {
		card.Parent = d.inHand(task.Sender, task.Created)
	}
	card.Turns = append(card.Turns, task)
	if agent := cmp.Or(task.AgentID, task.To); agent != "" {
		d.byAgent[agent] = append(d.byAgent[agent], card)
	}
}

func recordOf(task tasks.Task) Record {
	record := Record{ID: task.ID, Text: task.Text, Project: task.Project, Created: task.Created, Tasks: []string{task.ID}}
	if task.Worktree != "" {
		record.Folder = task.Worktree
		record.Worktree = filepath.Base(task.Worktree)
	}
	return record
}

// followedUp returns the card that a task belongs to although no record says so, or nil.
func (d *dealer) followedUp(task tasks.Task) *Card {
	for id, s := range d.sendings {
		if task.Person && task.Text == s.Text && !task.Created.Before(s.began) {
			return d.first(func(card *Card) bool { return card.ID == id })
		}
	}
	if task.Sender == "" {
		return nil
	}
	if held := d.byAgent[task.To]; len(held) > 0 {
		card := held[len(held)-1]
		if task.Person || card.Turns[0].Sender == task.Sender {
			return card
		}
	}
	if !task.Person {
		return nil
	}
	folder := cmp.Or(task.Worktree, task.Project)
	return d.first(func(card *Card) bool { return card.Folder != "" && card.Folder == folder })
}

func (d *dealer) first(matches func(*Card) bool) *Card {
	if at := slices.IndexFunc(d.cards, matches); at >= 0 {
		return d.cards[at]
	}
	return nil
}

// inHand returns the ID of the card that an agent was working on at some time, or "".
func (d *dealer) inHand(agent string, at time.Time) string {
	for _, card := range d.byAgent[agent] {
		for _, turn := range card.Turns {
			if turn.AgentID == agent && (!turn.State.Ended() || turn.Finished.After(at)) {
				return card.ID
			}
		}
	}
	return ""
}

// settle fills in what follows from a card's record and turns.
func (c *Card) settle(sending *Sending) {
	if sending != nil {
		c.Starting = true
		c.Progress = sending.progress
	}
	if c.Folder != "" {
		_, err := os.Stat(c.Folder)
		c.Gone = errors.Is(err, fs.ErrNotExist)
	}
	latest, _ := c.Latest()
	if latest.Created.After(c.Closed) {
		c.Outcome = ""
	}
	c.Updated = slices.MaxFunc([]time.Time{c.Created, c.Closed, latest.Created, latest.Finished}, time.Time.Compare)
	c.Column = c.column()
}

func (c *Card) column() Column {
	some := func(holds func(tasks.Task) bool) bool { return slices.ContainsFunc(c.Turns, holds) }
	latest, _ := c.Latest()
	// What one agent asked of another is that agent's to judge.
	isPersons := some(func(t tasks.Task) bool { return t.Person || t.Sender == "" })
	switch {
	case some(func(t tasks.Task) bool { return t.State == tasks.Interrupted || t.Needs != "" }):
		return NeedsYou
	case latest.State == tasks.Queued && latest.To == "":
		return ToDo
	case c.Starting, some(func(t tasks.Task) bool { return !t.State.Ended() }):
		return Working
	case c.Outcome != "", c.Gone:
		return Done
	case c.Problem != "", isPersons && latest.State == tasks.Failed:
		return NeedsYou
	case len(c.Tasks) == 0:
		return ToDo
	case c.Folder != "", isPersons && some(func(t tasks.Task) bool { return t.Changed > 0 && t.Created.After(c.Closed) }):
		return Review
	}
	return Done
}

// mostPressing keeps a card from looking finished while work that it handed on is not.
func mostPressing(parent, child Column) Column {
	order := []Column{NeedsYou, Working, ToDo, Review, Done}
	return order[min(slices.Index(order, parent), slices.Index(order, child))]
}

// Recent leaves out all but the latest n cards that are done, with their children.
func Recent(cards []Card, n int) (kept []Card, omitted int) {
	done := slices.DeleteFunc(slices.Clone(cards), func(c Card) bool { return c.Column != Done || c.Parent != "" })
	slices.SortStableFunc(done, func(a, b Card) int { return a.Updated.Compare(b.Updated) })
	omitted = max(len(done)-n, 0)
	left := map[string]bool{}
	for _, card := range done[:omitted] {
		left[card.ID] = true
	}
	for _, card := range cards {
		left[card.ID] = left[card.ID] || left[card.Parent]
		if !left[card.ID] {
			kept = append(kept, card)
		}
	}
	return kept, omitted
}
