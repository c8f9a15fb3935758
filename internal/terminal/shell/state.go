package shell

import (
	"os"
	"path/filepath"
	"strings"
)

// State is what another process needs to go on with an Integration.
type State struct {
	// Dialect names a shell of its family.
	Dialect    string                `json:"dialect"`
	Nonce      string                `json:"nonce"`
	History    bool                  `json:"history,omitzero"`
	Pagers     string                `json:"pagers,omitzero"`
	PagerNames string                `json:"pager_names,omitzero"`
	Declared   map[string]Definition `json:"declared,omitempty"`
}

// State returns what Resume needs, and a number that changes when that does.
func (in *Integration) State() (state State, revision int) {
	in.mu.Lock()
	defer in.mu.Unlock()
	name := strings.TrimPrefix(filepath.Ext(in.dialect.hooks), ".")
	if name == "ps1" {
		name = "pwsh"
	}
	return State{name, in.nonce, in.History, in.pagers, in.pagerNames, in.known.declared}, in.revision
}

// Resume returns the integration of a running shell, or nil if its dialect is unknown.
func Resume(dir string, state *State) *Integration {
	dialect := DialectOf(state.Dialect)
	if dialect == nil {
		return nil
	}
	in := NewIntegration(dir, dialect)
	in.nonce = state.Nonce
	in.History = state.History
	in.pagers = state.Pagers
	in.pagerNames = state.PagerNames
	in.known.declared = state.Declared
	_, err := os.Lstat(filepath.Join(dir, "defines"))
	in.dumpRequested = err == nil
	return in
}
