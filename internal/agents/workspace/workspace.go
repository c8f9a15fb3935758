// Package workspace remembers how a person arranged the workbench: project
// folders, their tabs and grids, and the agents' conversations that can be
// resumed. It holds session ids, but knows nothing of sessions or the page.
package workspace

import (
	"slices"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/deskrig/deskrig/internal/base/event"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/store"
)

const (
	formatVersion = 1

	maxWorkspaces    = 200
	maxTabs          = 64
	maxSide          = 6
	maxName          = 200
	maxConversations = 200
)

// Workspace is one project folder.
type Workspace struct {
	Dir  string `json:"dir" required:"true"`
	Tabs []Tab  `json:"tabs"`
}

// Tab is a grid of terminals. Without Cols and Rows, it grows to hold them.
type Tab struct {
	ID       string   `json:"id" required:"true"`
	Name     string   `json:"name,omitempty"`
	Cols     int      `json:"cols,omitempty" min:"0" max:"6"`
	Rows     int      `json:"rows,omitempty" min:"0" max:"6"`
	Sessions []string `json:"sessions"`

	// Widths and Heights are the shares of the columns and rows.
	Widths  []float64 `json:"widths,omitempty"`
	Heights []float64 `json:"heights,omitempty"`
}

// Conversation is the latest one that an agent held in a session.
type Conversation struct {
	Session string `json:"session_id"`
	Project string `json:"project"`
	Agent   string `json:"agent"`
	ID      string `json:"id"`

	// Name is the session's, and Time when the conversation was last prompted.
	Name string    `json:"name"`
	Time time.Time `json:"time"`
}

// Layout is all that is remembered. Conversations are newest first.
type Layout struct {
	Workspaces    []Workspace    `json:"workspaces"`
	Conversations []Conversation `json:"conversations"`
}

// Store keeps the layout in a file.
type Store struct {
	event.Signal

	mu     sync.Mutex
	record store.Value[Layout]
}

// NewStore returns the store at path, without touching it.
func NewStore(path string) *Store {
	return &Store{record: store.Value[Layout]{Path: path, Version: formatVersion}}
}

// Layout returns what is remembered.
func (s *Store) Layout() (Layout, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.record.Read()
}

// Add lists a folder, and keeps its tabs if it is listed already.
func (s *Store) Add(dir string) error {
	return s.edit(dir, func(*Workspace) {})
}

// Save replaces a workspace's tabs.
func (s *Store) Save(workspace Workspace) error {
	if err := workspace.check(); err != nil {
		return err
	}
	return s.edit(workspace.Dir, func(stored *Workspace) { *stored = workspace })
}

// Remove forgets a workspace.
func (s *Store) Remove(dir string) error {
	return s.update(func(layout *Layout) error {
		layout.Workspaces = slices.DeleteFunc(layout.Workspaces, func(w Workspace) bool { return w.Dir == dir })
		return nil
	})
}

// Remember records a conversation, in place of its session's earlier one and
// of itself in an earlier session.
func (s *Store) Remember(latest Conversation) error {
	return s.update(func(layout *Layout) error {
		others := slices.DeleteFunc(layout.Conversations, func(c Conversation) bool { return c.Session == latest.Session || c.ID == latest.ID })
		layout.Conversations = slices.Insert(others[:min(len(others), maxConversations-1)], 0, latest)
		return nil
	})
}

func (s *Store) edit(dir string, change func(*Workspace)) error {
	return s.update(func(layout *Layout) error {
		at := slices.IndexFunc(layout.Workspaces, func(w Workspace) bool { return w.Dir == dir })
		if at < 0 {
			if at = len(layout.Workspaces); at >= maxWorkspaces {
				return fault.New(fault.TooLarge, "There are %d workspaces already. Remove one first.", at)
			}
			layout.Workspaces = append(layout.Workspaces, Workspace{Dir: dir})
		}
		change(&layout.Workspaces[at])
		return nil
	})
}

func (s *Store) update(change func(*Layout) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	layout, err := s.record.Read()
	if err != nil {
		return err
	}
	if err := change(&layout); err != nil {
		return err
	}
	defer s.Notify()
	return s.record.Write(layout)
}

func (w Workspace) check() error {
	if len(w.Tabs) > maxTabs {
		return fault.New(fault.TooLarge, "A workspace holds at most %d tabs. Close one first.", maxTabs)
	}
	long := func(text string) bool { return utf8.RuneCountInString(text) > maxName }
	for _, tab := range w.Tabs {
		switch {
		case len(tab.Sessions) > maxSide*maxSide, len(tab.Widths) > maxSide, len(tab.Heights) > maxSide:
			return fault.New(fault.TooLarge, "A tab holds at most %d by %d terminals. Open another tab.", maxSide, maxSide)
		case long(tab.Name), long(tab.ID), slices.ContainsFunc(tab.Sessions, long):
			return fault.New(fault.TooLarge, "A name has at most %d characters. Shorten it.", maxName)
		}
	}
	return nil
}
