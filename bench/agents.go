package main

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/deskrig/deskrig/e2e"
	"github.com/deskrig/deskrig/e2e/connect/scripted"
)

func agentRows(b *bench) {
	b.part(hookRows)
	b.part(followUpRow)
}

// hookRows times the program that a client runs around each of its own commands.
func hookRows(b *bench) {
	c := checkout{b, e2e.NewRig(b)}
	b.must(os.CopyFS(c.rig.Dir, os.DirFS(b.goSource())))
	c.commit()
	rig, _ := c.observer("")
	change := func(i int) { rig.Write("changed.txt", fmt.Sprintln(i)) }
	hook := func(i int) error {
		name := "PreToolUse"
		if i%2 == 1 {
			name = "PostToolUse"
			change(i)
		}
		cmd := rig.Command("hook", "claude")
		cmd.Stdin = strings.NewReader(fmt.Sprintf(
			`{"hook_event_name":%q,"tool_name":"Bash","tool_use_id":"%d","tool_input":{"command":"make"}}`, name, i/2))
		return cmd.Run()
	}
	contenders := []contender{{us, hook}, {floor, func(int) error { return rig.Command("--version").Run() }}}
	if b.peers {
		contenders = append(contenders, c.stepback())
	}
	b.compare("A hook in Go's source tree, start to exit", 200, contenders...)
	if listed := rig.MustCLI("undo", "--list"); !strings.Contains(listed, "claude") {
		b.Errorf("The hooks recorded nothing:\n%s", listed)
	}
}

// stepback takes its snapshots in a process that stays, so Python's start is not counted.
func (c checkout) stepback() contender {
	const script = `
import pathlib, sys
from stepback.engine import Engine
engine = Engine(pathlib.Path.cwd(), adapters=[])
for line in sys.stdin:
    pathlib.Path("theirs.txt").write_text(line)
    print(engine.checkpoint() is not None, flush=True)
`
	cmd := c.rig.Program(filepath.Join(stepback.dir(), "bin", "python"), "-c", script)
	input, err := cmd.StdinPipe()
	c.must(err)
	output, err := cmd.StdoutPipe()
	c.must(err)
	if err := cmd.Start(); err != nil {
		return contender{stepback.name, func(int) error { return err }}
	}
	c.Cleanup(func() {
		input.Close()
		_ = cmd.Wait()
	})
	answers := bufio.NewScanner(output)
	snapshot := func(i int) error {
		fmt.Fprintln(input, i)
		if !answers.Scan() || answers.Text() != "True" {
			return fmt.Errorf("no snapshot: %q", answers.Text())
		}
		return nil
	}
	_ = snapshot(-1) // its first pass; a failure shows in the row
	return contender{stepback.name, snapshot}
}

// agentsTour gives each interface a stand-in of its own to prompt.
func agentsTour(t *tour) {
	size := t.kilobytes(1, 25)
	t.rig.Config("[policy]\nmode = \"trusted\"\n")
	scripted.InstallStandIn(t.rig)
	// A token's client has no PATH but the person's.
	t.rig.Write(filepath.Join(t.rig.Home, ".profile"), fmt.Sprintf("export PATH=%q\n", t.rig.Env.Get("PATH")))
	prompt := chinese(size.n) + "the last words"
	var children [wayCount]any
	t.rounds(func() {
		if children[t.turn] == nil {
			children[t.turn] = t.do("agent_run", args{"kind": "claude", "prompt": "hello"}, `"status":"done"`).field("agent")
		}
		followUp := args{"agent": children[t.turn], "prompt": prompt}
		task := t.time("agent_run", size.of("a follow-up, echoed"), followUp, `"status":"done"`, "the last words").field("task_id")
		t.time("agent_wait", size.of("a reply that is there"), args{"task_id": task}, "the last words")
		t.time("agent_list", "", args{}, "claude")
	})
}

// followUpRow has a stand-in answer at once, so that all but its two hooks is Deskrig's time.
func followUpRow(b *bench) {
	rig := e2e.NewRig(b)
	rig.Config("[policy]\nmode = \"trusted\"\n")
	scripted.InstallStandIn(rig)
	lead := b.deskrig(rig)
	b.must(lead.expect("agent_run", args{"kind": "claude", "prompt": "hello"}, `"status":"done"`))
	b.compare("A follow-up to a running agent, and its reply", 100, contender{us, func(i int) error {
		prompt := fmt.Sprintf("<%d>", i)
		return lead.expect("agent_run", args{"agent": "claude", "prompt": prompt}, `"status":"done"`, prompt)
	}})
}
