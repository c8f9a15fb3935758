package config

// Relay is the [agent] and [doc_read] sections.
type Relay struct {
	Agent   Agent   `toml:"agent"`
	DocRead DocRead `toml:"doc_read"`
}

// Agent is what answers before the agent, and where a task goes when none waits.
type Agent struct {
	// UseTerminals lets a task be typed to an agent that is idle in a session.
	UseTerminals bool `toml:"use_terminals"`

	// Command is shell text that gets a task on standard input, in Dir.
	Command string `toml:"command"`
	Dir     string `toml:"dir"`

	// EdgeModel is a GGUF file, which EdgeServer runs to word acknowledgements.
	EdgeModel  string `toml:"edge_model"`
	EdgeServer string `toml:"edge_server"`
}

// DocRead is the background reader.
type DocRead struct {
	// MaxPages bounds the views that it takes of a window by scrolling.
	MaxPages int `toml:"max_pages"`
}

func defaultRelay() Relay {
	return Relay{Agent: Agent{UseTerminals: true, EdgeServer: "llama-server"}, DocRead: DocRead{MaxPages: 200}}
}

func (r *Relay) check(doc *Document) error {
	if pages := r.DocRead.MaxPages; pages < 1 || pages > 5000 {
		return doc.Errorf([]string{"doc_read", "max_pages"}, "%d is no number of pages. Give 1 to 5000.", pages)
	}
	return nil
}
