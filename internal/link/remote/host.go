package remote

import (
	"context"
	"os"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/link/client"
	"github.com/deskrig/deskrig/internal/link/wire"
	"github.com/deskrig/deskrig/internal/tool"
)

// After a failed connection, calls fail at once for a time that doubles.
const (
	firstBackoff = 250 * time.Millisecond
	maxBackoff   = 10 * time.Second
)

// maxCallers bounds what is remembered of callers; forgetting one costs a
// resent claim.
const maxCallers = 1024

// host is the one link to another machine, which all callers share.
type host struct {
	name     string
	machine  string // this one's name
	settings config.Host
	account  spawn.Env
	client   *client.Client

	// A login outlasts the call that began it, until life ends. Each holds
	// logins for reading, so that close can wait for them.
	life   context.Context
	end    context.CancelFunc
	logins sync.RWMutex

	// config is the last configuration in which the settings were unchanged.
	// The router's lock guards it.
	config *config.Config

	// obeysRules is what the host said when it was last reached.
	obeysRules atomic.Bool

	mu      sync.Mutex
	callers map[string]*guest
	failure error
	backoff time.Duration
	retryAt time.Time
}

// guest is a caller of this machine, as the host knows it.
type guest struct {
	claim     tool.Claim
	conn      tool.Conn
	bookmarks bookmarks
}

type callerKey struct{}

func newHost(name string, settings config.Host, account spawn.Env) *host {
	h := &host{name: name, settings: settings, account: account, callers: map[string]*guest{}}
	h.machine, _ = os.Hostname()
	h.client = client.New(h.dial)
	h.life, h.end = context.WithCancel(context.Background())
	return h
}

func (h *host) close() {
	h.end()
	h.logins.Lock()
	defer h.logins.Unlock()
	h.client.Close()
}

// connect waits for the link until the deadline. The login goes on after that,
// or a host that is slower than its callers' patience would never be reached.
func (h *host) connect(ctx context.Context, caller *tool.Caller, deadline time.Time) error {
	if h.client.Connected() {
		return nil
	}
	done := make(chan error, 1)
	go func() {
		h.logins.RLock()
		defer h.logins.RUnlock()
		done <- h.client.Connect(context.WithValue(h.life, callerKey{}, caller))
	}()
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return fault.New(fault.Unavailable, "Host %s has not answered yet, so nothing ran there. The login goes on; try again.", h.name)
	}
}

func sameSettings(a, b config.Host) bool { return reflect.DeepEqual(a, b) }

func (h *host) dial(ctx context.Context) (*wire.Conn, error) {
	h.mu.Lock()
	failure, retryAt := h.failure, h.retryAt
	h.mu.Unlock()
	if time.Now().Before(retryAt) {
		return nil, failure
	}
	conn, greeting, err := dial(ctx, h.name, h.settings, transportEnv(h.account, ctx.Value(callerKey{}).(*tool.Caller)))
	h.mu.Lock()
	defer h.mu.Unlock()
	if err == nil {
		h.backoff = 0
		h.obeysRules.Store(greeting.ClientRules)
	} else if ctx.Err() == nil {
		h.backoff = min(max(firstBackoff, 2*h.backoff), maxBackoff)
		h.failure = err
		h.retryAt = time.Now().Add(h.backoff)
	}
	return conn, err
}

// forwarded is a call on its way to a host.
type forwarded struct {
	tool     *tool.Tool
	call     tool.Call
	request  tool.Request
	caller   *tool.Caller
	policy   tool.Forwarded
	deadline time.Time
}

// call forwards a request, and decodes its reply. If the link is lost under it,
// only a call that changes nothing is sent again.
func (h *host) call(ctx context.Context, f forwarded) tool.Reply {
	ctx = context.WithValue(ctx, callerKey{}, f.caller)
	conn, marks := h.guest(f.caller, f.policy)
	request := f.request
	for attempt := 0; ; attempt++ {
		if !request.Stream { // a stream makes a link of its own
			if err := h.connect(ctx, f.caller, f.deadline); err != nil {
				return tool.Failure(err)
			}
			if f.policy.ClientRules != "" && !h.obeysRules.Load() {
				return tool.Failure(fault.New(fault.Unavailable,
					"The Deskrig on host %s is too old to obey this client's own rules, so nothing ran there. "+
						"A person can update it with deskrig host add.", h.name))
			}
			request.Within = max(time.Until(f.deadline), time.Millisecond)
		}
		request.Args = marks.resume(f.tool, f.call).JSON()
		reply := conn.Call(ctx, request)
		if reply.Decode(reflect.New(f.tool.Output).Interface()) != nil {
			return tool.Failure(fault.New(fault.OutcomeUnknown,
				"Host %s gave a reply that is not Deskrig's. Install it again with deskrig host add.", h.name))
		}
		lost := fault.Is(reply.Err(), fault.OutcomeUnknown)
		marks.note(f.call, reply, lost)
		if !lost || !f.tool.ReadOnly || attempt > 0 || ctx.Err() != nil {
			return reply
		}
	}
}

// guest returns the handle that stands for a caller on the host. Its claim has
// none of the caller's environment.
func (h *host) guest(caller *tool.Caller, policy tool.Forwarded) (tool.Conn, *bookmarks) {
	claim := tool.Claim{
		ID: h.machine + "/" + caller.ID, Via: tool.ViaStdio, Client: caller.Client, Label: caller.Label, Dir: h.settings.Dir,
		Tools: []string{"all"}, MaxWait: caller.MaxWait, Forwarded: &policy,
	}
	if caller.Via == tool.ViaCLI || caller.Via == tool.ViaPage {
		claim.Via = tool.ViaCLI
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	g := h.callers[caller.ID]
	if g == nil {
		if len(h.callers) >= maxCallers {
			clear(h.callers)
		}
		g = &guest{}
		h.callers[caller.ID] = g
	}
	if !reflect.DeepEqual(g.claim, claim) {
		g.claim = claim
		g.conn = h.client.Open(claim)
	}
	return g.conn, &g.bookmarks
}
