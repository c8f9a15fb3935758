package policy

import (
	"fmt"

	"github.com/deskrig/deskrig/internal/tool"
)

// agents judges what a call means for other agents. A person may do it all.
func (j *judge) agents(c *tool.Caller) {
	e := j.effects
	if c.Person {
		return
	}
	if e.Starts != "" {
		j.ask(Concern{
			Reason:  fmt.Sprintf("This starts another agent, %s, which spends your money or your plan's allowance.", e.Starts),
			Subject: "agent " + e.Starts,
			Folder:  c.Project,
		})
	}
	if e.Prompts != "" {
		j.ask(Concern{Reason: fmt.Sprintf("This goes to the agent %s, which acts on it with its own rights.", e.Prompts)})
	}
	for _, each := range e.Disturbs {
		if !e.DryRun {
			j.ask(Concern{Reason: fmt.Sprintf("This would %s %s, which the agent %s is using.", each.Verb, each.Thing, each.Agent.Name)})
		}
	}
}
