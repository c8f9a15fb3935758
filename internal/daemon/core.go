package daemon

import (
	"github.com/deskrig/deskrig/internal/agents/roster"
	"github.com/deskrig/deskrig/internal/agents/tasks"
	"github.com/deskrig/deskrig/internal/base/notify"
	"github.com/deskrig/deskrig/internal/files"
	"github.com/deskrig/deskrig/internal/guard/audit"
	"github.com/deskrig/deskrig/internal/guard/consent"
	"github.com/deskrig/deskrig/internal/guard/policy"
	"github.com/deskrig/deskrig/internal/guard/sandbox"
	"github.com/deskrig/deskrig/internal/history"
	"github.com/deskrig/deskrig/internal/link/remote"
	"github.com/deskrig/deskrig/internal/pipeline"
	"github.com/deskrig/deskrig/internal/terminal"
	"github.com/deskrig/deskrig/internal/tool"
	"github.com/deskrig/deskrig/internal/tools/agents"
	"github.com/deskrig/deskrig/internal/tools/companion"
	"github.com/deskrig/deskrig/internal/tools/guard"
	"github.com/deskrig/deskrig/internal/tools/hosts"
)

// core is the way of a call, and the state that it looks at on that way.
type core struct {
	audit    *audit.Log
	consent  *consent.Broker
	policy   *policy.Policy
	history  *history.History
	editor   *files.Editor
	sessions *terminal.Registry
	agents   *roster.Roster
	queue    *tasks.Queue
	pipeline *pipeline.Pipeline

	// router is what interfaces call: the pipeline, and the other hosts.
	router *remote.Router
}

// newCore keeps a standalone Deskrig's agents and tasks in memory, since the stored ones are the daemon's.
func newCore(b basics, mode mode) core {
	agentsPath, tasksPath := b.home.Path("agents.json"), b.home.Path("tasks.jsonl")
	if mode == inProcess {
		agentsPath, tasksPath = "", ""
	}
	log := audit.New(b.home.Path("audit"))
	b.onStop(log.Close)

	changes, editor := openHistory(b, mode == inProcess)

	broker := &consent.Broker{Notify: notify.Ask, Keeps: mode != inProcess}
	b.onStop(broker.Close)
	b.busyWhile(broker.Busy)
	b.fragileWhile(func() bool { return len(broker.Questions()) > 0 })

	sessions := terminal.New(b.home.Path("sessions"), terminal.DefaultLimits(), func() []string { return b.login().Secrets() })
	b.onStopOrHandOver(sessions.Shutdown, sessions.HandOver)
	b.fragileWhile(sessions.WouldLose)
	b.busyWhile(sessions.Busy)

	known := roster.Open(b.leaving, agentsPath, b.log)
	b.onStop(known.Close)

	queue := tasks.Open(b.leaving, tasksPath)
	b.onStop(queue.Close)
	b.busyWhile(queue.Busy)
	queue.Observe(func(e tasks.Event) {
		if e.Task != nil && e.Task.State == tasks.Cancelled {
			broker.WithdrawTask(e.Task.ID)
		}
	})

	judge := &policy.Policy{
		State:     b.home,
		Started:   func(pid int) bool { return sessions.Holding(pid) != nil },
		History:   changes,
		NoSandbox: sandbox.Check() != nil,
	}
	tools := pipeline.New(pipeline.Options{
		Life: b.ctx, Config: b.config, Log: b.log, Login: b.login, Policy: judge, Consent: broker, Audit: log, History: changes,
		Trace:  agents.Tracer{Roster: known, Sessions: sessions, Config: b.config, Account: b.env}.Trace,
		TaskOf: func(c *tool.Caller) string { return companion.TaskOf(queue, c) },
		Annotate: func(c *tool.Caller, reply *tool.Reply) {
			companion.Annotate(queue, c, reply)
			agents.Annotate(queue, c, reply)
		},
	})
	router := remote.NewRouter(tools, b.config, b.env, &remote.Trails{Path: b.home.Path("trails.json"), Log: b.log})
	b.onStop(router.Close)

	tools.Add(tool.Internal(), hosts.Tools(b.config, router.Reach)...)
	tools.Add(tool.Internal(), guard.Tools(b.config, judge, broker, log)...)
	c := core{
		audit: log, consent: broker, policy: judge, history: changes, editor: editor,
		sessions: sessions, agents: known, queue: queue, pipeline: tools, router: router,
	}
	sessions.Open(keeping(b, c, mode))
	return c
}
