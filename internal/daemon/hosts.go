package daemon

import (
	"github.com/deskrig/deskrig/internal/link/remote"
	"github.com/deskrig/deskrig/internal/tool"
	"github.com/deskrig/deskrig/internal/tools/hosts"
)

func (d *Daemon) wireHosts() {
	router := &remote.Router{Local: d.pipeline, Config: d.config, Env: d.env, Trails: remote.Trails{Path: d.home.Path("trails.json"), Log: d.pipeline.Log}}
	d.service = router
	d.pipeline.Add(tool.Internal, hosts.Tools(d.config, router.Reach)...)
	d.onStop(router.Close)
}
