package daemon

import (
	"context"
	"time"

	"github.com/deskrig/deskrig/internal/base/descriptors"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/tool"
)

const (
	// lastDescriptors are kept for the person's commands, such as daemon stop.
	lastDescriptors = 24

	// crowdedStay is how long a connection that is turned away is kept, to tell it why.
	crowdedStay = 2 * time.Second
)

// unlessCrowded returns the service for a new connection. Near the limit on open files it
// serves only brief commands, and hangs up on anything else, which gives a descriptor back.
func unlessCrowded(service tool.Service, hangUp func()) tool.Service {
	if !descriptors.FewerLeft(lastDescriptors) {
		return service
	}
	return crowded{Service: service, hangingUp: time.AfterFunc(crowdedStay, hangUp)}
}

type crowded struct {
	tool.Service
	hangingUp *time.Timer
}

func (c crowded) Open(claim tool.Claim) tool.Conn {
	if claim.Via != tool.ViaCLI {
		return turnedAway{}
	}
	c.hangingUp.Stop()
	return withoutStreams{c.Service.Open(claim)}
}

type turnedAway struct{}

func (turnedAway) List(context.Context) ([]tool.Info, error)     { return nil, errCrowded() }
func (turnedAway) Call(context.Context, tool.Request) tool.Reply { return tool.Failure(errCrowded()) }

type withoutStreams struct{ tool.Conn }

func (w withoutStreams) Call(ctx context.Context, request tool.Request) tool.Reply {
	if request.Stream {
		return tool.Failure(errCrowded())
	}
	return w.Conn.Call(ctx, request)
}

func errCrowded() error {
	return fault.New(fault.Busy,
		"The daemon is at its limit on open files. Close some agents or sessions, or start the daemon under a higher ulimit -n.")
}
