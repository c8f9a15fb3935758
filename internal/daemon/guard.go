package daemon

import (
	"github.com/deskrig/deskrig/internal/base/notify"
	"github.com/deskrig/deskrig/internal/guard/audit"
	"github.com/deskrig/deskrig/internal/guard/consent"
	"github.com/deskrig/deskrig/internal/guard/policy"
	"github.com/deskrig/deskrig/internal/tool"
	"github.com/deskrig/deskrig/internal/tools/guard"
)

type guardParts struct {
	policy  *policy.Policy
	consent *consent.Broker
	audit   *audit.Log
}

func (d *Daemon) wireGuard() error {
	p := d.pipeline
	p.Policy = &policy.Policy{State: d.home, Started: func(pid int) bool { return p.CreatorOf != nil && p.CreatorOf(pid) != nil }}
	p.Consent = &consent.Broker{Notify: notify.Ask}
	p.Audit = audit.New(d.home.Path("audit"))
	d.guard = guardParts{p.Policy, p.Consent, p.Audit}
	p.Add(tool.Internal, guard.Tools(d.config, p.Policy, p.Consent, p.Audit)...)
	d.busyWhile(p.Consent.Asking)
	d.onStop(p.Audit.Close)
	d.onStop(p.Consent.Close)
	return nil
}

// guarded tells the paths that a walk of a folder must leave out.
func (d *Daemon) guarded(c *tool.Caller) func(path string) bool {
	cfg, _ := d.config.Get() // no call gets this far while the file is broken
	return d.guard.policy.Guarded(cfg, c)
}

// landings tells the sensitive paths that a folder would fill in a new place.
func (d *Daemon) landings(c *tool.Caller, from, to string) []string {
	cfg, _ := d.config.Get()
	return d.guard.policy.Landings(cfg, c, from, to)
}
