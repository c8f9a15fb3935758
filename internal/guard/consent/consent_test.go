package consent

import (
	"context"
	"errors"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/notify"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/tool"
)

// attended runs a test on a fake clock, with a page open and no desktop.
func attended(t *testing.T, test func(*testing.T, *Broker)) {
	synctest.Test(t, func(t *testing.T) {
		b := &Broker{Notify: func(context.Context, spawn.Env, notify.Message, []string) (notify.Wait, error) {
			return nil, errors.ErrUnsupported
		}}
		defer b.Close()
		b.Attend()
		test(t, b)
	})
}

func request(caller, act, task string, needs ...Need) *Request {
	return &Request{Caller: caller, Act: act, Task: task, Needs: needs, Desktop: func() spawn.Env { return nil },
		Shown: func() Question { return Question{Question: tool.Question{Choices: Choices(needs, false)}} }}
}

func answer(t *testing.T, b *Broker, r *Request, choice string) {
	t.Helper()
	_, open, err := b.Check(r)
	if open == nil || answerErr(b, open.ID, choice) != nil {
		t.Fatalf("no question to answer: %v", err)
	}
}

func answerErr(b *Broker, id, choice string) error {
	_, _, err := b.Answer(id, choice)
	return err
}

func want(t *testing.T, b *Broker, r *Request, allowed bool) {
	t.Helper()
	if choice, _, err := b.Check(r); (choice != "") != allowed || err != nil {
		t.Errorf("%s by %s: got %q, %v", r.Act, r.Caller, choice, err)
	}
}

func TestOnceIsForOneCallOfOneActByOneCaller(t *testing.T) {
	attended(t, func(t *testing.T, b *Broker) {
		r := request("ann", "a", "")
		answer(t, b, r, tool.Once)
		want(t, b, request("bob", "a", ""), false)
		want(t, b, request("ann", "b", ""), false)
		want(t, b, r, true)
		if !b.Spend(r) || b.Spend(r) {
			t.Error("a yes must be spent exactly once")
		}
		want(t, b, r, false)
	})
}

func TestFirstAnswerWins(t *testing.T) {
	attended(t, func(t *testing.T, b *Broker) {
		r := request("ann", "a", "")
		r.Dialog = true
		_, open, _ := b.Check(r)
		if b.AnswerFrom("bob", open.ID, tool.Once) == nil || answerErr(b, open.ID, Folder) == nil {
			t.Error("another caller's answer, or one not on offer, was taken")
		}
		if answerErr(b, open.ID, tool.Refuse) != nil || b.AnswerFrom("ann", open.ID, tool.Once) == nil {
			t.Error("the second answer was taken")
		}
		if _, _, err := b.Check(r); !fault.Is(err, fault.ConsentDenied) {
			t.Errorf("got %v", err)
		}
	})
}

func TestEverythingExpires(t *testing.T) {
	attended(t, func(t *testing.T, b *Broker) {
		once, loose := request("ann", "a", ""), request("ann", "b", "", Need{Subject: "input"})
		answer(t, b, once, tool.Once)
		answer(t, b, loose, Task)
		_, open, _ := b.Check(request("ann", "c", ""))
		time.Sleep(answerLife + time.Second)
		want(t, b, once, false)
		want(t, b, loose, true)
		time.Sleep(looseTaskLife - answerLife)
		want(t, b, loose, false)
		if answerErr(b, open.ID, tool.Once) == nil {
			t.Error("an expired question was answered")
		}
	})
}

func TestStandingAnswers(t *testing.T) {
	attended(t, func(t *testing.T, b *Broker) {
		input := Need{Subject: "input"}
		answer(t, b, request("ann", "a", "", Need{"write", "/srv/a"}), Folder)
		answer(t, b, request("ann", "b", "task1", input), Task)
		time.Sleep(time.Hour)
		want(t, b, request("ann", "below", "task2", Need{"write", "/srv/a"}), true)
		want(t, b, request("ann", "beside", "", Need{"write", "/srv/ab"}), false)
		want(t, b, request("ann", "with more", "", Need{"write", "/srv/a"}, Need{}), false)
		want(t, b, request("bob", "a", "", Need{"write", "/srv/a"}), false)
		want(t, b, request("ann", "click", "task1", input), true)
		want(t, b, request("ann", "next task", "task2", input), false)
		b.Revoke("input")
		want(t, b, request("ann", "click", "task1", input), false)
	})
}

func TestOneCallerCannotFloodThePerson(t *testing.T) {
	attended(t, func(t *testing.T, b *Broker) {
		for i := range maxOpenPerCaller {
			want(t, b, request("ann", strconv.Itoa(i), ""), false)
		}
		if _, _, err := b.Check(request("ann", "more", "")); !fault.Is(err, fault.Busy) {
			t.Errorf("got %v", err)
		}
		want(t, b, request("bob", "a", ""), false)
	})
}

func TestAFolderAnswerLastsEightHours(t *testing.T) {
	attended(t, func(t *testing.T, b *Broker) {
		write := request("ann", "a", "", Need{"write", "/srv/a"})
		answer(t, b, write, Folder)
		time.Sleep(8*time.Hour - time.Second)
		want(t, b, write, true)
		time.Sleep(2 * time.Second)
		want(t, b, write, false)
	})
}

// unattended is a broker with nobody to ask. fail makes one call, as the pipeline does.
func unattended(t *testing.T, test func(t *testing.T, b *Broker, fail func(*Request))) {
	synctest.Test(t, func(t *testing.T) {
		b := &Broker{Keeps: true, Notify: func(context.Context, spawn.Env, notify.Message, []string) (notify.Wait, error) {
			return nil, errors.ErrUnsupported
		}}
		defer b.Close()
		test(t, b, func(r *Request) {
			t.Helper()
			call := *r
			_, open, err := b.Check(&call)
			if open != nil && b.Wait(t.Context(), open.ID) {
				call.Seen = open.ID
				_, _, err = b.Check(&call)
			}
			if !fault.Is(err, fault.ConsentUnavailable) {
				t.Fatalf("got %v", err)
			}
		})
	})
}

func TestWithNobodyToAskTheQuestionIsKept(t *testing.T) {
	unattended(t, func(t *testing.T, b *Broker, fail func(*Request)) {
		r := request("ann", "a", "")
		fail(r)
		time.Sleep(questionLife - time.Second)
		fail(r)
		time.Sleep(questionLife - time.Second)
		kept := b.Questions()
		if len(kept) != 1 || !kept[0].Kept || b.Asking() || !b.Busy() || answerErr(b, kept[0].ID, tool.Once) != nil {
			t.Fatalf("the questions are %+v", kept)
		}
		want(t, b, r, true)
	})
}

func TestKeptQuestionsGiveWayToNewOnes(t *testing.T) {
	unattended(t, func(t *testing.T, b *Broker, fail func(*Request)) {
		for i := range 2 * maxQuestions {
			fail(request("ann", strconv.Itoa(i), ""))
			fail(request(strconv.Itoa(i), "a", ""))
		}
		if n := len(b.Questions()); n != maxQuestions {
			t.Errorf("%d questions are kept", n)
		}
	})
}

func TestAWithdrawnQuestionTakesNoAnswerAndVoidsOneThatWasGiven(t *testing.T) {
	for name, withdraw := range map[string]func(*Broker, *Request, chan struct{}){
		"call":  func(b *Broker, r *Request, _ chan struct{}) { b.Withdraw(r) },
		"task":  func(b *Broker, _ *Request, _ chan struct{}) { b.WithdrawTask("task1") },
		"agent": func(_ *Broker, _ *Request, gone chan struct{}) { close(gone) },
	} {
		for _, answeredFirst := range []bool{false, true} {
			attended(t, func(t *testing.T, b *Broker) {
				gone := make(chan struct{})
				r := request("ann", "a", "task1")
				r.Gone = append(r.Gone, gone)
				_, open, _ := b.Check(r)
				if answeredFirst {
					answer(t, b, r, tool.Once)
				}
				withdraw(b, r, gone)
				synctest.Wait()
				if len(b.Questions()) > 0 || b.Busy() || answerErr(b, open.ID, tool.Once) == nil || b.Spend(r) {
					t.Errorf("the question outlives its %s", name)
				}
				r.Seen = open.ID
				if _, _, err := b.Check(r); !fault.Is(err, fault.ConsentDenied) {
					t.Errorf("a call that waited gets %v", err)
				}
				want(t, b, request("ann", "a", ""), false)
			})
		}
	}
}

func TestACancelledCallLeavesTheQuestionToOneThatStillWaits(t *testing.T) {
	attended(t, func(t *testing.T, b *Broker) {
		r := request("ann", "a", "")
		_, open, _ := b.Check(r)
		go b.Wait(t.Context(), open.ID)
		synctest.Wait()
		b.Withdraw(r)
		if err := answerErr(b, open.ID, tool.Once); err != nil {
			t.Error(err)
		}
	})
}
