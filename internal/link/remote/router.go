// Package remote sends a call that names a host, whole, to the Deskrig on that
// host. No tool has a second implementation for remote use, and none knows of
// hosts: this package adds the argument, and the host's name to ids.
package remote

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/pipeline"
	"github.com/deskrig/deskrig/internal/tool"
)

// Router is a tool.Service over this machine and the configured hosts.
type Router struct {
	local  *pipeline.Pipeline
	config *config.File
	env    func() spawn.Env
	trails *Trails

	// idNames waits for the first call, when the pipeline has all its tools.
	idNames func() []string

	mu    sync.Mutex
	hosts map[string]*host
}

// NewRouter returns a router whose ssh runs in env.
func NewRouter(local *pipeline.Pipeline, file *config.File, env func() spawn.Env, trails *Trails) *Router {
	return &Router{
		local: local, config: file, env: env, trails: trails, hosts: map[string]*host{},
		idNames: sync.OnceValue(func() []string { return idNames(local.Tools()) }),
	}
}

// Open returns a caller's handle.
func (r *Router) Open(claim tool.Claim) tool.Conn {
	return &caller{Router: r, claim: &claim, here: r.local.Open(claim)}
}

// caller is one caller's handle on the router.
type caller struct {
	*Router
	claim *tool.Claim
	here  *pipeline.Conn
}

// List adds the host argument to the tools that take it, once there are hosts.
func (c *caller) List(ctx context.Context) ([]tool.Info, error) {
	tools, err := c.here.List(ctx)
	cfg := c.config.Last()
	if len(cfg.Hosts) == 0 {
		return tools, err
	}
	for i, info := range tools {
		declared := c.local.Tool(info.Name)
		if !declared.Set.Remote {
			continue
		}
		schema := *info.Schema
		schema.Properties = map[string]*tool.Schema{"host": {Type: "string"}}
		maps.Copy(schema.Properties, info.Schema.Properties)
		// The names stand once: on every tool they would swell the list.
		if declared.FanOut != nil && declared.FanOut.Listed {
			schema.Properties["host"].Description = "Another machine, for this and other tools: " + names(cfg)
			schema.Properties["hosts"] = &tool.Schema{
				Type: "array", Items: &tool.Schema{Type: "string"}, Description: `Run on all these at once; "*" is every one`,
			}
		}
		tools[i].Schema = &schema
	}
	return tools, err
}

// routed is a call whose destination has been taken out of its arguments.
type routed struct {
	tool    *tool.Tool
	request tool.Request
	args    tool.Args
	cfg     *config.Config
}

// Call runs a tool where its arguments say.
func (c *caller) Call(ctx context.Context, request tool.Request) tool.Reply {
	declared := c.local.Tool(request.Tool)
	if declared == nil || !declared.Set.Remote {
		return c.here.Call(ctx, request)
	}
	args, err := tool.ParseArgs(request.Args)
	if err != nil {
		return tool.Failure(err)
	}
	to, err := address(declared, args, func() string { return c.trails.last(c.claim) })
	if err != nil {
		return tool.Failure(err)
	}
	call := routed{tool: declared, request: request, args: args}
	if to.Host == "" && to.Hosts == nil {
		return c.callOn(ctx, call, here)
	}
	cfg, configErr := c.config.Get()
	if err := to.resolve(cfg); err != nil {
		return tool.Failure(cmp.Or(configErr, err))
	}
	call.cfg = cfg
	if to.Hosts != nil {
		return c.fanOut(ctx, call, to.Hosts)
	}
	return c.callOn(ctx, call, to.Host)
}

func (c *caller) callOn(ctx context.Context, call routed, name string) tool.Reply {
	var reply tool.Reply
	if name == here {
		reply = c.here.Run(ctx, call.request, call.args)
	} else {
		reply = c.here.Forward(ctx, call.request, call.args, name, c.sender(call, name))
	}
	if undo, ok := reply.Fields.(interface{ TookBack() int }); ok && reply.Error == nil {
		for range undo.TookBack() {
			c.trails.pop(c.claim, name)
		}
	} else if reply.UndoID != "" {
		c.trails.push(c.claim, name)
	}
	return reply
}

func (c *caller) sender(call routed, name string) pipeline.Send {
	to := c.host(name, call.cfg)
	deadline := time.Now().Add(c.claim.LongestWait())
	return func(ctx context.Context, from *tool.Caller, policy tool.Forwarded, request tool.Request, bound tool.Call) tool.Reply {
		reply := to.call(ctx, forwarded{tool: call.tool, call: bound, request: request, caller: from, policy: policy, deadline: deadline})
		qualifier{host: name, idNames: c.idNames()}.reply(&reply)
		return reply
	}
}

// host returns the link to a configured host, dropping those whose settings
// have changed.
func (r *Router) host(name string, cfg *config.Config) *host {
	r.mu.Lock()
	defer r.mu.Unlock()
	if h := r.hosts[name]; h != nil && h.config == cfg {
		return h
	}
	for other, h := range r.hosts {
		h.config = cfg
		if !sameSettings(h.settings, cfg.Hosts[other]) {
			h.close()
			delete(r.hosts, other)
		}
	}
	if r.hosts[name] == nil {
		r.hosts[name] = newHost(name, cfg.Hosts[name], r.env())
		r.hosts[name].config = cfg
	}
	return r.hosts[name]
}

// Reach checks that a host, configured or not, answers, and returns its version.
func (r *Router) Reach(ctx context.Context, caller *tool.Caller, name string, settings config.Host) (string, error) {
	conn, greeting, err := dial(ctx, name, settings, transportEnv(r.env(), caller))
	if err != nil {
		return "", err
	}
	conn.Close()
	return greeting.Version, nil
}

// Close ends the links. The hosts' sessions go on.
func (r *Router) Close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	var closing sync.WaitGroup
	for _, h := range r.hosts {
		closing.Go(h.close)
	}
	closing.Wait()
	r.trails.close()
}

func unknownHost(name string, cfg *config.Config) error {
	if len(cfg.Hosts) == 0 {
		return fault.New(fault.NotFound, "No host is configured. A person can add one with deskrig host add.")
	}
	suggestion := fault.Suggest(name, slices.Sorted(maps.Keys(cfg.Hosts)))
	return fault.New(fault.NotFound, "There is no host %.80q. %s A person can add one with deskrig host add.", name, suggestion)
}
