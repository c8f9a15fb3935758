package companion

import (
	"net/netip"
	"slices"
	"time"

	"github.com/deskrig/deskrig/internal/agents/tasks"
	"github.com/deskrig/deskrig/internal/base/ports"
	"github.com/deskrig/deskrig/internal/base/spawn"
)

// peerPause is how often an agent's process is looked for. It is not our child,
// so no portable event tells of its end.
const peerPause = time.Second

// watchPeer interrupts a task that was taken over HTTP when the process that
// took it ends. A program such as curl, which ends with each call, has closed
// its connection before the first look, and is not taken for the agent.
func (t *Toolset) watchPeer(address, agentID, taskID string) {
	from, err := netip.ParseAddrPort(address)
	if err != nil {
		return
	}
	stillHeld := func() bool {
		select {
		case <-time.After(peerPause):
			return slices.ContainsFunc(t.Queue.Held(agentID), func(task tasks.Task) bool { return task.ID == taskID })
		case <-t.Life.Done():
			return false
		}
	}
	t.background.Go(func() {
		if !stillHeld() {
			return
		}
		for pid := ports.Dialer(t.Life, from); pid != 0 && stillHeld(); {
			if !spawn.Alive(pid) {
				t.Queue.Abandon(taskID)
			}
		}
	})
}
