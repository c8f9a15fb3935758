package proc

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"syscall"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/ports"
	"github.com/deskrig/deskrig/internal/base/usage"
	"github.com/deskrig/deskrig/internal/terminal"
	"github.com/deskrig/deskrig/internal/terminal/tree"
)

// Target is what a request to stop something comes down to. A foreign one is
// fixed when it is found, so a number that is reused while a person decides
// harms nobody.
type Target struct {
	// Name is a service's. Project is set for whatever is Owned.
	Name    string
	Project string
	Owned   bool

	// Creator is its service's or session's.
	Creator any

	Processes []Process

	registry *Registry
	service  *Service
	port     int
}

// Process is one of a target's processes.
type Process struct {
	tree.Process
	Name string
}

// TargetByName finds a project's service.
func (r *Registry) TargetByName(project, name string) (*Target, error) {
	if s := r.Find(project, name); s != nil {
		return s.target(), nil
	}
	return nil, r.NotFound(project, name)
}

// TargetByPort finds whoever has a port.
func (r *Registry) TargetByPort(ctx context.Context, port int) (*Target, error) {
	use, err := r.PortUse(ctx, port)
	switch {
	case err != nil:
		return nil, err
	case use.service != nil:
		return use.service.target(), nil
	case use.Available || use.closing:
		return nil, fault.New(fault.NotFound, "No process has port %d; it is free, or soon will be. There is nothing to stop.", port)
	case use.PID == 0:
		return nil, fault.New(fault.NotOwned, "Port %d is held by %s, so Deskrig cannot end it. Use another port.", port, use.holder(""))
	}
	target, err := r.target(ctx, append(ports.Holders(ctx, port), use.PID))
	if err == nil {
		target.port = port
	}
	return target, err
}

// TargetByPID finds a process's service, or else the process and its descendants.
func (r *Registry) TargetByPID(ctx context.Context, pid int) (*Target, error) {
	if session := r.sessions.Holding(pid); session != nil {
		if s := r.serviceOf(session); s != nil {
			return s.target(), nil
		}
	}
	return r.target(ctx, []int{pid})
}

func (s *Service) target() *Target {
	t := &Target{Name: s.spec.Name, Project: s.Project(), Owned: true, Creator: s.Owner().Creator, service: s}
	for _, pid := range s.pids() {
		t.Processes = append(t.Processes, Process{Process: tree.Process{PID: pid}})
	}
	return t
}

func (r *Registry) target(ctx context.Context, pids []int) (*Target, error) {
	roots := map[int]bool{}
	var sessions []*terminal.Session
	for _, pid := range pids {
		switch pid {
		case os.Getpid(), cmp.Or(r.sessions.KeeperPID(), os.Getpid()):
			return nil, fault.New(fault.InvalidArgument, "Process %d is Deskrig itself. A person can end it with deskrig daemon stop.", pid)
		case 1:
			return nil, fault.New(fault.InvalidArgument,
				"Process 1 runs the whole system, and is never stopped. Use its own commands, such as systemctl.")
		}
		roots[pid] = true
		sessions = append(sessions, r.sessions.Holding(pid))
	}
	all, err := usage.All(ctx)
	if err != nil {
		return nil, err
	}
	// Deskrig may descend from the target, and all its sessions with it.
	all = slices.DeleteFunc(all, func(p usage.Process) bool { return p.PID == os.Getpid() || p.PID == r.sessions.KeeperPID() })
	t := &Target{registry: r}
	for _, p := range usage.Below(all, roots) {
		if exact, ok := tree.Find(p.PID); ok {
			t.Processes = append(t.Processes, Process{exact, p.Name})
		}
	}
	if len(t.Processes) == 0 {
		return nil, fault.New(fault.NotFound, "There is no process %d; it may have ended. See process_list.", pids[0])
	}
	if first := t.Processes[0]; !maySignal(first.PID) {
		return nil, fault.New(fault.NotOwned,
			"%s (pid %d) is another user's, and the system does not let this one end it. Its owner or an administrator can.",
			first.Name, first.PID)
	}
	sessions = slices.Compact(sessions)
	if len(sessions) == 1 && sessions[0] != nil {
		t.Owned, t.Project = true, sessions[0].Project
		t.Creator = sessions[0].Creator
	}
	return t, nil
}

// Stop ends the target. Force skips the grace period only for our own: for a
// foreign process it merely meant "ask the person".
func (t *Target) Stop(ctx context.Context, force bool) (forced bool, err error) {
	if t.service != nil {
		return t.service.Stop(ctx, force)
	}
	done := make(chan struct{})
	var wasForced bool
	var failure error
	t.registry.work.Go(func() {
		defer close(done)
		wasForced, failure = t.end(force && t.Owned)
	})
	select {
	case <-done:
		return wasForced, failure
	case <-ctx.Done():
		return false, ctx.Err()
	}
}

func (t *Target) end(atOnce bool) (forced bool, err error) {
	alive := func() (pids []int) {
		for _, p := range t.Processes {
			if p.Alive() {
				pids = append(pids, p.PID)
			}
		}
		return pids
	}
	if atOnce {
		forced = tree.End(alive, 0)
	} else {
		forced = tree.End(alive, grace, tree.Terminate)
	}
	if left := alive(); len(left) > 0 {
		return forced, fault.New(fault.PermissionDenied,
			"Process %d could not be ended: it is another user's, or stuck in the kernel. Check it with ps.", left[0])
	}
	if t.port != 0 {
		err = t.registry.awaitFree(t.registry.ctx, t.Processes[0].Name, t.port)
	}
	return forced, err
}

func maySignal(pid int) bool {
	process, err := os.FindProcess(pid)
	if err == nil {
		defer func() { _ = process.Release() }()
		err = process.Signal(syscall.Signal(0))
	}
	return !errors.Is(err, fs.ErrPermission)
}
