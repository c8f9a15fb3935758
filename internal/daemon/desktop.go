package daemon

import (
	"github.com/deskrig/deskrig/internal/desktop"
	"github.com/deskrig/deskrig/internal/guard/policy"
	"github.com/deskrig/deskrig/internal/tool"
	desktoptools "github.com/deskrig/deskrig/internal/tools/desktop"
)

type desktopParts struct{ *desktop.Desks }

func (d *Daemon) wireDesktop() error {
	desks := desktop.New(d.home.Path("captures"), d.guard.consent.Asking)
	d.desktop = desktopParts{desks}
	desks.OnEscape(func(string) { d.guard.consent.Revoke(policy.Input) })
	d.pipeline.Add("desktop", desktoptools.Tools(desks)...)
	d.pipeline.Add(tool.Internal, desktoptools.Doctor(desks))
	d.busyWhile(desks.KeepsClipboard)
	d.onStop(desks.Close)
	return nil
}
