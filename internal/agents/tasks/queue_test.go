package tasks

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
)

func queued(t *testing.T, q *Queue, text string) string {
	t.Helper()
	task, err := q.Add(Task{Text: text})
	if err == nil {
		_, err = q.Release(task.ID, Duplex{}, false)
	}
	if err != nil {
		t.Fatal(err)
	}
	return task.ID
}

func wantState(t *testing.T, q *Queue, id string, want State) {
	t.Helper()
	if task, err := q.Get(id); task.State != want {
		t.Fatalf("the task is %s (%v), want %s", task.State, err, want)
	}
}

func TestSilentAgentInterruptsItsTaskAndMayReturn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q, agent := Open(t.Context(), ""), Agent{ID: "a"}
		id := queued(t, q, "work")
		_, _ = q.Next(t.Context(), agent)
		time.Sleep(silenceLimit - time.Second)
		q.Heard(agent)
		time.Sleep(silenceLimit - time.Second)
		wantState(t, q, id, Working)
		time.Sleep(2 * time.Second)
		wantState(t, q, id, Interrupted)
		if _, err := q.Complete(id, Agent{ID: "b"}, "mine", true); !fault.Is(err, fault.NotOwned) {
			t.Errorf("another agent got %v", err)
		}
		_, _ = q.Complete(id, agent, "late", true)
		wantState(t, q, id, Done)
	})
}

func TestMemoryIsBoundedWhateverTheTasksHold(t *testing.T) {
	q, agent, text := Open(t.Context(), ""), Agent{ID: "a"}, strings.Repeat("x", MaxText)
	var ids []string
	for range MaxOpenSize/MaxText - 1 {
		ids = append(ids, queued(t, q, text))
	}
	if _, err := q.Add(Task{Text: text}); !fault.Is(err, fault.Busy) {
		t.Errorf("one more got %v", err)
	}
	for _, id := range ids {
		for range keptSteps {
			_, _ = q.Report(id, agent, StepProgress, text[:MaxMessage])
		}
	}
	held := func() (size int) {
		for _, task := range q.List() {
			size += task.size()
		}
		return size
	}
	if held() > MaxOpenSize+len(ids)*MaxMessage {
		t.Errorf("open tasks hold %d bytes", held())
	}
	for _, id := range ids {
		_, _ = q.Complete(id, agent, text, true)
		wantState(t, q, id, Done)
	}
	if held() > keptEndedSize || q.open != (tally{}) {
		t.Errorf("ended tasks hold %d bytes, and %+v count as open", held(), q.open)
	}
}

func FuzzJournalKeepsWhatItRead(f *testing.F) {
	f.Add(`{"task_id":"a","state":"working","agent_id":"b"}` + "\n" + `{"task_id":"c","state":"done"}` + "\n" + `{"task_id":"a","sta`)
	f.Fuzz(func(t *testing.T, lines string) {
		path := filepath.Join(t.TempDir(), "tasks.jsonl")
		if err := os.WriteFile(path, []byte(journalHeader+lines), 0o600); err != nil {
			t.Fatal(err)
		}
		first := Open(t.Context(), path)
		queued(t, first, "work")
		before, _ := json.Marshal(first.List())
		first.Close()
		second := Open(t.Context(), path)
		defer second.Close()
		if after, _ := json.Marshal(second.List()); string(before) != string(after) {
			t.Errorf("%s came back as %s", before, after)
		}
	})
}

func TestWatchEndsAfterTwelveHours(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q, began := Open(t.Context(), ""), time.Now()
		if task, _ := q.Next(t.Context(), Agent{ID: "a"}); task != nil || time.Since(began) != 12*time.Hour || q.Presence().Online {
			t.Errorf("got %v after %s", task, time.Since(began))
		}
	})
}

func TestCancelledWaitTakesNothing(t *testing.T) {
	q := Open(t.Context(), "")
	id := queued(t, q, "work")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, _ = q.Next(ctx, Agent{ID: "a"})
	wantState(t, q, id, Queued)
}

func TestJournalCutAnywhereKeepsWhatWasAcknowledged(t *testing.T) {
	path := filepath.Join(t.TempDir(), "tasks.jsonl")
	q := Open(t.Context(), path)
	first := queued(t, q, "第一")
	acknowledged, _ := os.ReadFile(path)
	queued(t, q, "second")
	q.Close()
	whole, _ := os.ReadFile(path)
	for size := len(acknowledged); size <= len(whole); size += 97 {
		_ = os.WriteFile(path, whole[:size], 0o600)
		q = Open(t.Context(), path)
		third := queued(t, q, "third")
		q.Close()
		q = Open(t.Context(), path)
		wantState(t, q, first, Queued)
		wantState(t, q, third, Queued)
	}
}

func TestNewerFormatIsLeftAlone(t *testing.T) {
	path := filepath.Join(t.TempDir(), "tasks.jsonl")
	_ = os.WriteFile(path, []byte(`{"format":2}`+"\n"), 0o600)
	_, err := Open(t.Context(), path).Add(Task{Text: "work"})
	if data, _ := os.ReadFile(path); !fault.Is(err, fault.Unavailable) || !strings.Contains(string(data), `"format":2`) {
		t.Errorf("got %v, and the file holds %s", err, data)
	}
}

func TestLimitsFromBothSides(t *testing.T) {
	q := Open(t.Context(), "")
	queued(t, q, strings.Repeat("x", MaxText))
	if _, err := q.Add(Task{Text: strings.Repeat("x", MaxText+1)}); !fault.Is(err, fault.TooLarge) {
		t.Errorf("a long task gave %v", err)
	}
	for range MaxOpen - 1 {
		queued(t, q, "work")
	}
	if _, err := q.Add(Task{Text: "more"}); !fault.Is(err, fault.Busy) {
		t.Errorf("a full queue gave %v", err)
	}
	for _, task := range q.List() {
		_, _ = q.Cancel(task.ID)
	}
	if kept := len(q.List()); kept != keptEnded {
		t.Errorf("%d ended tasks are kept", kept)
	}
}

func TestSlowTaskKeepsItsReplyThoughManyEndedMeanwhile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := Open(t.Context(), "")
		slow, first := queued(t, q, "slow"), queued(t, q, "quick")
		_, _ = q.Cancel(first)
		for range keptEnded - 1 {
			_, _ = q.Cancel(queued(t, q, "quick"))
		}
		time.Sleep(time.Second)
		_, _ = q.Complete(slow, Agent{ID: "a"}, "at last", true)
		wantState(t, q, slow, Done)
		if _, err := q.Get(first); !fault.Is(err, fault.NotFound) {
			t.Errorf("the task that ended first is still kept (%v)", err)
		}
	})
}

func TestAnAgentHasAMinuteToReturnAfterARestart(t *testing.T) {
	path := filepath.Join(t.TempDir(), "tasks.jsonl")
	synctest.Test(t, func(t *testing.T) {
		q := Open(t.Context(), path)
		id := queued(t, q, "work")
		_, _ = q.Next(t.Context(), Agent{ID: "a"})
		q.Close()
		q = Open(t.Context(), path)
		defer q.Close()
		time.Sleep(59 * time.Second)
		wantState(t, q, id, Working)
		time.Sleep(2 * time.Second)
		wantState(t, q, id, Interrupted)
	})
}

func TestWordsThatACrashLeftUnpreparedStillReachTheAgent(t *testing.T) {
	path, agent := filepath.Join(t.TempDir(), "tasks.jsonl"), Agent{ID: "a"}
	q := Open(t.Context(), path)
	queued(t, q, "work")
	_, _ = q.Next(t.Context(), agent)
	_, _ = q.Add(Task{Text: "not that file", Voice: true, Duplex: Duplex{Deferred: true}})
	q.Close()

	q = Open(t.Context(), path)
	defer q.Close()
	if heard := q.TakeInterjections(func() []string { return []string{agent.ID} }); len(heard) != 1 {
		t.Errorf("it heard %+v", heard)
	}
	if held := q.Held(agent.ID); len(held) != 1 {
		t.Errorf("it holds %+v", held)
	}
}
