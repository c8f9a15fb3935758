package pipeline

import (
	"context"
	"path/filepath"
	"strconv"
	"sync"

	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/base/ipc"
	"github.com/deskrig/deskrig/internal/base/project"
	"github.com/deskrig/deskrig/internal/base/realpath"
	"github.com/deskrig/deskrig/internal/base/secret"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/guard/policy"
	"github.com/deskrig/deskrig/internal/guard/sandbox"
	"github.com/deskrig/deskrig/internal/tool"
)

// identity is what is worked out once about a claim.
type identity struct {
	// The config may turn the sandbox on at any time, and a caller is never
	// modified, so there is one for either case.
	free, confined *tool.Caller

	// inSandbox is set for a sandboxed process, which may call nothing.
	inSandbox bool

	// key is who answers are bound to. An ID is only a claim, so it also names
	// the creators: a process in a session cannot pass for one outside.
	key string

	secrets *secret.Masker
}

func (p *Pipeline) identify(claim tool.Claim, conn tool.Conn) *identity {
	caller := &tool.Caller{Claim: claim, Project: project.Of(claim.Dir), Conn: innerConn{conn}}
	who := &identity{free: caller, secrets: secret.NewMasker(claim.Env)}
	if caller.ID == "" {
		caller.ID = string(caller.Via) + ":" + caller.Project
	}
	p.options.Trace(caller)
	if claim.ID == "" && caller.Agent != nil { // agents in one project must not share what belongs to an ID
		caller.ID += ":" + caller.Agent.ID
	}
	if caller.PID != 0 {
		// Last, so that it also catches a process that ends meanwhile.
		who.inSandbox = sandbox.Holds(caller.PID)
	}
	for each := caller; each != nil; each = each.Creator {
		who.key += strconv.Quote(each.ID)
	}
	caller.Person = isPerson(caller)
	if caller.Via != tool.ViaCLI && caller.Via != tool.ViaPage && !who.inSandbox {
		_, _ = p.options.Config.Get() // history goes by the last reading, and the call reports a mistake
		p.options.History.Observe(caller.Project)
	}
	completed := sync.OnceValue(func() spawn.Env { return p.options.Login().Complete(caller.Env) })
	caller.Environ = func() spawn.Env {
		if login := p.options.Login(); !login.Settled() {
			return login.Complete(caller.Env)
		}
		return completed()
	}
	who.confined = new(*caller)
	who.confined.Confine = func(words []string, own ...string) ([]string, error) { return p.confine(caller, words, own) }
	return who
}

// innerConn makes a tool's own calls for its caller. No model reads their replies,
// so notices must not be spent on them.
type innerConn struct{ tool.Conn }

type innerKey struct{}

func (c innerConn) Call(ctx context.Context, request tool.Request) tool.Reply {
	return c.Conn.Call(context.WithValue(ctx, innerKey{}, true), request)
}

func isPerson(caller *tool.Caller) bool {
	if caller.Via != tool.ViaCLI {
		return caller.Via == tool.ViaPage
	}
	return caller.Creator == nil && (caller.Forwarded == nil || caller.Forwarded.Person)
}

// caller returns the caller as a configuration makes it.
func (who *identity) caller(judge *policy.Policy, cfg *config.Config) *tool.Caller {
	if judge.Confines(cfg, who.free) {
		return who.confined
	}
	return who.free
}

func (p *Pipeline) confine(caller *tool.Caller, words, own []string) ([]string, error) {
	cfg, _ := p.options.Config.Get()
	rules := p.options.Policy.Confinement(cfg, caller)
	rules.Own = own
	// A home folder with a long path has its socket elsewhere.
	if dir, err := realpath.Resolve(filepath.Dir(ipc.Address(string(p.options.Policy.State)))); err == nil {
		rules.Sockets = append(rules.Sockets, dir)
		rules.ReadOnly = append(rules.ReadOnly, dir)
	}
	return sandbox.Wrap(rules, caller.Environ(), words)
}
