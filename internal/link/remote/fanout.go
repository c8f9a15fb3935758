package remote

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/tool"
)

// leastShare keeps some output from each of very many hosts, in bytes.
const leastShare = 200

// fannedOut is the output of a call on several hosts.
type fannedOut struct {
	tool.Content
	Failed  int          `json:"failed"`
	Results []tool.Reply `json:"results"`
}

// fanOut makes one call on several hosts at once. No question goes to the
// client: answering it repeats the call, also where it has run already.
func (c *caller) fanOut(ctx context.Context, call routed, hosts []string) tool.Reply {
	if wait := call.tool.FanOut.Wait; wait > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, wait)
		defer cancel()
	}
	call.request.CanAsk = false
	call.request.Answer = nil
	call.request.GiveUp = nil // one host's reply is not the call's
	// Wrong arguments are told once, not for each host.
	bound, err := call.tool.Bind(call.args)
	if err != nil {
		return c.callOn(ctx, call, here)
	}
	call.args = shareLimit(call.tool, bound.Args(), len(hosts))
	replies := make([]tool.Reply, len(hosts))
	var calls sync.WaitGroup
	for i, name := range hosts {
		calls.Go(func() { replies[i] = c.callOn(ctx, call, name) })
	}
	calls.Wait()
	for i, name := range hosts {
		replies[i].Host = name
	}
	if merge := call.tool.FanOut.Merge; merge != nil {
		return merge(replies)
	}
	return listEach(replies)
}

func shareLimit(t *tool.Tool, args tool.Args, hosts int) tool.Args {
	for _, name := range t.Schema.Named(tool.IsLimit) {
		asked, _ := args[name].(float64)
		limit := cmp.Or(int(asked), tool.DefaultLimit)
		args[name] = float64(max(limit/hosts, min(limit, leastShare)))
	}
	return args
}

func listEach(replies []tool.Reply) tool.Reply {
	all := &fannedOut{Results: replies}
	var body strings.Builder
	invalid := 0
	for _, reply := range replies {
		if reply.Error != nil || reply.Ending().Failed() {
			all.Failed++
		}
		if fault.Is(reply.Err(), fault.InvalidArgument) {
			invalid++
		}
		if reply.Body != "" {
			fmt.Fprintf(&body, "== %s ==\n%s\n", reply.Host, strings.TrimSuffix(reply.Body, "\n"))
		}
	}
	if invalid == len(replies) {
		return replies[0]
	}
	all.Body = body.String()
	return tool.ReplyOf(all, nil)
}
