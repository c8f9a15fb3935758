package agents

import (
	"fmt"
	"strings"

	"github.com/deskrig/deskrig/internal/agents/roster"
	"github.com/deskrig/deskrig/internal/agents/tasks"
	"github.com/deskrig/deskrig/internal/tool"
)

// Annotate puts the notices that wait for an agent into a reply that its model reads.
// A command's output may go anywhere, so there they wait for the next hook. The bridge
// has messages of its own.
func Annotate(queue *tasks.Queue, c *tool.Caller, reply *tool.Reply) {
	if c.Agent == nil || (c.Via != tool.ViaStdio && c.Via != tool.ViaHTTP) || reply.Question != nil {
		return
	}
	for _, notice := range takeNotices(queue, c.Agent) {
		reply.Tell(notice)
	}
}

// takeNotices returns, once, all that an agent should hear.
func takeNotices(queue *tasks.Queue, agent *roster.Agent) (notices []string) {
	for _, spoken := range queue.TakeInterjections(agent.Aliases) {
		notice := fmt.Sprintf("The person has just said to you: %q. "+
			"What you had queued to say is dropped. Deal with their words first, as a part of your task. %s", spoken.Text, spoken.Duplex.Seen())
		notices = append(notices, strings.TrimSpace(notice))
	}
	for _, task := range queue.TakeNews(agent.ID) {
		if task.State.Ended() {
			notices = append(notices,
				fmt.Sprintf("%s has ended your task %s (%s); agent_wait gives the reply.", task.Agent, task.ID, statusOf(task)))
		} else {
			notices = append(notices, fmt.Sprintf("Your task %s needs a person: %s", task.ID, task.Needs))
		}
	}
	return append(notices, agent.TakeNotices()...)
}
