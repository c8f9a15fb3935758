//go:build unix

package relay

import (
	"context"
	"fmt"
	"sync"
	"testing"

	"github.com/deskrig/deskrig/e2e"
	"github.com/deskrig/deskrig/internal/agents/tasks"
	"github.com/deskrig/deskrig/internal/tools/companion"
)

func TestThousandTasksWithCancelsAndRestarts(t *testing.T) {
	t.Parallel()
	rig := e2e.NewRig(t)
	token := rig.Token("sender")
	var given sync.Map
	ctx, stop := context.WithCancel(t.Context())
	var agents sync.WaitGroup
	defer agents.Wait()
	defer stop()
	for n := range 5 {
		agent := listener(rig)
		agents.Go(func() {
			for ctx.Err() == nil {
				result, err := agent.Try(ctx, "companion_socket_wait", args{"timeout_sec": 1})
				if err != nil || result.IsError {
					continue
				}
				var got companion.Waited
				result.Decode(&got)
				var open []string
				for _, missed := range got.Unfinished {
					open = append(open, missed.TaskID)
				}
				if got.Received {
					open = append(open, got.Pending.TaskID)
					if _, again := given.LoadOrStore(got.Pending.TaskID, n); again {
						t.Errorf("%s was given out twice", got.Pending.TaskID)
					}
				}
				for _, id := range open {
					_, _ = agent.Try(ctx, "companion_task_complete", args{"task_id": id, "reply": fmt.Sprint(id, " by ", n), "auto_wait": false})
				}
			}
		})
	}

	cancelled := map[string]bool{}
	for round := range 10 {
		sender := rig.Bridge(token, "")
		for i := range 100 {
			sender.Send("chat.send", args{"text": fmt.Sprint("job ", round, i)})
			step := sender.Await("task.progress")
			for step["step"] != "ack" {
				step = sender.Await("task.progress")
			}
			id := step["task_id"].(string)
			if cancelled[id] = i%10 == 0; cancelled[id] {
				sender.Send("task.cancel", args{"task_id": id})
			}
		}
		if round%2 == 0 {
			rig.KillDaemon()
		} else {
			rig.MustCLI("daemon", "stop")
		}
	}

	var all map[string]tasks.Task
	e2e.Eventually(t, "every task has ended", func() bool {
		all = listTasks(rig)
		for _, task := range all {
			if !task.State.Ended() {
				return false
			}
		}
		return true
	})
	states := map[tasks.State]int{}
	for id, mayBeCancelled := range cancelled {
		task := all[id]
		states[task.State]++
		agent, received := given.Load(id)
		right := task.State == tasks.Done && (!received || task.Reply == fmt.Sprint(id, " by ", agent))
		if !right && (!mayBeCancelled || task.State != tasks.Cancelled) {
			t.Errorf("%s, given to %v, is %+v", id, agent, task)
		}
	}
	if t.Log(states); len(cancelled) != 1000 || len(all) != 1000 {
		t.Errorf("%d tasks were sent, and %d are known", len(cancelled), len(all))
	}
}
