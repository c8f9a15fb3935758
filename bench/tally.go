package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/deskrig/deskrig/e2e"
	"github.com/deskrig/deskrig/e2e/xrig"
)

// job is one piece of work, and a competent agent's way through it with each
// server.
type job struct {
	name       string
	furnish    func(*tally)
	ours, peer func(*tally)

	// The floor is the steps that each need an earlier one's answer, and a
	// script that prints only what the agent has to see in them.
	steps   int
	payload string
}

// count is one measure of a job: calls, or bytes of reply.
type count struct{ Ours, Peer, Floor int }

func (c count) ratio() float64 {
	if c.Ours == 0 {
		return 0
	}
	return float64(c.Peer) / float64(c.Ours)
}

type jobRow struct {
	Name         string
	Calls, Bytes count
}

// jobRows counts what an agent sends and reads to get some jobs done.
func jobRows(b *bench) {
	for _, job := range jobs() {
		attempt := func(start func(*bench, *tally) *server, work func(*tally)) (calls, bytes int) {
			b.part(func(b *bench) {
				t := &tally{bench: b, rig: e2e.NewRig(b)}
				job.furnish(t)
				t.server = start(b, t)
				work(t)
				calls, bytes = t.calls, t.bytes
				b.must(t.keep(job.name))
			})
			return calls, bytes
		}
		r := jobRow{Name: job.name, Calls: count{Floor: job.steps}}
		r.Calls.Ours, r.Bytes.Ours = attempt(func(b *bench, t *tally) *server { return b.deskrig(t.rig, t.flags...) }, job.ours)
		if b.peers && job.peer != nil {
			r.Calls.Peer, r.Bytes.Peer = attempt(func(b *bench, t *tally) *server { return b.peer(desktopCommander, t.rig) }, job.peer)
		}
		_, r.Bytes.Floor = attempt(func(*bench, *tally) *server { return &server{name: floor} }, func(t *tally) {
			t.note("sh", job.payload, e2e.Run(t, t.rig.Program("bash", "-c", "exec 2>&1\n"+job.payload)).Stdout)
		})
		b.group.change(func() { b.group.Jobs = append(b.group.Jobs, r) })
	}
}

// tally is a server whose calls and replies are counted.
type tally struct {
	*bench
	server       *server
	rig          *e2e.Rig
	x            *xrig.Rig // only for a job on a desktop
	flags        []string  // for Deskrig's server
	calls, bytes int

	// last is the latest reply, and transcript all of them with their calls.
	last       string
	transcript strings.Builder
}

func (t *tally) note(tool string, arguments any, reply string) {
	t.calls, t.bytes, t.last = t.calls+1, t.bytes+len(reply), reply
	fmt.Fprintf(&t.transcript, "==> %s %v\n%s\n\n", tool, arguments, reply)
}

// keep saves the transcript beside the run, for a reader to judge the script by.
func (t *tally) keep(job string) error {
	dir := filepath.Join(filepath.Dir(runPath()), "jobs")
	return errors.Join(os.MkdirAll(dir, 0o755),
		os.WriteFile(filepath.Join(dir, job+", "+t.server.name+".txt"), []byte(t.transcript.String()), 0o644))
}

// do makes a call whose reply must hold want.
func (t *tally) do(tool string, arguments args, want string) {
	if !t.try(tool, arguments, want) {
		t.Fatalf("%s, %s: no %q in %.400q", t.server.name, tool, want, t.last)
	}
}

func (t *tally) try(tool string, arguments args, want string) bool {
	result, err := t.server.result(tool, arguments)
	t.must(err)
	reply := ""
	for _, block := range result.Content {
		reply += block.Text
	}
	t.note(tool, arguments, reply)
	return strings.Contains(reply, want)
}

// shell runs a command to its end, on either server.
func (t *tally) shell(command, want string) {
	if t.server.name == us {
		t.do("execute_command", args{"command": command}, want)
	} else {
		t.launch(command, 30_000, want)
	}
}

// launch starts a command in Desktop Commander, and reads on until it says want.
// It now and then loses a quick command's output; such a try is not counted.
func (t *tally) launch(command string, wait int, want string) (pid int) {
	calls, bytes := t.calls, t.bytes
	for range 3 {
		t.calls, t.bytes = calls, bytes
		seen := t.try("start_process", args{"command": command, "timeout_ms": wait}, want)
		pid = t.number(`PID (\d+)`)
		for reads := 0; !seen && reads < 5 && !strings.Contains(t.last, "Process completed"); reads++ {
			seen = t.try("read_process_output", args{"pid": pid, "timeout_ms": 5000}, want)
		}
		if seen {
			return pid
		}
	}
	t.Fatalf("%s, %s: no %q in %.400q", t.server.name, command, want, t.last)
	return 0
}

// number finds one in the latest reply.
func (t *tally) number(pattern string) int {
	found := regexp.MustCompile(pattern).FindStringSubmatch(t.last)
	if found == nil {
		t.Fatalf("%s: no %s in %.400q", t.server.name, pattern, t.last)
	}
	n, err := strconv.Atoi(found[1])
	t.must(err)
	return n
}
