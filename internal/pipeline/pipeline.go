// Package pipeline runs every call, from every interface: it identifies the
// caller, validates the arguments, resolves the effects, has them judged, gets
// consent, records the intent, runs the tool, records the outcome and renders
// the result. It never looks at a tool's name to decide.
package pipeline

import (
	"fmt"
	"log/slog"
	"sync"

	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/guard/audit"
	"github.com/deskrig/deskrig/internal/guard/consent"
	"github.com/deskrig/deskrig/internal/guard/policy"
	"github.com/deskrig/deskrig/internal/tool"
)

// Pipeline is a tool.Service. It is set up before its first call.
type Pipeline struct {
	Config *config.File
	Log    *slog.Logger
	Login  func() spawn.Login

	Policy  *policy.Policy
	Consent *consent.Broker
	Audit   *audit.Log

	// TaskOf, if set, names the task that a caller is working on, or returns
	// "". A person can allow something for as long as that name stays.
	TaskOf func(*tool.Caller) string

	// Annotate, if set, may add fields to any reply, failures included.
	Annotate func(*tool.Caller, *tool.Reply)

	// CreatorOf, if set, returns who created the session that a process
	// descends from, or nil.
	CreatorOf func(pid int) *tool.Caller

	tools   []*tool.Tool
	byName  map[string]*tool.Tool
	callers sync.Map
}

// Add puts tools into a toolset.
func (p *Pipeline) Add(toolset string, tools ...tool.Tool) {
	if p.byName == nil {
		p.byName = map[string]*tool.Tool{}
	}
	for _, t := range tools {
		if p.byName[t.Name] != nil {
			panic(fmt.Sprintf("pipeline: %s is declared twice", t.Name))
		}
		t.Toolset = toolset
		p.tools = append(p.tools, &t)
		p.byName[t.Name] = &t
	}
}
