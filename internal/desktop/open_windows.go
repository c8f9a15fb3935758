package desktop

import (
	"context"

	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/desktop/driver"
	"github.com/deskrig/deskrig/internal/desktop/windows"
)

// displayName is the same for all, since a process has one desktop here.
func displayName(spawn.Env) string { return "" }

func (*Desk) openDriver(context.Context, spawn.Env) (driver.Driver, error) {
	return windows.Open(), nil
}

func (*Desk) openTrees(context.Context) (treeReader, error) { return windows.OpenReader() }

func (d *Desk) checkTrees(ctx context.Context) error {
	_, err := d.treeReader(ctx)
	return err
}
