// Package terminal declares the terminal toolset: its arguments, effects and
// results. Sessions themselves are the business of internal/terminal.
package terminal

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/deskrig/deskrig/internal/agents/roster"
	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/realpath"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/guard/policy"
	"github.com/deskrig/deskrig/internal/terminal"
	"github.com/deskrig/deskrig/internal/tool"
)

const defaultWait = 30 * time.Second

// Toolset is the tools over one registry.
type Toolset struct {
	Sessions *terminal.Registry
	Agents   *roster.Roster

	// Config and Policy judge the first command of a shell that did not exist when the call began.
	Config *config.File
	Policy *policy.Policy
}

// Tools returns the tools that agents see.
func (t *Toolset) Tools() []tool.Tool {
	return []tool.Tool{
		t.executeCommand(), t.create(), t.execute(), t.sendInput(), t.interrupt(), t.readOutput(), t.list(), t.resize(), t.close(),
	}
}

// Internal returns the tools behind deskrig run, deskrig attach and the page.
func (t *Toolset) Internal() []tool.Tool {
	return []tool.Tool{t.run(), t.attach(), t.rename()}
}

// Target is the argument that names a session, and the session that it named
// when the call was judged.
type Target struct {
	SessionID string `json:"session_id" required:"true" is:"id"`

	session *terminal.Session
}

// Reads names the session to a host's link.
func (in *Target) Reads() (session string, peek bool) { return in.SessionID, false }

// resolve finds the session, and returns the effects of using it.
func (t *Toolset) resolve(c *tool.Caller, in *Target, change bool) (_ tool.Effects, err error) {
	if in.session, err = t.Sessions.Find(c.Project, in.SessionID); err != nil && c.Person {
		// A person sees every project's sessions, and may mean any name they see.
		var named []*terminal.Session
		for _, s := range t.Sessions.List() {
			if in.SessionID != "" && s.Name() == in.SessionID {
				named = append(named, s)
			}
		}
		if len(named) == 1 {
			in.session, err = named[0], nil
		}
	}
	if err != nil {
		return tool.Effects{}, err
	}
	return tool.Effects{Project: in.session.Project, Change: change}, nil
}

// place is where a new program runs.
type place struct {
	Cwd string            `json:"cwd"`
	Env map[string]string `json:"env" desc:"Extra variables" is:"environment"`

	dir string
	env spawn.Env
}

// resolve leaves pagers on where a person will sit at the terminal.
func (p *place) resolve(c *tool.Caller, attended bool) (err error) {
	for name := range p.Env {
		if name == "" || strings.Contains(name, "=") {
			return fault.New(fault.InvalidArgument, "%.80q cannot name a variable. Give env as {\"NAME\":\"value\"}.", name)
		}
	}
	environment := terminal.Environment
	if attended {
		environment = terminal.AttendedEnvironment
	}
	p.env = environment(c.Environ()).WithAll(p.Env)
	p.dir, err = realpath.Resolve(c.Abs(p.Cwd))
	return err
}

func (p *place) spec(c *tool.Caller, kind terminal.Kind) terminal.Spec {
	return terminal.Spec{Kind: kind, Project: c.Project, Client: c.Name(), Creator: c, Dir: p.dir, Env: p.env, Confine: c.Confine}
}

func driverName(c *tool.Caller) string {
	if c.Person {
		return terminal.Person
	}
	return c.Who()
}

// inSession describes text that a session's program is to read.
func inSession(c *tool.Caller, s *terminal.Session, text, program, dir string) tool.Command {
	return tool.Command{
		Text: text, Shell: program, Dir: dir, Env: s.Env(), Unconfined: c.Confine != nil && !s.Confined,
		Define: func(name string) (tool.Definition, bool) {
			found, ok := s.Define(name)
			return tool.Definition{Text: found.Text, Alias: found.Alias}, ok
		},
	}
}

func milliseconds(n int) time.Duration { return time.Duration(n) * time.Millisecond }

// waiting bounds a call's wait by its argument, or else by fallback.
func waiting(ctx context.Context, wait *int, fallback time.Duration) (context.Context, context.CancelFunc) {
	if wait != nil {
		fallback = milliseconds(*wait)
	}
	return context.WithTimeout(ctx, fallback)
}

// advance moves the caller's read position, unless the reply may never arrive.
func advance(ctx context.Context, c *tool.Caller, s *terminal.Session, offset int64) {
	if !errors.Is(ctx.Err(), context.Canceled) {
		s.SetPosition(c.ID, offset)
	}
}
