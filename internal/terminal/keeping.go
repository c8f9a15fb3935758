package terminal

import (
	"log/slog"
	"os"
	"slices"
	"sync"

	"github.com/deskrig/deskrig/internal/base/event"
	"github.com/deskrig/deskrig/internal/terminal/journal"
	"github.com/deskrig/deskrig/internal/terminal/keeper"
	"github.com/deskrig/deskrig/internal/terminal/pty"
	"github.com/deskrig/deskrig/internal/terminal/tree"
)

// Keeping is what a daemon's registry needs for its sessions to outlive it.
type Keeping struct {
	keeper.Options
	Log *slog.Logger

	// SaveCreator and RestoreCreator carry a session's Creator to the next daemon, as JSON.
	SaveCreator    func(creator any) []byte
	RestoreCreator func(saved []byte) any
}

// keeperLink is a registry's way to the keeper, which it starts when there is none.
// Without a keeper, sessions run as the daemon's own children. A nil link has none.
type keeperLink struct {
	Keeping

	// inherited is the notes that earlier daemons left.
	inherited []keeper.Note

	mu     sync.Mutex
	client *keeper.Client
	closed bool
	warned bool
}

// connect returns the keeper, or nil if none runs and none is to be or can be started.
func (k *keeperLink) connect(start bool) *keeper.Client {
	if k == nil {
		return nil
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.client != nil && event.Closed(k.client.Gone()) {
		k.Log.Warn("the keeper has died, and its sessions are lost", "pid", k.client.Process.PID)
		k.client = nil
	}
	if k.client != nil || k.closed || !start {
		return k.client
	}
	client, err := keeper.Start(k.Options)
	if err != nil && !k.warned {
		k.warned = true
		k.Log.Warn("there is no keeper, so sessions end with the daemon", "error", err)
	}
	k.client = client
	return client
}

// close ends the keeper, unless the next daemon is to have it.
func (k *keeperLink) close(handOver bool) {
	if k == nil {
		return
	}
	k.mu.Lock()
	k.closed = true
	k.mu.Unlock()
	client := k.connect(false)
	switch {
	case client == nil:
	case handOver:
		client.Leave()
	default:
		client.Quit()
	}
}

// KeeperPID returns the number of the keeper's process, or 0.
func (r *Registry) KeeperPID() int {
	if client := r.keeper.connect(false); client != nil {
		return client.Process.PID
	}
	return 0
}

// Remember has the keeper hold a note for the next daemon, off the disk.
func (r *Registry) Remember(note keeper.Note) {
	if client := r.keeper.connect(note.Value != nil); client != nil {
		client.Put(note)
	}
}

// Remembered returns the notes that earlier daemons left.
func (r *Registry) Remembered() []keeper.Note {
	if r.keeper == nil {
		return nil
	}
	return r.keeper.inherited
}

// SaveCreator spells a Creator for a note, and RestoreCreator reads it again.
func (r *Registry) SaveCreator(creator any) []byte {
	if r.keeper == nil {
		return nil
	}
	return r.keeper.SaveCreator(creator)
}

// RestoreCreator is the inverse of SaveCreator.
func (r *Registry) RestoreCreator(saved []byte) any { return r.keeper.RestoreCreator(saved) }

// startProgram has the keeper start a program that gets a terminal. One on pipes is
// mostly over in a moment, and the detour would slow it.
func (s *Session) startProgram(spec pty.Spec) error {
	if spec.Cols == 0 {
		return s.program.start(spec)
	}
	client := s.keeper.connect(true)
	if client == nil {
		return s.program.start(spec)
	}
	shared, memory, err := journal.New()
	if err != nil {
		s.keeper.Log.Warn("a session will end with the daemon", "session", s.ID, "error", err)
		return s.program.start(spec)
	}
	defer memory.Close()
	spec.Starter = func(files []*os.File) (*tree.Tree, error) {
		launch := keeper.Launch{Path: spec.Path, Words: spec.Words, Dir: spec.Dir, Env: spec.Env}
		held, err := client.Run(s.ID, launch, append([]*os.File{memory}, files...))
		if err != nil {
			return nil, err
		}
		s.program.exit = held.Exited
		s.console.input.kept = held.Input
		return held.Tree, nil
	}
	if err := s.program.start(spec); err != nil {
		shared.Close()
		return err
	}
	s.heldBy(client, shared)
	return nil
}

// hold gives the keeper a program on pipes that has turned out to last. It leaves out
// one whose input or output still passes through this daemon.
func (s *Session) hold() {
	c := s.console
	wanted := func() bool {
		independent := !s.disposable && s.program.raw == nil && !s.program.feeding.Load()
		return s.Kind == OneShot && independent && c.checkpoint == nil && !s.closed && !s.program.isReleased()
	}
	c.mu.Lock()
	isWanted := wanted()
	c.mu.Unlock()
	if !isWanted {
		return
	}
	client := s.keeper.connect(true)
	c.mu.Lock()
	defer c.mu.Unlock()
	if client == nil || !wanted() {
		return
	}
	shared, memory, err := journal.New()
	if err != nil {
		return
	}
	defer memory.Close()
	if client.Hold(s.program.tree, append([]*os.File{memory}, s.program.process.Files()...)) != nil {
		shared.Close()
		return
	}
	s.heldBy(client, shared)
	s.keep()
	s.save()
	c.commit()
	s.program.workers.Go(s.letGo)
}

// heldBy notes that a keeper has the program and its journal.
func (s *Session) heldBy(client *keeper.Client, shared *journal.Journal) {
	s.storage.keeper = client
	s.console.checkpoint = &checkpoint{session: s, journal: shared}
	if s.console.display != nil {
		s.console.display.recording = true
	}
	s.program.process.ReadInto(shared)
}

// letGo frees what the keeper holds, once the disk says how the session ended.
func (s *Session) letGo() {
	<-s.program.exited
	<-s.program.released
	c := s.console
	c.mu.Lock()
	defer c.mu.Unlock()
	client := s.storage.keeper
	s.storage.keeper = nil
	s.save()
	client.Release(s.ID)
	c.text.log.Protect(0, nil)
	c.checkpoint.journal.Close()
	c.checkpoint = nil
	if c.display != nil {
		c.display.recording = false
		c.display.unsaved = nil
	}
}

// isHeld reports whether the session would outlive the daemon.
func (s *Session) isHeld() bool {
	s.console.mu.Lock()
	defer s.console.mu.Unlock()
	return s.storage.keeper != nil && !event.Closed(s.storage.keeper.Gone())
}

// WouldLose reports whether HandOver would cost a program, or just its exit code.
func (r *Registry) WouldLose() bool {
	return slices.ContainsFunc(r.all(), func(s *Session) bool {
		s.hold()
		keepsCode := s.Kind != OneShot || !s.Live() || s.program.exit != nil || tree.TellsExits()
		return !s.program.isReleased() && !s.disposable && (!s.isHeld() || !keepsCode)
	})
}

// Unkept returns the sessions that HandOver would end, but for disposable ones.
func (r *Registry) Unkept() []*Session {
	return slices.DeleteFunc(r.all(), func(s *Session) bool {
		s.hold()
		return s.program.isReleased() || s.isHeld() || s.disposable
	})
}

// HandOver is Shutdown that leaves running what the keeper can hold. The process must
// then end.
func (r *Registry) HandOver() {
	r.stop()
	for _, s := range r.Unkept() {
		s.markLost()
	}
	r.closeAll(slices.DeleteFunc(r.Running(), (*Session).isHeld), Grace)
	r.keeper.close(true)
}
