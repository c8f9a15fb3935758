// Package pipeline runs every call, from every interface: it identifies the
// caller, validates the arguments, resolves the effects, has them judged, gets
// consent, records the intent, runs the tool between two looks of history, records
// the outcome and renders the result. It never looks at a tool's name to decide.
package pipeline

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/deskrig/deskrig/internal/history"

	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/guard/audit"
	"github.com/deskrig/deskrig/internal/guard/consent"
	"github.com/deskrig/deskrig/internal/guard/policy"
	"github.com/deskrig/deskrig/internal/tool"
)

// Options is what a pipeline works with. Every field is needed.
type Options struct {
	// Life ends when Deskrig stops. Work that outlasts its call is followed until then.
	Life context.Context

	Config *config.File
	Log    *slog.Logger
	Login  func() spawn.Login

	Policy  *policy.Policy
	Consent *consent.Broker
	Audit   *audit.Log
	History *history.History

	// TaskOf names the task that a caller is working on, or returns "". A person
	// can allow something for as long as that name stays.
	TaskOf func(*tool.Caller) string

	// Annotate may add notes to any reply, failures included.
	Annotate func(*tool.Caller, *tool.Reply)

	// Trace fills in a new caller's Session, Creator and Agent.
	Trace func(*tool.Caller)
}

// Pipeline is the tools of this machine. They are added before the first call.
type Pipeline struct {
	options Options
	tools   []*tool.Tool
	byName  map[string]*tool.Tool
}

// New returns a pipeline that has no tools yet.
func New(options Options) *Pipeline {
	return &Pipeline{options: options, byName: map[string]*tool.Tool{}}
}

// Add puts tools into a toolset.
func (p *Pipeline) Add(set tool.Toolset, tools ...tool.Tool) {
	for _, t := range tools {
		if p.byName[t.Name] != nil {
			panic(fmt.Sprintf("pipeline: %s is declared twice", t.Name))
		}
		t.Set = set
		t.Toolset = set.Name
		p.tools = append(p.tools, &t)
		p.byName[t.Name] = &t
	}
}

// Tools returns every tool, whoever may call it.
func (p *Pipeline) Tools() []*tool.Tool { return p.tools }

// Tool returns the tool with this name, whoever may call it, or nil.
func (p *Pipeline) Tool(name string) *tool.Tool { return p.byName[name] }

// Conn is one caller's handle on the pipeline.
type Conn struct {
	*Pipeline

	// who is worked out at the first call, since that looks at the disk.
	who func() *identity

	longestWait time.Duration
}

// Open returns a caller's handle.
func (p *Pipeline) Open(claim tool.Claim) *Conn {
	conn := &Conn{Pipeline: p, longestWait: claim.LongestWait()}
	conn.who = sync.OnceValue(func() *identity { return p.identify(claim, conn) })
	return conn
}

// Call runs one tool.
func (c *Conn) Call(ctx context.Context, request tool.Request) tool.Reply {
	args, err := tool.ParseArgs(request.Args)
	if err != nil {
		return tool.Failure(err)
	}
	return c.Run(ctx, request, args)
}

// Run is Call for a request whose arguments have been decoded.
func (c *Conn) Run(ctx context.Context, request tool.Request, args tool.Args) tool.Reply {
	if request.GiveUp != nil {
		return c.runOrGiveUp(ctx, request, args)
	}
	replies := make(chan tool.Reply, 2)
	request.GiveUp = func(reply tool.Reply) { replies <- reply }
	go func() { replies <- c.runOrGiveUp(ctx, request, args) }()
	return <-replies
}
