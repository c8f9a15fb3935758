//go:build linux

// Package agents_test drives what lies beneath every agent: names, hooks, owners and delegation.
package agents_test

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/deskrig/deskrig/e2e"
)

type entry struct {
	Client, Agent, Via, Tool, Turn, Outcome string
	Arguments                               map[string]any
	Paths                                   []string
}

// audit returns the log, the oldest entry first.
func audit(r *e2e.Rig, flags ...string) []entry {
	r.T.Helper()
	var log struct{ Entries []entry }
	e2e.Must(r.T, json.Unmarshal([]byte(r.MustCLI(append([]string{"audit", "--json"}, flags...)...)), &log))
	return log.Entries
}

func wantIn(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%.6000s", part, text)
		}
	}
}

func TestEachAgentHasANameOfItsOwn(t *testing.T) {
	t.Parallel()
	r := e2e.NewRig(t)
	write := func(agent *e2e.Agent) string {
		agent.Call("file_write", e2e.Args{"path": "a.txt", "content": "a"}).WantOK()
		entries := audit(r)
		last := entries[len(entries)-1]
		return last.Client + " " + last.Agent
	}
	want := func(agent *e2e.Agent, names string) {
		t.Helper()
		if got := write(agent); got != names {
			t.Errorf("the log has %q, want %q", got, names)
		}
	}
	first, second := r.Agent("--client", "claude"), r.Agent("--client", "claude")
	want(first, "claude claude")
	want(second, "claude claude-2")
	want(r.Agent("--client", "My Bot!"), "My Bot! my-bot")

	// Names outlive the daemon, whoever comes back first.
	e2e.Eventually(t, "the names are stored", func() bool {
		stored := e2e.Run(t, r.Program("cat", filepath.Join(r.State, "agents.json")))
		return strings.Contains(stored.Stdout, "my-bot")
	})
	r.KillDaemon()
	want(second, "claude claude-2")
	want(first, "claude claude")

	first.Kill()
	e2e.Eventually(t, "the name is free again", func() bool {
		next := r.Agent("--client", "claude")
		defer next.Kill()
		return write(next) == "claude claude"
	})
}

// shellAgent is a program named claude. It serves its connection, and runs each script that it is sent.
const shellAgent = `#!/bin/bash
while read -r script; do bash "$script" >"$script.tmp" 2>&1 </dev/null; mv "$script.tmp" "$script.out"; done <>scripts &
deskrig mcp --client claude
kill $!
`

func TestWhatDescendsFromAnAgentIsThatAgent(t *testing.T) {
	t.Parallel()
	r := e2e.NewRig(t)
	e2e.Run(t, r.Program("mkfifo", "scripts"))
	program := r.Write(filepath.Join(r.Home, "bin", "claude"), shellAgent)
	agent := r.Connect(e2e.AgentOptions{Transport: &sdk.CommandTransport{Command: r.Program(program)}})
	agent.Tools()
	inShell := func(name, script string) string {
		e2e.Run(t, r.Program("sh", "-c", `echo "$0" >scripts`, r.Write(name, script)))
		var out e2e.Output
		e2e.Eventually(t, "the script ends", func() bool {
			out = e2e.Run(t, r.Program("cat", name+".out"))
			return out.Code == 0
		})
		return out.Stdout
	}

	wantIn(t, inShell("token", "deskrig token add mine"), "Only a person")
	wantIn(t, inShell("pair", "deskrig open --print"), "Only a person")
	wantIn(t, inShell("answer", "deskrig approve"), "Only a person")
	wantIn(t, inShell("write", "deskrig call file_write --path a.txt --content a"), `"ok":true`)
	if written := audit(r, "--tool", "file_write"); len(written) != 1 || written[0].Agent != "claude" || written[0].Client != "cli" {
		t.Errorf("the log has %+v", written)
	}

	r.Config("[clients.claude]\nmode = \"read_only\"\n")
	wantIn(t, inShell("limited", "deskrig call file_write --path b.txt --content b"), "may only read")

	r.MustCLI("daemon", "stop")
	wantIn(t, inShell("restarted", "deskrig token add mine"), "Only a person")
	// The agent has now started the daemon, and the person is still a person.
	r.Token("theirs")
}
