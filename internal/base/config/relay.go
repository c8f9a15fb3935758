package config

import (
	"regexp"
	"slices"

	"github.com/deskrig/deskrig/internal/base/fault"
)

// Relay is the [agent], [profiles.NAME] and [doc_read] sections.
type Relay struct {
	Agent    Agent              `toml:"agent"`
	Profiles map[string]Profile `toml:"profiles"`
	DocRead  DocRead            `toml:"doc_read"`
}

// Agent is what answers before the agent, and where a task goes when none waits.
type Agent struct {
	// UseTerminals lets a task be typed to an agent that is idle in a session.
	UseTerminals bool `toml:"use_terminals"`

	// Command is shell text that gets a task on standard input, in Dir.
	Command string `toml:"command"`
	Dir     string `toml:"dir"`

	// MaxDepth is how many times a prompt may be handed on, and MaxChildren how many
	// agents that agents started may run at once. MaxMinutes is the longest that one
	// may work on another's prompt.
	MaxDepth    int `toml:"max_depth"`
	MaxChildren int `toml:"max_children"`
	MaxMinutes  int `toml:"max_minutes"`

	// EdgeModel is a GGUF file, which EdgeServer runs to word acknowledgements.
	EdgeModel  string `toml:"edge_model"`
	EdgeServer string `toml:"edge_server"`
}

// Profile is an agent with settings of its own. It has a Kind, or else the Command
// of a program without hooks.
type Profile struct {
	Kind    string   `toml:"kind"`
	Command []string `toml:"command"`
	Args    []string `toml:"args"`
	EnvFile string   `toml:"env_file"`
}

// DocRead is the background reader.
type DocRead struct {
	// MaxPages bounds the views that it takes of a window by scrolling.
	MaxPages int `toml:"max_pages"`
}

func defaultRelay() Relay {
	agent := Agent{UseTerminals: true, EdgeServer: "llama-server", MaxDepth: 2, MaxChildren: 8, MaxMinutes: 120}
	return Relay{Agent: agent, DocRead: DocRead{MaxPages: 200}}
}

func (r *Relay) check(doc *Document) error {
	if pages := r.DocRead.MaxPages; pages < 1 || pages > 5000 {
		return doc.Errorf([]string{"doc_read", "max_pages"}, "%d is no number of pages. Give 1 to 5000.", pages)
	}
	for key, limit := range map[string]int{"max_depth": r.Agent.MaxDepth, "max_children": r.Agent.MaxChildren, "max_minutes": r.Agent.MaxMinutes} {
		if limit < 1 || limit > 100_000 {
			return doc.Errorf([]string{"agent", key}, "%d is no limit. Give 1 to 100000.", limit)
		}
	}
	for name, profile := range r.Profiles {
		if err := profile.check(doc, name); err != nil {
			return err
		}
	}
	return nil
}

func (p Profile) check(doc *Document, name string) error {
	kinds := []string{"claude", "codex", "gemini", "opencode"}
	plain, _ := regexp.MatchString(`^[\pL\d][\pL\d_-]*$`, name)
	switch {
	case !plain:
		return doc.Errorf([]string{"profiles", name}, "%q cannot name a profile. Use letters, digits, - and _.", name)
	case (p.Kind == "") == (len(p.Command) == 0):
		return doc.Errorf([]string{"profiles", name}, "a profile has a kind or a command. Give one of the two.")
	case p.Kind != "" && !slices.Contains(kinds, p.Kind):
		return doc.Errorf([]string{"profiles", name, "kind"}, "there is no kind %q. %s", p.Kind, fault.Suggest(p.Kind, kinds))
	}
	return nil
}
