package tool

import (
	"slices"

	"github.com/deskrig/deskrig/internal/agents/roster"
)

// Disturbance is the end of something that a live agent is using. A person is asked
// first, and the agent is told afterwards.
type Disturbance struct {
	Agent *roster.Agent

	// Verb and Done are as "stop" and "stopped", and Thing as "the service api".
	Verb, Done, Thing string
}

// OwnerOf returns the agent behind the Creator of a session or service, or nil.
func OwnerOf(creator any) *roster.Agent {
	if caller, _ := creator.(*Caller); caller != nil {
		return caller.Agent
	}
	return nil
}

// OwnerName is the name of that agent while it lives, and else "": another may have the name now.
func OwnerName(creator any) string {
	if owner := OwnerOf(creator); owner.Live() {
		return owner.Name
	}
	return ""
}

// Disturbing returns a disturbance for each of these agents that is alive, and is not the caller.
func (c *Caller) Disturbing(verb, done, thing string, users ...*roster.Agent) (all []Disturbance) {
	for i, user := range users {
		if user.Live() && user != c.Agent && !slices.Contains(users[:i], user) {
			all = append(all, Disturbance{Agent: user, Verb: verb, Done: done, Thing: thing})
		}
	}
	return all
}
