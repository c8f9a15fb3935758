package workbench

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync"

	"github.com/deskrig/deskrig/internal/agents/board"
	"github.com/deskrig/deskrig/internal/agents/roster"
	"github.com/deskrig/deskrig/internal/agents/tasks"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/tool"
	"github.com/deskrig/deskrig/internal/tools/agents"
	"github.com/deskrig/deskrig/internal/tools/companion"
	"github.com/deskrig/deskrig/internal/tools/worktrees"
)

// Cards is the tools of the board. They make worktrees and start agents through the
// tools for those, so that each step is judged and recorded as the person's.
type Cards struct {
	// Life bounds the making of a worktree, which outlasts the page that asked for it.
	Life    context.Context
	Log     *slog.Logger
	Board   *board.Board
	Queue   *tasks.Queue
	Roster  *roster.Roster
	Service tool.Service

	work sync.WaitGroup
}

// Tools returns card_list, card_add, card_send, card_cancel, card_close and card_remove.
func (t *Cards) Tools() []tool.Tool {
	return []tool.Tool{t.list(), t.add(), t.send(), t.cancel(), t.close(), t.remove()}
}

// Wait returns when no card is starting, which is soon after Life ends.
func (t *Cards) Wait() { t.work.Wait() }

type cardCount struct {
	Count int `json:"count" desc:"How many of those that are done; default 50" min:"1"`
}

type cardListing struct {
	tasks.Presence
	Cards   []board.Card `json:"cards"`
	Omitted int          `json:"omitted,omitempty"`
}

func (t *Cards) list() tool.Tool {
	return tool.Define(tool.Spec[cardCount, cardListing]{
		Name:        "card_list",
		Description: "List the board's cards, the oldest first, and tell whether an agent listens.",
		ReadOnly:    true,
		Effects:     tool.PersonOnly[cardCount],
		Run: func(_ context.Context, _ *tool.Caller, in *cardCount) (*cardListing, error) {
			all, err := t.Board.Cards()
			listing := &cardListing{Presence: t.Queue.Presence()}
			listing.Cards, listing.Omitted = board.Recent(all, cmp.Or(in.Count, 50))
			return listing, err
		},
	})
}

type newCard struct {
	Text     string `json:"text" required:"true" is:"secret"`
	Kind     string `json:"kind" desc:"The client or profile to start; default: any agent that takes tasks"`
	Worktree bool   `json:"worktree" desc:"Give it a checkout of its own"`
	Start    bool   `json:"start"`
}

type cardID struct {
	ID string `json:"card_id" required:"true"`
}

func (t *Cards) add() tool.Tool {
	return tool.Define(tool.Spec[newCard, cardID]{
		Name:        "card_add",
		Description: "Add a card for this project. If it cannot start, the card says why.",
		Effects:     tool.PersonOnly[newCard],
		Run: func(ctx context.Context, c *tool.Caller, in *newCard) (*cardID, error) {
			if in.Worktree && in.Kind == "" {
				return nil, fault.New(fault.InvalidArgument, "A worktree gets an agent of its own. Say which with kind.")
			}
			id, err := t.Board.Add(board.Record{Text: in.Text, Project: c.Project, Kind: in.Kind}, in.Worktree)
			if err == nil && in.Start {
				err = t.start(ctx, c, id, "")
			}
			return &cardID{id}, err
		},
	})
}

type cardTurn struct {
	cardID
	Text string `json:"text" is:"secret" desc:"Default: the card's own, or that of a turn that went unanswered"`
}

func (t *Cards) send() tool.Tool {
	return tool.Define(tool.Spec[cardTurn, tool.None]{
		Name:        "card_send",
		Description: "Start a card, or give its agent a further turn.",
		Effects:     tool.PersonOnly[cardTurn],
		Run: func(ctx context.Context, c *tool.Caller, in *cardTurn) (*tool.None, error) {
			return nil, t.start(ctx, c, in.ID, in.Text)
		},
	})
}

// start returns why a given text was not sent, so that its writer can keep it. Any other
// failure goes on the card.
func (t *Cards) start(ctx context.Context, c *tool.Caller, id, text string) error {
	life, s, err := t.Board.Begin(t.Life, id, text)
	if err != nil {
		return err
	}
	if text != "" {
		task, err := t.deliver(ctx, c, s)
		return cmp.Or(err, s.End(task, ""))
	}
	t.work.Go(func() {
		task, err := t.deliver(life, c, s)
		problem := ""
		if err != nil && life.Err() == nil {
			problem = err.Error()
		}
		if err := s.End(task, problem); err != nil {
			t.Log.Warn("a card could not be stored", "error", err)
		}
	})
	return nil
}

// in returns the person's handle in a folder, as the page has it.
func (t *Cards) in(c *tool.Caller, dir string) tool.Conn {
	return t.Service.Open(tool.Claim{
		ID: "page:" + dir, Via: tool.ViaPage, Client: "page", Dir: cmp.Or(dir, c.Env.Home()), Env: c.Env, Tools: []string{"all"},
	})
}

// deliver returns the ID of the task that it has sent.
func (t *Cards) deliver(ctx context.Context, c *tool.Caller, s *board.Sending) (string, error) {
	if s.Card.Worktree != "" && s.Card.Folder == "" {
		if err := makeWorktree(ctx, t.in(c, s.Card.Project), s); err != nil {
			return "", err
		}
	}
	conn := t.in(c, cmp.Or(s.Card.Folder, s.Card.Project))
	latest, started := s.Card.Latest()
	run := agents.RunInput{Prompt: s.Text, Wait: new(0)}
	switch agent := t.Roster.Find(latest.AgentID); {
	case s.Again && latest.Sender == "":
		task, err := companion.Resend.Call(ctx, conn, companion.TaskID{ID: latest.ID})
		return task.ID, err
	case agent != nil && agent.Kind != "" && latest.Terminal != "":
		run.Agent = agent.Name
	case s.Card.Kind != "":
		run.Kind = s.Card.Kind
		if started && s.Card.Turns[0].Text != s.Text {
			run.Prompt += "\n\nThis follows up on an earlier task, whose agent has ended:\n\n" + s.Card.Text
		}
	case latest.Sender != "":
		return "", fault.New(fault.NotFound, "%s has ended. Add a new task.", latest.Agent)
	default:
		task, err := companion.Send.Call(ctx, conn, companion.SendInput{Text: s.Text})
		return task.ID, err
	}
	result, err := agents.Run.Call(ctx, conn, run)
	return result.TaskID, err
}

func makeWorktree(ctx context.Context, conn tool.Conn, s *board.Sending) error {
	for {
		added, err := worktrees.Add.Call(tool.WithProgress(ctx, s.Report), conn, worktrees.AddInput{Name: s.Card.Worktree})
		switch {
		case err != nil:
			return errors.New(strings.TrimSpace(err.Error() + "\n\n" + added.Body))
		case added.Status == "ready":
			return cmp.Or(s.Settle(added.Path), ctx.Err())
		case ctx.Err() != nil:
			return ctx.Err()
		}
	}
}

func (t *Cards) cancel() tool.Tool {
	return tool.Define(tool.Spec[cardID, tool.None]{
		Name:        "card_cancel",
		Description: "Stop making a card's worktree, and cancel its open tasks and those that it handed on.",
		Effects:     tool.PersonOnly[cardID],
		Run: func(_ context.Context, _ *tool.Caller, in *cardID) (*tool.None, error) {
			t.Board.Stop(in.ID)
			cards, err := t.Board.Cards()
			family := map[string]bool{in.ID: true}
			for _, card := range cards {
				if !family[card.ID] && !family[card.Parent] {
					continue
				}
				family[card.ID] = true
				for _, turn := range card.Turns {
					if !turn.State.Ended() {
						_, failure := t.Queue.Cancel(turn.ID)
						err = cmp.Or(err, failure)
					}
				}
			}
			return nil, err
		},
	})
}

type cardOutcome struct {
	cardID
	Outcome string `json:"outcome" required:"true" enum:"merged,discarded,accepted"`
}

func (t *Cards) close() tool.Tool {
	return tool.Define(tool.Spec[cardOutcome, tool.None]{
		Name:        "card_close",
		Description: "Note what became of a card. It merges and removes nothing.",
		Effects:     tool.PersonOnly[cardOutcome],
		Run: func(_ context.Context, _ *tool.Caller, in *cardOutcome) (*tool.None, error) {
			return nil, t.Board.Close(in.ID, board.Outcome(in.Outcome))
		},
	})
}

func (t *Cards) remove() tool.Tool {
	return tool.Define(tool.Spec[cardID, tool.None]{
		Name:        "card_remove",
		Description: "Delete a card that has not started.",
		Effects:     tool.PersonOnly[cardID],
		Run: func(_ context.Context, _ *tool.Caller, in *cardID) (*tool.None, error) {
			return nil, t.Board.Remove(in.ID)
		},
	})
}
