package roster

import (
	"context"
	"crypto/rand"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/deskrig/deskrig/internal/base/event"
	"github.com/deskrig/deskrig/internal/base/store"
	"github.com/deskrig/deskrig/internal/terminal/tree"
)

// IDPrefix starts the ID of every agent.
const IDPrefix = "agent_"

const (
	formatVersion = 1
	maxName       = 24

	// savePause gathers the changes of a burst of hooks into one write.
	savePause = 20 * time.Millisecond
)

// Roster is the live agents.
type Roster struct {
	event.Signal

	// life ends when the daemon stops, which ends connections but no agent.
	life context.Context
	log  *slog.Logger
	file store.File

	// saving keeps an older state from being written over a newer one.
	saving sync.Mutex

	mu     sync.Mutex
	agents []*Agent
	save   *time.Timer
	closed bool
}

// stored is the roster's file. Start times count from the machine's start, so
// the records of another boot mean nothing.
type stored struct {
	store.Header
	Boot   string        `json:"boot"`
	Agents []storedAgent `json:"agents"`
}

type storedAgent struct {
	Identity
	Details
	ties
	Notices []string `json:"notices,omitempty"`
}

// Open returns the roster that is kept at path, with the agents that have outlived
// the last daemon. With no path it lives in memory.
func Open(life context.Context, path string, log *slog.Logger) *Roster {
	r := &Roster{life: life, log: log, file: store.File{Path: path, Version: formatVersion, NoSync: true}}
	var last stored
	if _, err := r.file.Read(&last); err != nil && path != "" {
		log.Warn("the agents of the last daemon are forgotten", "error", err)
		return r
	}
	if last.Boot != tree.Boot() {
		return r
	}
	for _, each := range last.Agents {
		r.agents = append(r.agents, &Agent{
			Identity: each.Identity, roster: r, gone: make(chan struct{}), details: each.Details, ties: each.ties, notices: each.Notices,
		})
	}
	return r
}

// Close writes what has changed.
func (r *Roster) Close() {
	r.mu.Lock()
	r.closed = true
	r.mu.Unlock()
	r.write()
}

// Flush writes what has changed now, for a record that the next daemon must not miss.
func (r *Roster) Flush() { r.write() }

// List returns the live agents, the oldest first.
func (r *Roster) List() []*Agent {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.sweep()
	return slices.Clone(r.agents)
}

// Find returns the live agent with this name or ID, or nil.
func (r *Roster) Find(name string) *Agent {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.find(func(a *Agent) bool { return a.Name == name || a.ID == name })
}

// InSession returns the agent that has a Deskrig terminal, or nil.
func (r *Roster) InSession(id string) *Agent {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.inSession(id)
}

func (r *Roster) inSession(id string) *Agent {
	return r.find(func(a *Agent) bool { return id != "" && a.details.Session == id })
}

// find returns the oldest live agent that matches.
func (r *Roster) find(matches func(*Agent) bool) *Agent {
	for {
		i := slices.IndexFunc(r.agents, matches)
		if i < 0 {
			return nil
		}
		if a := r.agents[i]; r.check(a) {
			return a
		}
	}
}

// check reports whether an agent is alive, and removes it if not. Most are not our
// children, so no portable event tells of their end.
func (r *Roster) check(a *Agent) bool {
	if event.Closed(a.gone) {
		return false
	}
	a.ties.Connections = slices.DeleteFunc(a.ties.Connections, Connection.abandoned)
	alive := len(a.ties.Connections) > 0
	if a.ties.Process.PID != 0 {
		alive = a.ties.Process.Alive()
	}
	if !alive {
		r.remove(a)
	}
	return alive
}

func (r *Roster) sweep() {
	for _, a := range slices.Clone(r.agents) {
		r.check(a)
	}
}

// add makes a record. Its name is the wanted one, with a number if that is taken.
func (r *Roster) add(identity Identity, details Details, ties ties) *Agent {
	wanted := shortName(identity.Name)
	identity.Name = wanted
	for number := 2; r.find(func(a *Agent) bool { return a.Name == identity.Name }) != nil; number++ {
		identity.Name = wanted + "-" + strconv.Itoa(number)
	}
	identity.ID = IDPrefix + strings.ToLower(rand.Text()[:10])
	identity.Since = time.Now()
	a := &Agent{Identity: identity, roster: r, gone: make(chan struct{}), details: details, ties: ties}
	r.agents = append(r.agents, a)
	r.changed()
	return a
}

func (r *Roster) remove(a *Agent) {
	if event.Closed(a.gone) {
		return
	}
	close(a.gone)
	r.agents = slices.DeleteFunc(r.agents, func(other *Agent) bool { return other == a })
	r.changed()
}

// shortName makes one plain word of whatever a client calls itself.
func shortName(text string) string {
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' })
	name := []rune(strings.Join(words, "-"))
	switch short := strings.TrimRight(string(name[:min(len(name), maxName)]), "-"); short {
	case "", "person": // that is who else can drive a terminal or change a file
		return "agent"
	default:
		return short
	}
}

// changed runs under the lock.
func (r *Roster) changed() {
	r.Notify()
	if r.save == nil && r.file.Path != "" && !r.closed {
		r.save = time.AfterFunc(savePause, r.write)
	}
}

func (r *Roster) write() {
	r.saving.Lock()
	defer r.saving.Unlock()
	now, changed := r.takeChanges()
	if !changed {
		return
	}
	now.Boot = tree.Boot()
	if err := r.file.Write(&now); err != nil {
		r.log.Warn("the agents' names will not outlive a restart", "error", err)
	}
}

func (r *Roster) takeChanges() (now stored, changed bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.save == nil {
		return now, false
	}
	r.save.Stop()
	r.save = nil
	for _, a := range r.agents {
		each := storedAgent{Identity: a.Identity, Details: a.details, ties: a.ties, Notices: slices.Clone(a.notices)}
		each.Connections = slices.Clone(each.Connections)
		now.Agents = append(now.Agents, each)
	}
	return now, true
}
