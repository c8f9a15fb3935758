package workbench

import (
	"context"
	"slices"
	"time"

	"github.com/deskrig/deskrig/internal/base/usage"
	"github.com/deskrig/deskrig/internal/terminal"
	"github.com/deskrig/deskrig/internal/tool"
)

type processesInput struct {
	SessionID string `json:"session_id" required:"true" is:"id"`
}

type processNames struct {
	Names []string `json:"names"`
}

// SessionProcesses returns session_processes.
func SessionProcesses(sessions *terminal.Registry) tool.Tool {
	return tool.Define(tool.Spec[processesInput, processNames]{
		Name:        "session_processes",
		Description: "Name the programs that closing a session would end, besides its shell: also suspended and background ones.",
		ReadOnly:    true,
		Effects:     tool.PersonOnly[processesInput],
		Run: func(ctx context.Context, c *tool.Caller, in *processesInput) (*processNames, error) {
			s, err := sessions.Find(c.Project, in.SessionID)
			if err != nil {
				return nil, err
			}
			processes, err := usage.Of(ctx, s.PIDs())
			if err != nil {
				return nil, err
			}
			isIdleShell := s.Info().Status == terminal.Idle
			names := []string{}
			for _, p := range processes {
				// A shell that is busy by itself, as in a loop, is all there is to name.
				if p.PID != s.PID() || (len(processes) == 1 && !isIdleShell) {
					names = append(names, p.Name)
				}
			}
			slices.Sort(names)
			return &processNames{slices.Compact(names)}, nil
		},
	})
}

// Uses is the result of token_uses, by the tokens' names.
type Uses struct {
	// Last is when each was last used, since this daemon started.
	Last map[string]time.Time `json:"last"`

	// Running is the sessions that each has started, and that still have processes.
	Running map[string][]terminal.Info `json:"running"`
}

// TokenUsesTool returns token_uses.
func TokenUsesTool(lastUses func() map[string]time.Time, sessions *terminal.Registry) tool.Tool {
	return tool.Define(tool.Spec[tool.None, Uses]{
		Name:        TokenUses,
		Description: "Tell when each token was last used, and what its client still has running.",
		ReadOnly:    true,
		Effects:     tool.PersonOnly[tool.None],
		Run: func(context.Context, *tool.Caller, *tool.None) (*Uses, error) {
			uses := &Uses{Last: lastUses(), Running: map[string][]terminal.Info{}}
			for _, s := range sessions.List() {
				if name := tokenBehind(s); name != "" && (s.Live() || s.Lingering()) {
					uses.Running[name] = append(uses.Running[name], s.Info())
				}
			}
			return uses, nil
		},
	})
}

// tokenBehind names the token with which a session, or the one that it came from, was started.
func tokenBehind(s *terminal.Session) string {
	creator, _ := s.Creator.(*tool.Caller)
	for ; creator != nil; creator = creator.Creator {
		if creator.Via == tool.ViaHTTP || creator.Via == tool.ViaBridge {
			return creator.Client
		}
	}
	return ""
}
