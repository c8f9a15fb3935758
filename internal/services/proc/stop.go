package proc

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/ports"
	"github.com/deskrig/deskrig/internal/terminal"
	"github.com/deskrig/deskrig/internal/terminal/tree"
)

const (
	// grace is longer than a session's, since a database has data to write.
	grace = 5 * time.Second

	// portLimit is how long a port may outlast the tree, as a container's does.
	portLimit = 5 * time.Second
)

// Stop ends the service's processes, at once with force, and returns when they
// are gone and its port is free. That goes on if ctx ends first.
func (s *Service) Stop(ctx context.Context, force bool) (forced bool, err error) {
	if first := s.beginStop(force); force && !first {
		pids := s.pids()
		tree.Send(pids, tree.Kill)
		forced = len(pids) > 0
	}
	select {
	case <-s.stopped:
		return forced || s.forced, s.stopErr
	case <-ctx.Done():
		return false, ctx.Err()
	}
}

// StopRun is Stop for a step, but spares what its earlier runs left running.
func (s *Service) StopRun(ctx context.Context) {
	history := s.history()
	earlier, own := history[:len(history)-1], history[len(history)-1]
	if slices.ContainsFunc(earlier, func(session *terminal.Session) bool { return len(session.PIDs()) > 0 }) {
		endSession(own, false)
		return
	}
	_, _ = s.Stop(ctx, false)
}

func (s *Service) beginStop(force bool) (first bool) {
	s.stopOnce.Do(func() {
		first = true
		s.mu.Lock()
		wasReady := s.state.Status == Ready
		wasLost := s.state.Status == Lost && s.registry.ctx.Err() == nil
		s.state.Status, s.state.WaitingFor, s.state.Question = Stopping, "", ""
		s.mu.Unlock()
		s.cancel()
		s.notify()
		s.registry.work.Go(func() {
			if wasLost { // or every later daemon would list it again
				s.registry.sessions.Close(s.latest(), 0)
			}
			s.finishStop(force, wasReady)
		})
	})
	return first
}

func (s *Service) finishStop(force, wasReady bool) {
	<-s.supervisorDone
	var ending sync.WaitGroup
	for _, session := range s.history() {
		ending.Go(func() {
			forced := endSession(session, force)
			s.mu.Lock()
			defer s.mu.Unlock()
			s.forced = s.forced || forced
		})
	}
	ending.Wait()
	// The ports that the tree itself held have gone with it.
	if port := s.spec.OwnPort(); wasReady && port != 0 {
		s.stopErr = s.registry.awaitFree(s.registry.ctx, s.spec.Name, port)
	}
	s.mu.Lock()
	s.state.Status, s.state.PID, s.state.Ports, s.state.URL = Stopped, 0, []int{}, ""
	s.mu.Unlock()
	close(s.stopped)
	s.notify()
}

// endSession keeps a wrapper such as `cd app && server` until the others have
// gone. When a terminal's first process ends, the system hangs up on the rest,
// which would kill the server in the middle of its clean-up.
func endSession(session *terminal.Session, force bool) (forced bool) {
	if force {
		return session.Stop(0)
	}
	others := func() []int {
		return slices.DeleteFunc(session.PIDs(), func(pid int) bool { return pid == session.PID() })
	}
	if pids := session.PIDs(); len(pids) > 1 && slices.Contains(pids, session.PID()) && suspendUnlessTrapping(session.PID()) {
		forced = tree.End(others, grace, tree.Terminate)
	}
	return session.Stop(grace) || forced
}

func (r *Registry) awaitFree(ctx context.Context, stopped string, port int) error {
	ctx, cancel := context.WithTimeout(ctx, portLimit)
	defer cancel()
	for began := time.Now(); ports.Listening(r.ctx, port); {
		if !sleep(ctx, pollPause(began)) {
			use, _ := r.holderOf(r.ctx, port)
			return fault.New(fault.PortInUse,
				"%s has stopped, but port %d is still held by %s. Stop that too, or whatever restarts it.", stopped, port, use.holder(""))
		}
	}
	return nil
}
