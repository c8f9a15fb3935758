package terminal

import (
	"os"
	"path/filepath"
	"time"

	"github.com/deskrig/deskrig/internal/base/event"
	"github.com/deskrig/deskrig/internal/base/store"
	"github.com/deskrig/deskrig/internal/terminal/keeper"
	"github.com/deskrig/deskrig/internal/terminal/textlog"
	"github.com/deskrig/deskrig/internal/terminal/tree"
)

const (
	recordFile    = "session.json"
	recordVersion = 1

	// A OneShot goes to disk after this long or this much output.
	keepAfter = 200 * time.Millisecond
	keepAbove = 64 << 10

	// holdAfter is when a OneShot goes to the keeper, if no caller has asked to Keep it.
	holdAfter = time.Second
)

// owner is the process that holds a session. Several may share one folder.
type owner struct {
	tree.Process
	Boot string `json:"boot,omitempty"`

	// Daemon is set for a daemon, and differs between any two. A folder has one at a
	// time, though the process of the last may not be gone yet, or may be this very one.
	Daemon int64 `json:"daemon,omitempty"`
}

// succeeds reports whether o may take over the sessions of other.
func (o owner) succeeds(other owner) bool {
	laterDaemon := o.Daemon != 0 && other.Daemon != 0 && o.Daemon != other.Daemon
	return laterDaemon || o.Boot != other.Boot || !other.Alive()
}

// record is what outlasts the daemon, beside the text.
type record struct {
	store.Header
	Owner    owner      `json:"owner"`
	Tree     *tree.Tree `json:"tree"`
	Kind     Kind       `json:"kind"`
	Name     string     `json:"name,omitempty"`
	Project  string     `json:"project"`
	Client   string     `json:"client,omitempty"`
	Shell    string     `json:"shell,omitempty"`
	Command  string     `json:"command,omitempty"`
	Dir      string     `json:"cwd"`
	Created  time.Time  `json:"created"`
	Used     time.Time  `json:"used"`
	ExitCode *int       `json:"exit_code,omitempty"`
	TimedOut bool       `json:"timed_out,omitempty"`

	// Gone says that no process is left to end.
	Gone bool `json:"gone,omitempty"`
}

// storage is a session's folder, and its place in the registry's list.
type storage struct {
	dir         string
	owner       func() owner
	listChanged *event.Signal

	// keeper is set while that holds the session, and so is its owner.
	keeper *keeper.Client

	// kept says that it is listed and on disk, and removed that it never will be again.
	kept, removed bool
	keepTimer     *time.Timer

	// hasScripts says that the folder was made for a shell, kept or not.
	hasScripts bool
}

func (r *Registry) storageFor(id string) storage {
	return storage{dir: filepath.Join(r.dir, id), owner: r.owner, listChanged: &r.changed}
}

func (st *storage) scriptDir() string { return filepath.Join(st.dir, "shell") }

func (st *storage) file() store.File {
	return store.File{Path: filepath.Join(st.dir, recordFile), Version: recordVersion, NoSync: true}
}

func (st *storage) write(rec *record) {
	rec.Owner = st.owner()
	if st.keeper != nil {
		rec.Owner = owner{Process: st.keeper.Process, Boot: rec.Owner.Boot}
	}
	_ = st.file().Write(rec)
}

func (st *storage) exists() bool {
	_, err := os.Stat(st.file().Path)
	return err == nil
}

// read returns the folder's record, or nil if it has none that can be used.
func (st *storage) read() *record {
	var rec record
	found, _ := st.file().Read(&rec)
	if !found || rec.Tree == nil || rec.Tree.Name != filepath.Base(st.dir) {
		return nil
	}
	return &rec
}

// Keep lists and stores a OneShot, so that it can be found later, also by the next daemon.
func (s *Session) Keep() {
	s.console.mu.Lock()
	s.keep()
	s.console.mu.Unlock()
	s.hold()
}

// keep carries on in memory if the disk refuses. The caller holds the console's lock.
func (s *Session) keep() {
	if s.storage.kept || s.storage.removed {
		return
	}
	c := s.console
	s.storage.kept = true
	c.listChanged = s.storage.listChanged
	s.save()
	c.text.log.Persist(s.storage.dir)
	if s.program.isReleased() {
		c.text.log.Close()
	}
	c.announce()
}

// save writes the record of a kept session. The caller holds the console's lock.
func (s *Session) save() {
	if !s.storage.kept {
		return
	}
	c := s.console
	rec := record{
		Tree:    s.program.tree,
		Kind:    s.Kind,
		Name:    s.name,
		Project: s.Project,
		Client:  s.client,
		Shell:   c.shellName,
		Dir:     c.dir,
		Created: s.created,
		Used:    c.lastUse,
		Gone:    s.program.isReleased(),
	}
	if run := c.history.last(); run != nil && s.Kind != Shell {
		rec.Command = run.Command
		rec.TimedOut = run.timedOut
	}
	if c.phase == ended && !c.lost {
		rec.ExitCode = &c.exitCode
	}
	s.storage.write(&rec)
}

// discard removes a stopped session's output and record.
func (s *Session) discard() {
	c := s.console
	c.mu.Lock()
	defer c.mu.Unlock()
	if s.storage.keepTimer != nil {
		s.storage.keepTimer.Stop()
	}
	c.text.log.Discard()
	if s.storage.kept || s.storage.hasScripts {
		_ = os.RemoveAll(s.storage.dir)
	}
	c.announce()
	c.listChanged = nil
	s.storage.kept = false
	s.storage.removed = true
}

// restore makes an ended session from the record of an earlier daemon.
func (r *Registry) restore(rec *record) *Session {
	closed := make(chan struct{})
	close(closed)
	s := &Session{
		ID:      rec.Tree.Name,
		Kind:    rec.Kind,
		Project: rec.Project,
		client:  rec.Client,
		created: rec.Created,
		name:    rec.Name,
		program: &program{tree: rec.Tree, lister: &r.lister, exited: closed, released: closed},
		storage: r.storageFor(rec.Tree.Name),
	}
	s.storage.kept = true
	c := &console{
		id:          s.ID,
		kind:        s.Kind,
		program:     s.program,
		listChanged: s.storage.listChanged,
		phase:       ended,
		lost:        rec.ExitCode == nil,
		shellName:   rec.Shell,
		dir:         rec.Dir,
		text:        sessionText{log: textlog.Open(s.storage.dir)},
		lastUse:     rec.Used,
	}
	if !c.lost {
		c.exitCode = *rec.ExitCode
	} else if info, err := os.Stat(s.storage.dir); err == nil {
		c.lastUse = info.ModTime()
	}
	if rec.Kind != Shell {
		c.history.add(&Run{
			Command: rec.Command, By: rec.Client, end: c.text.end(), code: c.exitCode, finished: true, timedOut: rec.TimedOut, done: closed,
		})
	}
	s.console = c
	s.assemble(r.notifyInput)
	return s
}
