package remote

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/tool"
)

// The two tools that take "hosts".
const (
	fanOutTool = "execute_command"
	listTool   = "session_list"
)

const (
	// leastShare keeps some output from each of very many hosts.
	leastShare = 200

	// listPatience is how long a slow host may hold up a listing.
	listPatience = 3 * time.Second
)

// gather makes one call on several hosts at once. No question goes to the
// client: answering it repeats the call, also where it has run already.
func (r *Router) gather(ctx context.Context, claim *tool.Claim, request tool.Request, cfg *config.Config, hosts []string) []tool.Reply {
	request.CanAsk, request.Answer = false, nil
	replies := make([]tool.Reply, len(hosts))
	var calls sync.WaitGroup
	for i, name := range hosts {
		calls.Go(func() { replies[i] = r.callOn(ctx, claim, request, cfg, name) })
	}
	calls.Wait()
	return replies
}

// fanOut runs a command on many hosts, which share the body's limit.
func (r *Router) fanOut(ctx context.Context, claim *tool.Claim, request tool.Request, cfg *config.Config, hosts []string) tool.Reply {
	asked := struct {
		Limit int64 `json:"limit"`
	}{tool.DefaultLimit}
	if len(request.Args) > 2 && json.Unmarshal(request.Args, &asked) == nil && asked.Limit > 0 && asked.Limit <= tool.MaxLimit {
		request.Args = withMember(request.Args, "limit", max(asked.Limit/int64(len(hosts)), min(asked.Limit, leastShare)))
	}
	replies := r.gather(ctx, claim, request, cfg, hosts)
	var summary struct {
		Failed  int              `json:"failed"`
		Results []map[string]any `json:"results"`
	}
	var body strings.Builder
	for i, reply := range replies {
		if fault.Is(reply.Err(), fault.InvalidArgument) && allFailed(replies) {
			return reply
		}
		result := map[string]any{}
		_ = json.Unmarshal(reply.Head, &result)
		result["host"] = hosts[i]
		if code, _ := result["exit_code"].(float64); reply.Failed || code != 0 || result["status"] == "timed_out" {
			summary.Failed++
		}
		summary.Results = append(summary.Results, result)
		if reply.Body != "" {
			fmt.Fprintf(&body, "== %s ==\n%s\n", hosts[i], strings.TrimSuffix(reply.Body, "\n"))
		}
	}
	return tool.Render(tool.Result{Fields: summary, Body: body.String()}, nil)
}

func allFailed(replies []tool.Reply) bool {
	for _, reply := range replies {
		if !reply.Failed {
			return false
		}
	}
	return true
}

// listEverywhere joins the hosts' sessions, and names the hosts that gave none.
func (r *Router) listEverywhere(ctx context.Context, claim *tool.Claim, request tool.Request, cfg *config.Config, hosts []string) tool.Reply {
	ctx, cancel := context.WithTimeout(ctx, listPatience)
	defer cancel()
	type listing struct {
		Sessions    []map[string]any  `json:"sessions"`
		Unreachable map[string]string `json:"unreachable,omitempty"`
	}
	all := listing{Sessions: []map[string]any{}, Unreachable: map[string]string{}}
	for i, reply := range r.gather(ctx, claim, request, cfg, hosts) {
		var one listing
		err := reply.Err()
		if err == nil {
			err = json.Unmarshal(reply.Head, &one)
		}
		if err != nil && hosts[i] == here {
			return tool.Failure(err)
		} else if err != nil {
			all.Unreachable[hosts[i]] = err.Error()
		}
		for _, session := range one.Sessions {
			if hosts[i] != here {
				session["host"] = hosts[i]
			}
			all.Sessions = append(all.Sessions, session)
		}
	}
	return tool.Render(tool.Fields(all), nil)
}
