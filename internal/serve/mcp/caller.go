package mcp

import (
	"context"
	"fmt"
	"net/url"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/deskrig/deskrig/internal/base/project"
	"github.com/deskrig/deskrig/internal/tool"
)

const (
	rootsInput = "roots"

	// rootsTimeout is how long calls are held back for the roots.
	rootsTimeout = 2 * time.Second

	// rootsLife is how long roots count on the stateless revision, where a
	// client cannot say that they have changed.
	rootsLife = time.Minute
)

// caller is a claim that follows the roots which its client declares.
type caller struct {
	service    tool.Service
	current    atomic.Pointer[opened]
	changing   sync.Mutex
	introduced sync.Once

	// followsRoots is false for a token, whose folder a person chose.
	followsRoots bool
	folder       string
	stale        atomic.Bool

	asking          sync.Mutex
	asked, answered time.Time
}

// opened is a claim and its handle on the service.
type opened struct {
	claim tool.Claim
	conn  tool.Conn
}

func newCaller(service tool.Service, claim tool.Claim, followsRoots bool) *caller {
	// Nobody chose such a folder, and commands must not leave their files in it.
	if home := claim.Env.Home(); followsRoots && home != "" && project.OfApplication(claim.Dir) {
		claim.Dir = home
	}
	c := &caller{service: service, followsRoots: followsRoots, folder: claim.Dir}
	c.current.Store(&opened{claim, service.Open(claim)})
	c.stale.Store(true)
	return c
}

func (c *caller) claim() *tool.Claim { return &c.current.Load().claim }

func (c *caller) conn() tool.Conn { return c.current.Load().conn }

func (c *caller) change(edit func(*tool.Claim)) {
	c.changing.Lock()
	defer c.changing.Unlock()
	claim := *c.claim()
	edit(&claim)
	c.current.Store(&opened{claim, c.service.Open(claim)})
}

// introduce notes the client's own name, from its first request.
func (c *caller) introduce(client func() *sdk.Implementation) {
	c.introduced.Do(func() {
		if info := client(); info != nil {
			c.change(func(claim *tool.Claim) { claim.Label = fmt.Sprintf("%.40s", info.Name) })
		}
	})
}

// learnConversation notes which conversation Codex calls for. Its terminals share one
// process, so nothing else tells them apart.
func (c *caller) learnConversation(meta sdk.Meta) {
	turn, _ := meta["x-codex-turn-metadata"].(map[string]any)
	if id, _ := turn["session_id"].(string); id != "" && id != c.claim().Conversation {
		c.change(func(claim *tool.Claim) { claim.Conversation = id })
	}
}

func (c *caller) rootsChanged(context.Context, *sdk.RootsListChangedRequest) { c.stale.Store(true) }

// learnRoots asks the client for its roots before the first call, and after
// they change. On the stateless revision it returns the request for them.
//
//nolint:staticcheck // roots are deprecated, but every revision has them
func (c *caller) learnRoots(ctx context.Context, request *sdk.CallToolRequest) *callResult {
	capabilities := request.ClientCapabilities()
	if !c.followsRoots || capabilities == nil || capabilities.RootsV2 == nil {
		return nil
	}
	c.asking.Lock()
	defer c.asking.Unlock()
	if request.ProtocolVersion() >= stateless {
		return c.askInResult(request.Params)
	}
	if !c.stale.Swap(false) {
		return nil
	}
	// The answer counts even if it is late, or this call is cancelled.
	answered := make(chan struct{})
	go func() {
		defer close(answered)
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), rootsLife)
		defer cancel()
		if listed, err := request.Session.ListRoots(ctx, nil); err == nil {
			c.declare(listed.Roots)
		}
	}()
	select {
	case <-answered:
	case <-time.After(rootsTimeout):
	}
	return nil
}

// askInResult turns back every call that comes while the roots are awaited, or
// it would run in the wrong folder. A client that never answers is left alone.
//
//nolint:staticcheck // as above
func (c *caller) askInResult(params *sdk.CallToolParamsRaw) *callResult {
	if listed, ok := params.InputResponses[rootsInput].(*sdk.ListRootsResult); ok {
		c.declare(listed.Roots)
		c.asked = time.Time{}
		c.answered = time.Now()
	}
	if params.RequestState != "" || time.Since(c.answered) < rootsLife {
		return nil
	}
	if c.asked.IsZero() {
		c.asked = time.Now()
	} else if time.Since(c.asked) > rootsTimeout {
		return nil
	}
	return needInput(rootsInput, &sdk.ListRootsParams{}, rootsInput)
}

//nolint:staticcheck // as above
func (c *caller) declare(roots []*sdk.Root) {
	var paths []string
	for _, root := range roots {
		if root == nil {
			continue
		}
		if path := pathOf(root.URI); filepath.IsAbs(path) {
			paths = append(paths, path)
		}
	}
	if slices.Equal(paths, c.claim().ClientRoots) {
		return
	}
	c.change(func(claim *tool.Claim) {
		claim.ClientRoots = paths
		claim.Dir = c.folder
		// Editors start a user's servers in the home folder, in / or in their own, and
		// name the open project only here.
		if len(paths) > 0 && !project.Fit(c.folder, claim.Env.Home()) {
			claim.Dir = paths[0]
		}
	})
}

// pathOf returns the path that a file URI names on this machine, or "".
func pathOf(uri string) string {
	address, err := url.Parse(uri)
	if err != nil || address.Scheme != "file" {
		return ""
	}
	switch local := address.Host == "" || address.Host == "localhost"; {
	case runtime.GOOS == "windows" && local:
		return filepath.FromSlash(strings.TrimPrefix(address.Path, "/"))
	case runtime.GOOS == "windows":
		return filepath.FromSlash("//" + address.Host + address.Path)
	case local:
		return address.Path
	}
	return ""
}
