package proc

import (
	"context"
	"fmt"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/gitdir"
	"github.com/deskrig/deskrig/internal/base/ports"
	"github.com/deskrig/deskrig/internal/services/projectfile"
	"github.com/deskrig/deskrig/internal/terminal/tree"
)

// PortUse tells whether a port is free, or who has it.
type PortUse struct {
	Port      int      `json:"port"`
	Available bool     `json:"available"`
	PID       int      `json:"pid,omitempty"`
	Process   string   `json:"process,omitempty"`
	Command   string   `json:"command,omitempty"`
	Addresses []string `json:"addresses,omitempty"`

	// Owned says that Deskrig started it: as the service Name, or in a session.
	Owned     bool   `json:"owned"`
	Name      string `json:"name,omitempty"`
	SessionID string `json:"session_id,omitempty"`
	Project   string `json:"project,omitempty"`

	Note string `json:"note,omitempty"`

	service *Service

	// closing says that nothing but connections without a process holds it.
	closing bool
}

// PortUse looks a port up. One that a running service declared is that
// service's, even before it listens or if a container's proxy listens for it.
func (r *Registry) PortUse(ctx context.Context, port int) (PortUse, error) {
	use, err := r.holderOf(ctx, port)
	if err != nil || use.Owned {
		return use, err
	}
	for _, s := range r.all("") {
		// Between restarts, whoever listens has taken the port from it.
		if state := s.State(); s.spec.OwnPort() == port && state.Live() && (state.Status != Restarting || use.Available) {
			if len(use.Addresses) == 0 {
				use.Note = "Nothing listens yet, but the port is reserved for this service."
			}
			use.Available = false
			use.closing = false
			use.Owned = true
			use.service = s
			use.Name = state.Name
			use.SessionID = state.SessionID
			use.Project = s.Project()
			break
		}
	}
	return use, nil
}

// ProjectOnPort returns the project whose service or session has a port, or "".
func (r *Registry) ProjectOnPort(port int) string {
	if port < 1 || port > 65535 {
		return ""
	}
	use, _ := r.PortUse(r.ctx, port)
	return use.Project
}

// ProjectOfProcess returns the project whose service or session has a process, or "".
func (r *Registry) ProjectOfProcess(pid int) string {
	if pid > 1 {
		if session := r.sessions.Holding(pid); session != nil {
			return session.Project
		}
	}
	return ""
}

func (r *Registry) holderOf(ctx context.Context, port int) (PortUse, error) {
	found, err := ports.Check(ctx, port)
	use := PortUse{Port: port, Available: !found.Taken, Addresses: found.Addresses, PID: found.PID}
	switch {
	case !found.Taken:
	case found.PID != 0:
		use.Process, use.Command = tree.Name(use.PID), commandOf(use.PID)
		if session := r.sessions.Holding(use.PID); session != nil {
			use.Owned, use.SessionID, use.Project = true, session.ID, session.Project
			use.service = r.serviceOf(session)
			if use.service != nil {
				use.Name, use.Project = use.service.spec.Name, use.service.Project()
			}
		}
	case found.Closing:
		use.closing = true
		use.Note = "Nothing listens, but connections that are closing hold the port for up to a minute."
	default:
		use.Note = "The system does not let this user see the holder: it is another user's process, or in a container."
	}
	return use, err
}

// holder names who has the port, to a caller in a project.
func (u *PortUse) holder(project string) string {
	who := fmt.Sprintf("%s (pid %d)", u.Process, u.PID)
	switch {
	case u.Name != "":
		who = "the service " + u.Name
		if u.PID != 0 {
			who += fmt.Sprintf(" (pid %d)", u.PID)
		}
	case u.Owned:
		who += " in session " + u.SessionID
	case u.PID == 0:
		return "a process that this user may not see"
	default:
		return who + ", which Deskrig did not start"
	}
	if u.Project != project {
		who += " of the project " + u.Project
	}
	return who
}

// autoPortAdvice says how a service can run in several worktrees at once.
func autoPortAdvice(spec *Spec) string {
	const rest = "It then gets a free port as $PORT"
	if !spec.InStack() {
		return "To run both, repeat with auto_port:true. " + rest + "."
	}
	how := fmt.Sprintf("set auto_port = true under [services.%s] in deskrig.toml", spec.Name)
	if !projectfile.Exists(spec.Stack, "deskrig.toml") {
		how += " (deskrig init writes that file)"
	}
	return fmt.Sprintf("To run both, %s. %s, and the other units get $%s.", how, rest, Peer{Name: spec.Name}.URLVariable())
}

func (u *PortUse) inUseError(asking string, spec *Spec) error {
	advice := "Use another port, or auto_port."
	switch {
	case u.Owned && u.Project != asking && gitdir.Home(u.Project) == gitdir.Home(asking):
		advice = "That is another worktree of this repository. " + autoPortAdvice(spec)
	case u.Owned:
		advice = "Stop it with process_stop, or use another port or auto_port."
	case u.PID != 0:
		advice = "Use another port or auto_port, or have process_stop with force ask the person to end it."
	}
	err := fault.New(fault.PortInUse, "Port %d is held by %s. %s", u.Port, u.holder(asking), advice).
		With("port", u.Port).With("owned", u.Owned)
	if u.PID != 0 {
		err = err.With("pid", u.PID).With("process", u.Process)
	}
	return err
}
