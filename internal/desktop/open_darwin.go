package desktop

import (
	"context"

	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/desktop/driver"
	"github.com/deskrig/deskrig/internal/desktop/macos"
)

// displayName is the same for all, since a process has one desktop here.
func displayName(spawn.Env) string { return "" }

func (*Desk) openDriver(_ context.Context, env spawn.Env) (driver.Driver, error) {
	return macos.Open(env)
}

func (d *Desk) openTrees(context.Context) (treeReader, error) { return d.driver.(*macos.Driver), nil }

func (d *Desk) checkTrees(context.Context) error { return d.driver.(*macos.Driver).CheckTrees() }
