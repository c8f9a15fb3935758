package tool

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/deskrig/deskrig/internal/history"

	"github.com/deskrig/deskrig/internal/agents/roster"
	"github.com/deskrig/deskrig/internal/base/spawn"
)

// DefaultMaxWait is below the minute after which some clients give up.
const DefaultMaxWait = 50 * time.Second

// Via is the interface that a caller came through.
type Via string

// The CLI and the page may be a person; the others are always an agent.
const (
	ViaStdio  Via = "stdio"
	ViaHTTP   Via = "http"
	ViaBridge Via = "bridge"
	ViaCLI    Via = "cli"
	ViaPage   Via = "page"
)

// Claim is what a caller says of itself when it connects.
type Claim struct {
	// ID is the same after a reconnect. Read positions, the default undo and
	// consent belong to it. The CLI leaves it empty, and gets one per project.
	ID  string `json:"id,omitempty"`
	Via Via    `json:"via"`

	// Client names the [clients.NAME] section that applies.
	Client string    `json:"client,omitempty"`
	Dir    string    `json:"dir"`
	Env    spawn.Env `json:"env"`

	// Label is what an MCP client calls itself. It can only tighten: by that client's own rules.
	Label string `json:"label,omitempty"`

	// Conversation is which of its conversations a client makes the calls for, if it says.
	Conversation string `json:"conversation,omitempty"`

	// ClientRoots are the folders that an MCP client declared.
	ClientRoots []string `json:"client_roots,omitempty"`

	// Tools are the toolsets and tools asked for; empty means the default.
	Tools   []string      `json:"tools,omitempty"`
	MaxWait time.Duration `json:"max_wait,omitempty"`
	Sandbox bool          `json:"sandbox,omitempty"`

	// Forwarded is set when the caller is on another machine.
	Forwarded *Forwarded `json:"forwarded,omitempty"`

	// Mode is a token's own policy mode. It is never taken from the wire.
	Mode string `json:"-"`

	// PID is the connecting process as the kernel reports it, or 0.
	PID int `json:"-"`

	// Disconnected is closed when the connection that made the claim ends. It
	// is nil for interfaces that keep no connection.
	Disconnected <-chan struct{} `json:"-"`
}

// Forwarded is the policy that binds a caller on its own machine. Only the
// host that runs a call knows its real paths and folders, so that host judges
// by this as well as by its own policy. It can only tighten.
type Forwarded struct {
	Mode          string   `json:"mode"`
	AllowCommands []string `json:"allow_commands,omitempty"`
	AskCommands   []string `json:"ask_commands,omitempty"`
	DenyCommands  []string `json:"deny_commands,omitempty"`
	Sandbox       bool     `json:"sandbox,omitempty"`
	Person        bool     `json:"person,omitempty"`

	// ClientRules are those of the caller's own client, as clientrules.Encode spells them.
	ClientRules string `json:"client_rules,omitempty"`
}

// Caller is a claim that the pipeline has identified. It is not modified
// afterwards, so a session may keep its creator.
type Caller struct {
	Claim

	// Project is the real path of Dir's git root, or else of Dir.
	Project string

	// Person is true for the page, and for the CLI outside every agent and our own sessions.
	Person bool

	// Agent is who makes the calls: over its connection, from its own shell, or from
	// a session of its own. It is nil for a person.
	Agent *roster.Agent

	// Session is the id of the session that this caller runs in, if any.
	Session string

	// Creator is whose limits the caller inherits: the agent in whose own shell it
	// runs, or else whoever started its session.
	Creator *Caller

	// Conn is the caller's own handle, for a tool that calls others with its rights.
	Conn Conn

	// Environ returns the environment for the caller's commands: its own,
	// completed from the login shell and the desktop session.
	Environ func() spawn.Env

	// Confine rewrites a program's words so that it runs in the caller's
	// sandbox, with the private folders in own. It is nil when no sandbox applies.
	Confine func(words []string, own ...string) ([]string, error)
}

// Name is the caller as it is shown to a person.
func (c *Claim) Name() string { return cmp.Or(c.Client, c.Label, string(c.Via)) }

// AgentName is the name of the caller's agent, or "".
func (c *Caller) AgentName() string {
	if c.Agent == nil {
		return ""
	}
	return c.Agent.Name
}

// AgentKind is the maker's client that the caller's agent runs in, such as claude, or "".
func (c *Caller) AgentKind() string {
	if c.Agent == nil {
		return ""
	}
	return c.Agent.Kind
}

// Who tells the caller from others of the same client: it is its agent's name, or else Name.
func (c *Caller) Who() string { return cmp.Or(c.AgentName(), c.Name()) }

// Cause is the caller as the author of a change. What is the command or tool.
func (c *Caller) Cause(what string) history.Cause {
	cause := history.Cause{Author: history.Author{Agent: c.Who(), Client: c.Name(), ID: c.ID}, What: what, Project: c.Project, Caller: c.ID}
	if c.Agent != nil {
		cause.Author.Kind = c.Agent.Kind
		cause.Author.ID = c.Agent.ID
		details := c.Agent.Details()
		cause.Turn = details.Turn
		cause.Prompt = details.Prompt
	}
	return cause
}

// LongestWait is how long any call by this caller may block.
func (c *Claim) LongestWait() time.Duration {
	if c.MaxWait <= 0 {
		return DefaultMaxWait
	}
	return c.MaxWait
}

// Abs makes a path that the caller gave absolute, expanding a leading "~".
// It does not clean it: "link/.." is only known once links are resolved.
func (c *Claim) Abs(path string) string {
	const separator = string(filepath.Separator)
	switch path = c.Env.Expand(path); {
	case path == "":
		return c.Dir
	case filepath.IsAbs(path):
		return path
	case os.IsPathSeparator(path[0]): // on Windows, from the top of the folder's drive
		return filepath.VolumeName(c.Dir) + path
	case filepath.VolumeName(path) != "": // C:name, from the folder if that is on the drive
		drive := filepath.VolumeName(path)
		if !strings.EqualFold(drive, filepath.VolumeName(c.Dir)) {
			return drive + separator + path[len(drive):]
		}
		path = path[len(drive):]
	}
	return strings.TrimSuffix(c.Dir, separator) + separator + path
}
