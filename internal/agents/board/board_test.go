package board

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/deskrig/deskrig/internal/agents/tasks"
	"github.com/deskrig/deskrig/internal/base/fault"
)

func at(minute int) time.Time { return time.Date(2026, 1, 1, 0, minute, 0, 0, time.UTC) }

// prompted is a task for one agent, which ends five minutes after it was sent.
func prompted(id, sender, agent string, minute int, state tasks.State) tasks.Task {
	task := tasks.Task{ID: id, Sender: sender, Person: sender == "page", To: agent, AgentID: agent, State: state, Created: at(minute)}
	if state.Ended() {
		task.Finished = at(minute + 5)
	}
	return task
}

func changing(task tasks.Task) tasks.Task {
	task.Changed = 1
	return task
}

func describe(cards []Card) string {
	var lines []string
	for _, card := range cards {
		line := fmt.Sprint(card.ID, " ", card.Column, " ", len(card.Turns))
		if card.Parent != "" {
			line += " under " + card.Parent
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, ", ")
}

func TestTasksFindTheirCardAndColumn(t *testing.T) {
	folder := t.TempDir()
	first := prompted("1", "page", "ann", 0, tasks.Done)
	inFolder := prompted("2", "page", "bob", 10, tasks.Working)
	inFolder.Project = folder
	asking := prompted("2", "ann", "bob", 1, tasks.Working)
	asking.Needs = "a question"
	started := Record{ID: "c", Tasks: []string{"1"}, Folder: folder}
	accepted := Record{ID: "c", Tasks: []string{"1"}, Outcome: Accepted, Closed: at(8)}
	removed := Record{ID: "c", Tasks: []string{"1"}, Folder: filepath.Join(folder, "gone")}

	for _, test := range []struct {
		name    string
		records []Record
		tasks   []tasks.Task
		want    string
	}{
		{"kept for later", []Record{{ID: "c"}}, nil, "c to_do 0"},
		{"did not start", []Record{{ID: "c", Problem: "no git"}}, nil, "c needs_you 0"},
		{"nobody listens", nil, []tasks.Task{{ID: "1", State: tasks.Queued}}, "1 to_do 1"},
		{"interrupted", nil, []tasks.Task{{ID: "1", State: tasks.Interrupted}}, "1 needs_you 1"},
		{"only an answer", nil, []tasks.Task{first}, "1 done 1"},
		{"changed files", nil, []tasks.Task{changing(first)}, "1 review 1"},
		{"accepted", []Record{accepted}, []tasks.Task{changing(first)}, "c done 1"},
		{"accepted, and asked more", []Record{accepted}, []tasks.Task{changing(first), prompted("2", "page", "ann", 9, tasks.Done)}, "c done 2"},
		{"opened again", []Record{accepted}, []tasks.Task{first, changing(prompted("2", "page", "ann", 9, tasks.Done))}, "c review 2"},
		{"in a worktree", []Record{started}, []tasks.Task{first}, "c review 1"},
		{"forgotten by the queue", []Record{started}, nil, "c review 0"},
		{"a new agent in its worktree", []Record{started}, []tasks.Task{first, inFolder}, "c working 2"},
		{"its worktree removed", []Record{removed}, []tasks.Task{first}, "c done 1"},
		{"failed", nil, []tasks.Task{prompted("1", "page", "ann", 0, tasks.Failed)}, "1 needs_you 1"},
		{"a child fails", nil, []tasks.Task{first, prompted("2", "ann", "bob", 1, tasks.Failed)}, "1 done 1, 2 done 1 under 1"},
		{"a child asks", nil, []tasks.Task{first, asking}, "1 needs_you 1, 2 needs_you 1 under 1"},
		{"handed on afterwards", nil, []tasks.Task{first, prompted("2", "ann", "bob", 6, tasks.Working)}, "1 done 1, 2 working 1"},
	} {
		if got := describe(arrange(test.records, nil, test.tasks)); got != test.want {
			t.Errorf("%s: got %q, want %q", test.name, got, test.want)
		}
	}
}

func TestOnlyCardsThatAreDoneAreLeftOut(t *testing.T) {
	cards := arrange(nil, nil, []tasks.Task{
		prompted("1", "page", "a", 0, tasks.Working), prompted("2", "page", "b", 1, tasks.Done),
		prompted("3", "b", "c", 2, tasks.Done), prompted("4", "page", "d", 3, tasks.Done),
	})
	kept, omitted := Recent(cards, 1)
	if got := describe(kept); got != "1 working 1, 4 done 1" || omitted != 1 {
		t.Fatalf("kept %s, and left out %d", got, omitted)
	}
}

func TestACardStartsOnceAndOutlastsTheDaemon(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	path := filepath.Join(t.TempDir(), "board.json")
	queue := tasks.Open(t.Context(), "")
	b := New(path, queue)
	id, err := b.Add(Record{Text: "Fix the login page, please", Kind: "claude"}, true)
	must(err)
	ctx, sending, err := b.Begin(t.Context(), id, "")
	must(err)
	if _, _, err := b.Begin(t.Context(), id, ""); !fault.Is(err, fault.Busy) || !fault.Is(b.Remove(id), fault.Busy) {
		t.Errorf("a card that is starting started again, or was deleted: %v", err)
	}
	task, err := queue.Add(tasks.Task{Text: sending.Text, Person: true})
	must(err)
	cards, err := b.Cards()
	must(err)
	if got := describe(cards); got != id+" working 1" {
		t.Errorf("while it starts there are %s", got)
	}
	b.Stop(id)
	<-ctx.Done()
	must(sending.End(task.ID, ""))

	b = New(path, queue)
	cards, err = b.Cards()
	must(err)
	if len(cards) != 1 || !strings.HasPrefix(cards[0].Worktree, "fix-the-login-page-") || cards[0].Starting {
		t.Errorf("afterwards there are %+v", cards)
	}
	if _, _, err := b.Begin(t.Context(), id, ""); !fault.Is(err, fault.Busy) {
		t.Errorf("it started a second time: %v", err)
	}
}

func TestAnyTextNamesABranch(t *testing.T) {
	for text, want := range map[string]string{
		"修复登录": "task", "--force ../x.lock": "force-x-lock", strings.Repeat("a", 31) + " b": strings.Repeat("a", 31),
	} {
		if got := slug(text); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}
