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
	"github.com/deskrig/deskrig/internal/base/rawjson"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/pipeline"
	"github.com/deskrig/deskrig/internal/tool"
)

// Router is a tool.Service over this machine and the configured hosts.
type Router struct {
	Local  *pipeline.Pipeline
	Config *config.File

	// Env is the account's environment, in which ssh runs.
	Env func() spawn.Env

	Trails Trails

	mu    sync.Mutex
	hosts map[string]*host
}

// travels reports whether a tool can run on another host.
func travels(info tool.Info) bool {
	return slices.Contains([]string{"terminal", "files", "process", "system", tool.Internal}, info.Toolset)
}

// List adds the host argument to the tools that take it, once there are hosts.
func (r *Router) List(ctx context.Context, claim *tool.Claim) ([]tool.Info, error) {
	tools, err := r.Local.List(ctx, claim)
	cfg, _ := r.Config.Get()
	if len(cfg.Hosts) == 0 {
		return tools, err
	}
	for i, info := range tools {
		if !travels(info) {
			continue
		}
		schema := *info.Schema
		schema.Properties = map[string]*tool.Schema{"host": {Type: "string"}}
		maps.Copy(schema.Properties, info.Schema.Properties)
		// The names stand once: on every tool they would swell the list.
		if info.Name == fanOutTool {
			schema.Properties["host"].Description = "Another machine, for this and other tools: " + names(cfg)
			schema.Properties["hosts"] = &tool.Schema{Type: "array", Items: &tool.Schema{Type: "string"}, Description: `Run on all these at once; "*" is every one`}
		}
		tools[i].Schema = &schema
	}
	return tools, err
}

// Call runs a tool where its arguments say.
func (r *Router) Call(ctx context.Context, claim *tool.Claim, request tool.Request) tool.Reply {
	info, known := r.Local.Info(request.Tool)
	if !known || !travels(info) {
		return r.callOn(ctx, claim, request, nil, here)
	}
	to, err := address(info, request.Args, func() string { return r.Trails.last(claim) })
	if err != nil {
		return tool.Failure(err)
	}
	if request.Args = to.args; to.host == "" && to.hosts == nil {
		return r.callOn(ctx, claim, request, nil, here)
	}
	cfg, broken := r.Config.Get()
	if err := to.resolve(cfg); err != nil {
		return tool.Failure(cmp.Or(broken, err))
	}
	switch {
	case to.hosts != nil && info.Name == listTool:
		return r.listEverywhere(ctx, claim, request, cfg, to.hosts)
	case to.hosts != nil:
		return r.fanOut(ctx, claim, request, cfg, to.hosts)
	}
	return r.callOn(ctx, claim, request, cfg, to.host)
}

func (r *Router) callOn(ctx context.Context, claim *tool.Claim, request tool.Request, cfg *config.Config, name string) (reply tool.Reply) {
	defer r.Trails.note(claim, name, request.Tool, &reply)
	if name == here {
		return r.Local.Call(ctx, claim, request)
	}
	info, _ := r.Local.Info(request.Tool)
	h, deadline := r.host(name, cfg), time.Now().Add(claim.LongestWait())
	return r.Local.Forward(ctx, claim, request, name, func(ctx context.Context, caller *tool.Caller, policy tool.Forwarded, request tool.Request) tool.Reply {
		if err := r.checkSelection(ctx, claim, request); err != nil {
			return tool.Failure(err)
		}
		return h.call(ctx, caller, policy, request, info.ReadOnly, deadline)
	})
}

// checkSelection keeps session_create from standing in for session_execute. The
// host cannot, since it is not told which tools the caller has.
func (r *Router) checkSelection(ctx context.Context, claim *tool.Claim, request tool.Request) error {
	if request.Tool != "session_create" {
		return nil
	}
	members, _ := rawjson.Members(request.Args)
	if command, _ := rawjson.Unquote(members["command"]); command == "" {
		return nil
	}
	offered, err := r.Local.List(ctx, claim)
	if err == nil && !slices.ContainsFunc(offered, func(info tool.Info) bool { return info.Name == "session_execute" }) {
		return fault.New(fault.PolicyDenied, "This client does not have session_execute, so it cannot give a session a command. Leave command out.")
	}
	return err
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
		if h.config = cfg; !sameSettings(h.settings, cfg.Hosts[other]) {
			h.close()
			delete(r.hosts, other)
		}
	}
	if r.hosts == nil {
		r.hosts = map[string]*host{}
	}
	if r.hosts[name] == nil {
		r.hosts[name] = newHost(name, cfg.Hosts[name], r.Env())
		r.hosts[name].config = cfg
	}
	return r.hosts[name]
}

// Reach checks that a host, configured or not, answers, and returns its version.
func (r *Router) Reach(ctx context.Context, caller *tool.Caller, name string, settings config.Host) (string, error) {
	conn, greeting, err := dial(ctx, name, settings, transportEnv(r.Env(), caller))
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
	r.Trails.close()
}

func unknownHost(name string, cfg *config.Config) error {
	if len(cfg.Hosts) == 0 {
		return fault.New(fault.NotFound, "No host is configured. A person can add one with deskrig host add.")
	}
	return fault.New(fault.NotFound, "There is no host %.80q. %s A person can add one with deskrig host add.", name, fault.Suggest(name, slices.Sorted(maps.Keys(cfg.Hosts))))
}
