// Package proc runs services: named terminal sessions that are watched until
// they are ready, restarted if asked, and stopped with their ports. It also
// tells our processes from foreign ones. It knows nothing of tools, policy or
// workflows, and leaves output and process trees to package terminal.
package proc

import (
	"cmp"
	"context"
	"maps"
	"os"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/deskrig/deskrig/internal/base/event"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/base/store"
	"github.com/deskrig/deskrig/internal/terminal"
	"github.com/deskrig/deskrig/internal/terminal/shell"
)

const (
	// DefaultWait is how long a service is given to become ready.
	DefaultWait = 30 * time.Second

	// maxEnded is how many ended services are remembered, for their logs.
	maxEnded = 500
)

// Owner is who starts a service.
type Owner struct {
	Project, Client string
	Env             spawn.Env

	// Creator and Confine are handed to its sessions.
	Creator any
	Confine Confine
}

// Confine rewrites a program's words so that it runs in a sandbox.
type Confine = func(words []string, own ...string) ([]string, error)

// Registry is the services of every project.
type Registry struct {
	ctx      context.Context
	sessions *terminal.Registry
	changed  event.Signal
	work     sync.WaitGroup
	meter    meter
	book     portBook

	// OnCrash, if set before Open, is told of each Crash.
	OnCrash func(Crash)

	// starting makes checking a name and port one step with taking them.
	starting sync.Mutex

	// adopted is closed once the services of earlier daemons are in. Only then may mu be taken.
	adopted chan struct{}

	mu       sync.Mutex
	services map[key]*Service
}

type key struct{ project, name string }

// NewRegistry returns a registry that watches its services until ctx ends. It
// remembers their ports in the file at portsPath. Open must follow.
func NewRegistry(ctx context.Context, sessions *terminal.Registry, portsPath string) *Registry {
	r := &Registry{ctx: ctx, sessions: sessions, services: map[key]*Service{}, adopted: make(chan struct{})}
	r.book.file = store.Value[[]remembered]{Path: portsPath, Version: 1, NoSync: true}
	return r
}

// Open takes over the services of earlier daemons, in the background. confineOf returns
// the Confine of an owner with this Creator.
func (r *Registry) Open(confineOf func(creator any) Confine) {
	r.work.Go(func() { r.adopt(confineOf) })
}

// HandOver is Shutdown that leaves the services running, for the next daemon.
func (r *Registry) HandOver() { r.work.Wait() }

// Changed returns a channel that the next change of any service's state closes.
func (r *Registry) Changed() <-chan struct{} { return r.changed.Changed() }

// Shutdown stops every service. Call it after ctx has ended.
func (r *Registry) Shutdown() {
	r.starting.Lock()
	defer r.starting.Unlock()
	for _, s := range r.Services("") {
		s.beginStop(false)
	}
	r.work.Wait()
}

// Busy reports whether any service is running, or is about to be restarted.
func (r *Registry) Busy() bool {
	return slices.ContainsFunc(r.all(""), func(s *Service) bool { return s.State().Live() })
}

// Shell names the shell that reads the commands of an owner with this environment.
func Shell(env spawn.Env) string { return shell.Name(shellPath(env)) }

// shellPath passes over the person's own shell, because a project's file must
// mean the same to all who share it. On Windows that is cmd, as for npm's
// scripts: the PowerShell that comes with the system has no &&.
func shellPath(env spawn.Env) string {
	env = env.Without("SHELL")
	if runtime.GOOS == "windows" {
		env = env.With("SHELL", cmp.Or(env.Get("ComSpec"), "cmd"))
	}
	path, _ := shell.Find(env, "", "")
	return path
}

// Running returns the service that is running this very spec, or nil.
func (r *Registry) Running(project string, spec *Spec) *Service {
	if s := r.Find(project, spec.Name); s != nil && s.State().Live() && s.State().Status != Stopping && s.spec.Difference(spec) == "" {
		return s
	}
	return nil
}

// Find returns a project's latest service of this name, running or not, or nil.
func (r *Registry) Find(project, name string) *Service {
	<-r.adopted
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.services[key{project, name}]
}

// Check tells what Start would find: the same service running, an obstacle, or
// neither.
func (r *Registry) Check(ctx context.Context, project string, spec *Spec) (running *Service, err error) {
	current := r.Find(project, spec.Name)
	if current == nil || !current.State().Live() {
		return nil, r.CheckPort(ctx, project, spec)
	}
	if current.State().Status == Stopping {
		return nil, nil
	}
	if setting := current.spec.Difference(spec); setting != "" {
		return nil, fault.New(fault.Conflict,
			"%s is already running with a different %s. Repeat with replace:true, stop it with process_stop, or choose another name.",
			spec.Name, setting)
	}
	return current, nil
}

// CheckPort reports what has a spec's port, unless that is one of the services
// which will be stopped first.
func (r *Registry) CheckPort(ctx context.Context, project string, spec *Spec, leaving ...*Service) error {
	port := spec.OwnPort()
	if port == 0 {
		return nil
	}
	use, err := r.PortUse(ctx, port)
	// Closing connections may or may not be in its way: that depends on how it binds.
	if err != nil || use.Available || use.closing || slices.Contains(leaving, use.service) {
		return err
	}
	return use.inUseError(project, spec)
}

// Start starts a service, or returns the same one if it is running.
func (r *Registry) Start(ctx context.Context, owner Owner, spec Spec) (s *Service, existing bool, err error) {
	folder, _ := os.Stat(owner.Project)
	r.starting.Lock()
	defer r.starting.Unlock()
	var previous *Service
	for {
		s, err = r.Check(ctx, owner.Project, &spec)
		if s != nil || err != nil {
			return s, s != nil, err
		}
		previous = r.Find(owner.Project, spec.Name)
		if previous == nil || !previous.State().Live() {
			break
		}
		// It is stopping. Others may start services while this call waits for that.
		r.starting.Unlock()
		_, _ = previous.Stop(ctx, false)
		r.starting.Lock()
		if ctx.Err() != nil {
			return nil, false, fault.New(fault.Busy, "%s is still stopping. Start it again in a moment.", spec.Name)
		}
	}
	if err := cmp.Or(ctx.Err(), r.ctx.Err()); err != nil {
		return nil, false, err
	}
	s = newService(r, owner, spec, previous)
	s.folder = folder
	session, err := s.launch()
	if err != nil {
		s.cancel()
		s.dropNotes()
		return nil, false, err
	}
	if previous != nil {
		previous.dropNotes()
	}
	r.mu.Lock()
	r.services[key{owner.Project, spec.Name}] = s
	r.mu.Unlock()
	r.work.Go(func() { s.supervise(session) })
	r.changed.Notify()
	r.forgetOldest()
	return s, false, nil
}

// Services returns a project's services that run or have ended by themselves,
// oldest first. With "" it returns those of all projects.
func (r *Registry) Services(project string) []*Service {
	return slices.DeleteFunc(r.all(project), func(s *Service) bool { return !s.Listed() })
}

// Forget drops a service that has ended, with its output.
func (r *Registry) Forget(project, name string) error {
	r.starting.Lock()
	defer r.starting.Unlock()
	s := r.Find(project, name)
	if s == nil {
		return r.NotFound(project, name)
	}
	if s.State().Live() || len(s.pids()) > 0 {
		return fault.New(fault.Busy, "%s still has processes. Stop it first.", name)
	}
	r.mu.Lock()
	delete(r.services, key{project, name})
	r.mu.Unlock()
	s.dropNotes()
	for _, session := range s.history() {
		r.sessions.Close(session, 0)
	}
	r.changed.Notify()
	return nil
}

func (r *Registry) all(project string) []*Service {
	<-r.adopted
	r.mu.Lock()
	all := slices.Collect(maps.Values(r.services))
	r.mu.Unlock()
	all = slices.DeleteFunc(all, func(s *Service) bool { return project != "" && s.Project() != project })
	slices.SortFunc(all, func(a, b *Service) int { return a.created.Compare(b.created) })
	return all
}

// NotFound is the error for a name that is none of a project's services.
func (r *Registry) NotFound(project, name string) error {
	var names []string
	for _, s := range r.all(project) {
		names = append(names, s.spec.Name)
	}
	if len(names) == 0 {
		return fault.New(fault.NotFound,
			"This project has no service %.80q, nor any other. Start one with process_start or deskrig up.", name)
	}
	return fault.New(fault.NotFound, "This project has no service %.80q. %s", name, fault.Suggest(name, names))
}

func (r *Registry) forgetOldest() {
	ended := slices.DeleteFunc(r.all(""), func(s *Service) bool { return s.State().Live() })
	for _, s := range ended[:max(len(ended)-maxEnded, 0)] {
		if len(s.pids()) == 0 {
			r.mu.Lock()
			delete(r.services, key{s.Project(), s.spec.Name})
			r.mu.Unlock()
			s.dropNotes()
		}
	}
}

// serviceOf returns the service that a session belongs to, or nil.
func (r *Registry) serviceOf(session *terminal.Session) *Service {
	for _, s := range r.all("") {
		if slices.Contains(s.history(), session) {
			return s
		}
	}
	return nil
}
