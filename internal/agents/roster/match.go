package roster

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/terminal/tree"
)

// Origin is where a call comes from.
type Origin struct {
	// PID is the calling process as the kernel reports it, or 0.
	PID          int
	Env          spawn.Env
	Dir, Project string

	// Session is the Deskrig session that the process runs in, if any.
	Session string

	// Kind and Conversation are what the caller says of its agent.
	Kind, Conversation string
}

func (o Origin) details() Details {
	return Details{Dir: o.Dir, Project: o.Project, Conversation: o.Conversation, Limits: Limits{Client: o.Kind}}
}

// Above returns the agent that a process descends from, or nil.
func (r *Roster) Above(from Origin) *Agent {
	r.mu.Lock()
	none := len(r.agents) == 0
	r.mu.Unlock()
	if none {
		return nil
	}
	parents := ancestryOf(from.PID)
	r.mu.Lock()
	defer r.mu.Unlock()
	return cmp.Or(r.owning(parents, from.Env), r.named(from))
}

// owning returns the agent that owns the nearest of these processes.
func (r *Roster) owning(parents ancestry, env spawn.Env) *Agent {
	for _, parent := range parents {
		owns := func(a *Agent) bool { return a.ties.Owns && a.ties.Process == parent.Process }
		if first := r.find(owns); first != nil {
			return cmp.Or(r.find(func(a *Agent) bool { return owns(a) && a.isThread(env) }), first)
		}
	}
	return nil
}

func (a *Agent) isThread(env spawn.Env) bool {
	return a.details.Conversation != "" && a.details.Conversation == env.Get("CODEX_THREAD_ID")
}

// named finds the agent of a process that has lost its parent, as a background job
// does, by the variables that clients give their commands. A session's variables are
// its creator's, and say nothing of what runs there.
func (r *Roster) named(from Origin) *Agent {
	if from.Session != "" {
		return nil
	}
	return r.find(func(a *Agent) bool {
		pid := strconv.Itoa(a.ties.Program.PID)
		switch {
		case !a.ties.Owns:
			return false
		case a.Kind == "claude":
			return from.Env.Get("CLAUDE_PID") == pid
		case a.Kind == "opencode":
			return from.Env.Get("OPENCODE_PID") == pid
		case a.Kind == "gemini":
			return from.Env.Get("GEMINI_CLI") != "" && from.Project == a.details.Project
		}
		return a.isThread(from.Env)
	})
}

// Launched returns the record of a process that is about to become an agent, and
// makes it if there is none. Name is the profile's, or the kind's.
func (r *Roster) Launched(name string, from Origin) *Agent {
	process, _ := tree.Find(from.PID)
	parents := ancestryOf(from.PID)
	r.mu.Lock()
	defer r.mu.Unlock()
	if a := r.find(func(a *Agent) bool { return a.ties.Owns && a.ties.Process == process }); a != nil {
		return a
	}
	return r.addProcess(Identity{Name: name, Kind: from.Kind}, from, parents, ties{Process: process, Owns: true})
}

// Reserve makes the record of an agent that Deskrig is about to start. Bind or End must follow.
func (r *Roster) Reserve(identity Identity, from Origin) *Agent {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.add(identity, from.details(), ties{Process: tree.Self()})
}

// Bind gives a reserved agent its process and its session.
func (a *Agent) Bind(pid int, session string) {
	process, _ := tree.Find(pid)
	a.roster.mu.Lock()
	defer a.roster.mu.Unlock()
	a.ties = ties{Process: process, Owns: true}
	a.details.Session = session
	a.roster.changed()
}

// addProcess makes the record of an agent that has a process of its own. The
// terminal is its own unless another agent has started it there.
func (r *Roster) addProcess(identity Identity, from Origin, above ancestry, ties ties) *Agent {
	details := from.details()
	if outer := r.owning(above, from.Env); outer != nil && !ties.Shared {
		identity.Outer = outer.ID
	} else if !ties.Shared {
		details.Session = from.Session
	}
	return r.add(identity, details, ties)
}

// Hooked returns the agent that ran a hook, and makes its record if there is none.
func (r *Roster) Hooked(from Origin) *Agent {
	by := ancestryOf(from.PID).starter(from.Kind)
	r.mu.Lock()
	defer r.mu.Unlock()
	if by.kind != "" {
		return r.ofProgram(by, from, by.kind)
	}
	// An editor, or an agent of somebody's own making that imitates a client's hooks.
	found := r.inSession(from.Session)
	if from.Session == "" {
		found = r.ofEditor(from, func(*Agent) bool { return true })
	}
	if found != nil || by.PID == 0 {
		return found
	}
	details := from.details()
	details.Session = from.Session
	return r.add(Identity{Name: from.Kind, Kind: from.Kind}, details, ties{Process: by.Process})
}

// ofEditor returns the agent of a window. Its chats share one connection, so they are one agent.
func (r *Roster) ofEditor(from Origin, also func(*Agent) bool) *Agent {
	return r.find(func(a *Agent) bool {
		return !a.ties.Owns && a.Parent == "" && from.Kind != "" && a.Kind == from.Kind && a.details.Project == from.Project && also(a)
	})
}

// ofProgram returns the agent that a client's own program runs. It is nil for a
// shared program, if the caller has not said which conversation it is of.
func (r *Roster) ofProgram(by starter, from Origin, name string) *Agent {
	known := r.find(func(a *Agent) bool {
		return a.ties.Program == by.Process && (!a.ties.Shared || a.details.Conversation == from.Conversation)
	})
	if known != nil {
		return known
	}
	if launcher := r.launcherOf(by); launcher != nil {
		launcher.ties.Program = by.Process
		r.changed()
		return launcher
	}
	if by.shared && from.Conversation == "" {
		return nil
	}
	from.Kind = by.kind
	own := ties{Process: by.Process, Owns: true, Program: by.Process, Shared: by.shared}
	return r.addProcess(Identity{Name: name, Kind: by.kind}, from, by.above, own)
}

// launcherOf returns the record that was made for a program before it started.
func (r *Roster) launcherOf(by starter) *Agent {
	nearest := r.owning(append(ancestry{{Process: by.Process}}, by.above...), nil)
	if nearest == nil || nearest.Kind != by.kind || nearest.ties.Program.Alive() {
		return nil
	}
	return nearest
}

// Connection is one of an agent's MCP connections.
type Connection struct {
	// ID is the same after a reconnect.
	ID string `json:"id"`

	// Process is the deskrig mcp process, if there is one.
	Process tree.Process `json:"process,omitzero"`

	// Label is what the client calls itself.
	Label  string `json:"-"`
	Limits `json:"-"`

	// Gone is closed when the connection ends. It is nil for one that the last daemon had.
	Gone <-chan struct{} `json:"-"`
}

// abandoned reports whether a connection of the last daemon will not come back.
func (c Connection) abandoned() bool { return c.Gone == nil && !c.Process.Alive() }

// Connected returns the agent of a connection, and makes its record if there is
// none. FromShell says that the agent's own commands made the connection, not its client.
func (r *Roster) Connected(from Origin, conn Connection) (a *Agent, fromShell bool) {
	conn.Process, _ = tree.Find(from.PID)
	if conn.Gone == nil {
		conn.Gone = r.life.Done()
	}
	parents := ancestryOf(from.PID)
	by := parents.starter(from.Kind)
	name := cmp.Or(conn.Client, by.kind, from.Kind, conn.Label)
	r.mu.Lock()
	defer r.mu.Unlock()
	before := r.find(func(a *Agent) bool { return slices.ContainsFunc(a.ties.Connections, conn.same) })
	if by.kind == "" {
		a = r.ofConnection(before, from, parents, name)
	} else {
		a = r.ofProgram(by, from, name)
		if a == nil {
			a = r.find(func(a *Agent) bool { return a.isThread(from.Env) })
			return a, a != nil
		}
		another := len(a.ties.Connections) > 0
		if a != before && (a.details.runsCommand() || (by.throughShell && another)) {
			return a, true
		}
	}
	if before != nil && before != a {
		before.ties.Connections = slices.DeleteFunc(before.ties.Connections, conn.same)
	}
	r.attach(a, conn)
	if !a.ties.Owns {
		a.details.Dir = from.Dir
		a.details.Project = from.Project
	}
	return a, false
}

func (c Connection) same(other Connection) bool {
	return c.ID == other.ID && c.Process == other.Process
}

// ofConnection returns the agent of a client that has no process of its own.
func (r *Roster) ofConnection(before *Agent, from Origin, parents ancestry, name string) *Agent {
	onlyHooked := r.ofEditor(from, func(a *Agent) bool { return len(a.ties.Connections) == 0 })
	if known := cmp.Or(onlyHooked, before); known != nil {
		return known
	}
	identity := Identity{Name: name, Kind: from.Kind}
	if outer := cmp.Or(r.owning(parents, from.Env), r.named(from)); outer != nil {
		identity.Outer = outer.ID
	}
	return r.add(identity, from.details(), ties{})
}

func (r *Roster) attach(a *Agent, conn Connection) {
	a.details.Limits = conn.Limits
	r.changed()
	held := func(other Connection) bool { return other.same(conn) && other.Gone == conn.Gone }
	if slices.ContainsFunc(a.ties.Connections, held) {
		return
	}
	a.ties.Connections = slices.DeleteFunc(a.ties.Connections, func(other Connection) bool { return other.same(conn) && other.Gone == nil })
	a.ties.Connections = append(a.ties.Connections, conn)
	go func() {
		select {
		case <-conn.Gone:
			r.detach(a, held)
		case <-a.gone:
		}
	}()
}

// detach ends an agent with its last connection, unless it has a process to itself.
func (r *Roster) detach(a *Agent, held func(Connection) bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.life.Err() != nil || !slices.ContainsFunc(a.ties.Connections, held) {
		return
	}
	a.ties.Connections = slices.DeleteFunc(a.ties.Connections, held)
	if len(a.ties.Connections) == 0 && (!a.ties.Owns || a.ties.Shared) {
		r.remove(a)
	}
	r.changed()
}
