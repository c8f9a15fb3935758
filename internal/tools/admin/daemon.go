// Package admin declares the internal tools behind the daemon and token
// commands. No agent's interface lists or calls them.
package admin

import (
	"context"
	"time"

	"github.com/deskrig/deskrig/internal/terminal"
	"github.com/deskrig/deskrig/internal/tool"
)

// Health is how the daemon is doing.
type Health struct {
	Version  string `json:"version"`
	PID      int    `json:"pid"`
	UptimeMS int64  `json:"uptime_ms"`
	Clients  int    `json:"clients"`

	// Persistent is false where sessions end with the process that started
	// them: under --no-daemon, or inside a Windows job that kills on close.
	Persistent  bool   `json:"persistent"`
	Goroutines  int    `json:"goroutines"`
	HTTP        string `json:"http,omitempty"`
	Bridge      string `json:"bridge,omitempty"`
	ConfigError string `json:"config_error,omitempty"`

	// Installed is when its program was written. HandsOver says that a restart keeps its sessions.
	Installed time.Time `json:"installed,omitzero"`
	HandsOver bool      `json:"hands_over,omitempty"`
	KeeperPID int       `json:"keeper_pid,omitempty"`
}

// Stopped is the result of daemon_stop.
type Stopped struct {
	Ended []terminal.Info `json:"ended,omitempty"`
}

// RestartInput is the arguments of daemon_restart.
type RestartInput struct {
	Force bool `json:"force" desc:"Also if that ends sessions which cannot be kept"`
}

// Client is an agent that is connected over stdio.
type Client struct {
	Name  string    `json:"name"`
	PID   int       `json:"pid"`
	Dir   string    `json:"dir"`
	Since time.Time `json:"since"`
}

// Clients is the result of client_list.
type Clients struct {
	Clients []Client `json:"clients"`
}

// Daemon is what these tools need of it.
type Daemon interface {
	Health() Health
	Clients() []Client
	OpenPorts() error
	Stop() (ended []terminal.Info)
	Restart(force bool) error
}

// DaemonTools returns daemon_status, client_list, daemon_listen, daemon_restart and daemon_stop.
func DaemonTools(daemon Daemon) []tool.Tool {
	return []tool.Tool{
		tool.Define(tool.Spec[tool.None, Health]{
			Name:        Status,
			Description: "Tell how the daemon is doing.",
			ReadOnly:    true,
			Run: func(context.Context, *tool.Caller, *tool.None) (*Health, error) {
				return new(daemon.Health()), nil
			},
		}),
		tool.Define(tool.Spec[tool.None, Clients]{
			Name:        "client_list",
			Description: "List the agents that are connected over stdio.",
			ReadOnly:    true,
			Run: func(context.Context, *tool.Caller, *tool.None) (*Clients, error) {
				return &Clients{daemon.Clients()}, nil
			},
		}),
		tool.Define(tool.Spec[tool.None, Health]{
			Name:        Listen,
			Description: "Turn on the loopback ports.",
			Effects:     tool.PersonOnly[tool.None],
			Run: func(context.Context, *tool.Caller, *tool.None) (*Health, error) {
				err := daemon.OpenPorts()
				return new(daemon.Health()), err
			},
		}),
		tool.Define(tool.Spec[RestartInput, tool.None]{
			Name:        Restart,
			Description: "End the daemon, and leave all that it runs to the next.",
			Effects:     tool.PersonOnly[RestartInput],
			Run: func(_ context.Context, _ *tool.Caller, in *RestartInput) (*tool.None, error) {
				return nil, daemon.Restart(in.Force)
			},
		}),
		tool.Define(tool.Spec[tool.None, Stopped]{
			Name:        Stop,
			Description: "End the daemon and all that it runs.",
			Effects:     tool.PersonOnly[tool.None],
			Run: func(context.Context, *tool.Caller, *tool.None) (*Stopped, error) {
				return &Stopped{daemon.Stop()}, nil
			},
		}),
	}
}
