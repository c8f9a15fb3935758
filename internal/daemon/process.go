package daemon

import (
	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/guard/policy"
	"github.com/deskrig/deskrig/internal/services/proc"
	"github.com/deskrig/deskrig/internal/services/workflow"
	"github.com/deskrig/deskrig/internal/tool"
	"github.com/deskrig/deskrig/internal/tools/process"
	"github.com/deskrig/deskrig/internal/tools/system"
)

type processParts struct {
	services *proc.Registry
}

func (d *Daemon) wireProcess() error {
	services := proc.NewRegistry(d.ctx, d.terminal.sessions)
	runner := workflow.NewRunner(d.ctx, services)
	d.process = processParts{services: services}
	d.pipeline.Add("process", process.Tools(services, runner)...)
	d.pipeline.Add(tool.Internal, process.InternalTools(services)...)
	d.pipeline.Add("system", system.Tools(d.Health, func(c *tool.Caller) bool {
		cfg, _ := d.config.Get() // while the file is broken, no tool runs
		return policy.Mode(cfg, c) == config.ReadOnly
	})...)
	d.busyWhile(services.Busy)
	d.busyWhile(runner.Busy)
	d.onStop(services.Shutdown)
	d.onStop(runner.Wait)
	return nil
}
