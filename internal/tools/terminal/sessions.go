package terminal

import (
	"cmp"
	"context"
	"time"

	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/terminal"
	"github.com/deskrig/deskrig/internal/tool"
)

// slowHost is how long a host may hold up a listing of several.
const slowHost = 3 * time.Second

// ListInput is the arguments of session_list.
type ListInput struct {
	SessionID string   `json:"session_id" is:"id"`
	All       bool     `json:"all" desc:"Other projects' too"`
	Hosts     []string `json:"hosts" is:"hosts"`

	one Target
}

// Listing is the result of session_list.
type Listing struct {
	Sessions []Listed          `json:"sessions"`
	History  []terminal.Record `json:"history,omitzero"`

	// Unreachable says why each host that did not answer is missing.
	Unreachable map[string]string `json:"unreachable,omitempty"`
}

// Listed is a session. It has a Host only in a listing of several.
type Listed struct {
	terminal.Info
	Host string `json:"host,omitempty"`
}

// joinListings joins the hosts' sessions, and names the hosts that gave none.
func joinListings(replies []tool.Reply) tool.Reply {
	all := &Listing{Sessions: []Listed{}, Unreachable: map[string]string{}}
	for _, reply := range replies {
		one, err := List.Output(reply)
		if err != nil && reply.Host == config.ThisHost {
			return tool.Failure(err)
		}
		if err != nil {
			all.Unreachable[reply.Host] = err.Error()
		}
		for _, session := range one.Sessions {
			if reply.Host != config.ThisHost {
				session.Host = reply.Host
			}
			all.Sessions = append(all.Sessions, session)
		}
	}
	return tool.ReplyOf(all, nil)
}

func (t *Toolset) list() tool.Tool {
	return tool.Define(tool.Spec[ListInput, Listing]{
		Name:        List,
		Description: "List this project's sessions. With session_id, also its command history with exit codes and output offsets.",
		ReadOnly:    true,
		FanOut:      &tool.FanOut{Wait: slowHost, Merge: joinListings},
		Effects: func(_ context.Context, c *tool.Caller, in *ListInput) (tool.Effects, error) {
			in.one.SessionID = in.SessionID
			if in.SessionID == "" {
				return tool.Effects{}, nil
			}
			return t.resolve(c, &in.one, false)
		},
		Run: func(_ context.Context, c *tool.Caller, in *ListInput) (*Listing, error) {
			if s := in.one.session; s != nil {
				return &Listing{Sessions: []Listed{{Info: t.describe(s)}}, History: s.History()}, nil
			}
			return &Listing{Sessions: t.visible(c, in.All)}, nil
		},
	})
}

func (t *Toolset) visible(c *tool.Caller, all bool) []Listed {
	infos := []Listed{}
	for _, s := range t.Sessions.List() {
		if !all && s.Project != c.Project {
			continue
		}
		info := t.describe(s)
		if !all {
			info.Project, info.Cols, info.Rows, info.Created, info.DrivenAt = "", 0, 0, time.Time{}, time.Time{}
		}
		// What runs in another project is behind consent, like its output.
		if s.Project != c.Project && !c.Person {
			info.Command, info.Dir = "", s.Project
		}
		infos = append(infos, Listed{Info: info})
	}
	return infos
}

// describe names a session's agent: the one that runs in it, or else the one that opened it.
func (t *Toolset) describe(s *terminal.Session) terminal.Info {
	info := s.Info()
	info.Agent.Name = cmp.Or(info.Agent.Name, tool.OwnerName(s.Creator))
	return info
}

// CloseInput is the arguments of session_close.
type CloseInput struct {
	Target
	Force bool `json:"force" desc:"Kill at once"`
}

// Closed is the result of session_close.
type Closed struct {
	Forced    bool   `json:"forced"`
	SessionID string `json:"session_id"`
}

func (t *Toolset) close() tool.Tool {
	return tool.Define(tool.Spec[CloseInput, Closed]{
		Name:        Close,
		Description: "End a session and every process it started, and discard its output.",
		Stops:       true,
		Destructive: true,
		Effects: func(_ context.Context, c *tool.Caller, in *CloseInput) (tool.Effects, error) {
			effects, err := t.resolve(c, &in.Target, true)
			if err == nil {
				effects.Disturbs = t.closing(c, in.session)
			}
			return effects, err
		},
		Run: func(_ context.Context, _ *tool.Caller, in *CloseInput) (*Closed, error) {
			grace := terminal.Grace
			if in.Force {
				grace = 0
			}
			return &Closed{SessionID: in.session.ID, Forced: t.Sessions.Close(in.session, grace)}, nil
		},
	})
}
