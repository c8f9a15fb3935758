//go:build linux

package agents_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/deskrig/deskrig/e2e"
	"github.com/deskrig/deskrig/e2e/connect/scripted"
	"github.com/deskrig/deskrig/internal/base/spawn"
)

func TestTasksGoOnThroughACrash(t *testing.T) {
	r, lead := withStandIn(t, `[profiles.plain]
command = ["sh", "-c", "until [ -e gate ]; do sleep 0.02; done; echo plain reply"]
`)
	run := func(args e2e.Args) *e2e.Result {
		args["wait"] = 0
		return lead.Call("agent_run", args).WantOK()
	}
	working := run(e2e.Args{"kind": "claude", "prompt": "AWAIT gate"})
	queued := run(e2e.Args{"agent": "claude", "prompt": "RUN echo once >> count"})
	plain := run(e2e.Args{"kind": "plain", "prompt": "anything"})
	wantState(r, "claude", "working")
	r.MustCLI("daemon", "restart")
	r.KillDaemon()
	r.Write("gate", "") // the hook that brings the reply may be what starts the next daemon

	settled(lead, working).WantField("status", "done").WantInBody("AWAIT gate")
	settled(lead, queued).WantField("status", "done").WantInBody("echo once")
	settled(lead, plain).WantInBody("plain reply")
	wantFiles(r, map[string]string{"count": "once\n"})
}

func TestAPromptOnItsWayArrivesOnceThroughCrashes(t *testing.T) {
	r, lead := withStandIn(t, "")
	first := settled(lead, lead.Call("agent_run", e2e.Args{"kind": "claude", "prompt": "hello"}))
	r.Write("prompt.txt", "")
	r.Write("paused", "") // it shows the opening, and reads no more
	prompt := "RUN echo once >> count\n" + numbered("line %d\n", 1, 10_000) + "the end"
	task := lead.Call("agent_run", e2e.Args{"agent": "claude", "prompt": prompt, "wait": 0}).WantOK()
	e2e.Eventually(t, "it shows the opening", func() bool { return strings.Contains(screenOf(r, first.Str("session_id")), task.Str("task_id")) })
	r.KillDaemon()
	r.MustCLI("daemon", "start")
	r.MustCLI("daemon", "restart")
	e2e.Must(t, os.Remove(r.Path("paused")))

	settled(lead, task).WantField("status", "done")
	wantFiles(r, map[string]string{"count": "once\n"})
	if heard := r.Read("prompt.txt"); strings.Count(heard, prompt) != 1 || strings.Count(heard, task.Str("task_id")) != 1 {
		t.Errorf("it was given %d bytes for %d", len(heard), len(prompt))
	}
}

func TestARestartGivesNoMoreMinutes(t *testing.T) {
	r, lead := withStandIn(t, "")
	task := lead.Call("agent_run", e2e.Args{"kind": "claude", "prompt": "HANG", "wait": 0})
	journal := filepath.Join(r.State, "tasks.jsonl")
	e2e.Eventually(t, "its turn is on record", func() bool { return strings.Contains(r.Read(journal), `"turn":`) })
	r.Write(journal, regexp.MustCompile(`"started":"\d{4}`).ReplaceAllString(r.Read(journal), `"started":"2020`))
	r.MustCLI("daemon", "restart")
	wantIn(t, settled(lead, task).Text, "stopped after 120 minutes")
}

func TestAChildThatIsStartingKeepsItsPromptAndLimitsThroughACrash(t *testing.T) {
	r, _ := withStandIn(t, "[profiles.slow]\nkind = \"claude\"\nenv_file = \"~/gate\"\n")
	// The daemon reads this pipe, and then the child, which waits there.
	gate := filepath.Join(r.Home, "gate")
	e2e.Run(t, r.Program("mkfifo", gate))
	go func() { _ = os.WriteFile(gate, nil, 0) }() // the call would hang if it failed
	lead := r.Agent("--sandbox")
	task := lead.Call("agent_run", e2e.Args{"kind": "slow", "prompt": "hello", "wait": 0}).WantField("status", "running")
	wantIn(t, r.MustCLI("ls", "--json"), `"command":"deskrig agent slow"`)
	r.KillDaemon()
	r.Write(gate, "")
	settled(lead, task).WantField("status", "done").WantInBody("hello", "use Deskrig's in their place")
	wantIn(t, r.Read("arguments.json"), `"--disallowedTools", "Bash"`)
}

func TestAPlainCommandsChangesAreCountedAfterARestart(t *testing.T) {
	r, lead := withStandIn(t, `[profiles.plain]
command = ["sh", "-c", "until [ -e ../gate ]; do sleep 0.02; done; echo a > made.txt", "{prompt}"]
`)
	task := lead.Call("agent_run", e2e.Args{"kind": "plain", "prompt": "the whole prompt", "wait": 0})
	e2e.Eventually(t, "it runs", func() bool { return strings.Contains(r.MustCLI("ls", "--json"), `made.txt {prompt}"`) })
	r.MustCLI("daemon", "restart")
	r.Write("../gate", "")
	done := settled(lead, task).WantField("changed", 1)
	r.MustCLI("undo", done.Str("undo_id"))
	wantFiles(r, map[string]string{"made.txt": ""})
}

func TestAnAgentsOwnCommandStaysItsThroughARestart(t *testing.T) {
	r, lead := withStandIn(t, "")
	prompt := "RUN touch ../begun; until [ -e ../gate ]; do sleep 0.02; done; echo a > made.txt"
	task := lead.Call("agent_run", e2e.Args{"kind": "claude", "prompt": prompt, "wait": 0})
	e2e.Eventually(t, "the command runs", func() bool { return e2e.Run(t, r.Program("test", "-e", "../begun")).Code == 0 })
	r.MustCLI("daemon", "restart")
	wantChanges(r) // which waits for history to have looked
	r.Write("../gate", "")
	settled(lead, task).WantField("changed", 1)
	wantChanges(r, "claude: made.txt")
	if logged := audit(r, "--tool", "Bash"); len(logged) != 1 {
		t.Errorf("the log has %+v", logged)
	}
}

// resident is one of the sessions that must live through everything.
type resident struct {
	id  string
	pid int

	// work gives it the job of one round. check is for when the next daemon is up.
	work  func(round int)
	check func(round int)

	// final looks at all that it has done.
	final func(rounds int)
}

// This takes minutes, so it runs only when asked:
//
//	DESKRIG_KILLS=100 go test -v -timeout 30m ./e2e/agents -run TwentyThroughKills
func TestTwentyThroughKillsAndAnUpgrade(t *testing.T) {
	kills, _ := strconv.Atoi(os.Getenv("DESKRIG_KILLS"))
	if kills == 0 {
		t.Skip("DESKRIG_KILLS is not set")
	}
	r, model := withRealClients(t)
	newer := filepath.Join(r.Root, "deskrig")
	build := exec.Command("go", "build", "-o", newer,
		"-ldflags=-w -X github.com/deskrig/deskrig/internal/base/version.stamped=99.0.0", "./cmd/deskrig")
	build.Dir = e2e.Checkout()
	if out := e2e.Run(t, build); out.Code != 0 {
		t.Fatal(out.Stderr)
	}
	lead := r.Agent("--client", "lead")
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(r.MustCLI("tasks", "--json", "-n", "4"))
		}
	})
	var all []resident
	for _, kind := range kinds {
		all = append(all, realAgent(lead, model, kind))
	}
	for _, shell := range []string{"bash", "bash", "bash", "zsh", "fish", "sh"} {
		all = append(all, busyShell(lead, shell))
	}
	for i := range 2 {
		all = append(all, repl(lead), editor(lead, fmt.Sprint("edited", i)))
	}
	for i := range 6 {
		all = append(all, counter(lead, fmt.Sprint("counter", i)))
	}

	for round := 1; round <= kills+1; round++ {
		// The last to be given work is a different one each time.
		for _, i := range rand.Perm(len(all)) {
			all[i].work(round)
		}
		time.Sleep(time.Duration(rand.IntN(100)) * time.Millisecond) // to vary the moment
		if round != kills/2+1 {
			r.KillDaemon()
		} else if out := e2e.Run(t, r.Program(newer, "daemon", "start")); !strings.Contains(out.Stdout, "Deskrig 99.0.0 is running") {
			t.Fatalf("the newer program did not take over: %+v", out)
		}
		if round > kills/2 { // or the old client would start its own build
			e2e.Run(t, r.Program(newer, "daemon", "start"))
		}
		for _, each := range all {
			each.check(round)
			if !spawn.Alive(each.pid) {
				t.Fatalf("%s has died in round %d", each.id, round)
			}
		}
	}
	var listed struct{ Sessions []struct{ PID int } }
	lead.Call("session_list", nil).Decode(&listed)
	if len(listed.Sessions) != len(all) {
		t.Errorf("there are %d sessions", len(listed.Sessions))
	}
	for _, each := range all {
		each.final(kills + 1)
	}
	keeper := r.Status().KeeperPID
	r.MustCLI("daemon", "stop")
	e2e.WantGone(t, keeper)
	for _, each := range all {
		e2e.WantGone(t, each.pid)
	}
}

func residentOf(created *e2e.Result) resident {
	return resident{id: created.WantOK().Str("session_id"), pid: created.Int("pid"), work: func(int) {}, check: func(int) {}}
}

// wholeText reads all of a session's output.
func wholeText(lead *e2e.Agent, id string) string {
	var text strings.Builder
	for more := true; more; {
		page := lead.Call("session_read_output", e2e.Args{"session_id": id, "offset": text.Len(), "limit": 1 << 20}).WantOK()
		text.WriteString(page.Body)
		more = page.Fields["more"] == true
	}
	return text.String()
}

func numbered(format string, from, to int) string {
	var text strings.Builder
	for i := from; i <= to; i++ {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

// realAgent answers one prompt in each round.
func realAgent(lead *e2e.Agent, model *scripted.Model, kind string) resident {
	first := settled(lead, lead.Call("agent_run", e2e.Args{"kind": kind, "prompt": scripted.Cue(kind)})).WantField("status", "done")
	session := first.Str("session_id")
	var listed struct{ Sessions []struct{ PID int } }
	lead.Call("session_list", e2e.Args{"session_id": session}).Decode(&listed)
	cue := func(round int) string { return scripted.Cue(fmt.Sprint(kind, round)) }
	var task *e2e.Result
	lead.T.Cleanup(func() {
		if lead.T.Failed() {
			lead.T.Log(screenOf(lead.Rig, session), liveAgents(lead.Rig)[kind])
		}
	})
	return resident{
		id: session, pid: listed.Sessions[0].PID,
		work: func(round int) {
			task = lead.Call("agent_run", e2e.Args{"agent": kind, "prompt": cue(round), "wait": 0}).WantOK()
		},
		check: func(round int) {
			settled(lead, task).WantField("status", "done").WantBody(scripted.Echo(cue(round)))
		},
		final: func(rounds int) {
			// Each request holds the whole conversation.
			var last string
			for request := range strings.Lines(model.Requests()) {
				if strings.Contains(request, cue(rounds)) && len(request) > len(last) {
					last = request
				}
			}
			for round := 1; round <= rounds; round++ {
				if times := strings.Count(last, cue(round)); times != 1 {
					lead.T.Errorf("%s was given %s %d times", kind, cue(round), times)
				}
			}
		},
	}
}

// busyShell prints numbers, and ends with a code of the round's own.
func busyShell(lead *e2e.Agent, shell string) resident {
	const lines = 2000
	r := residentOf(lead.Call("session_create", e2e.Args{"shell": shell, "no_rc": true}))
	r.work = func(round int) {
		command := fmt.Sprintf("sh -c 'sleep 0.0%d; seq %d %d; exit %d'", rand.IntN(10), (round-1)*lines+1, round*lines, round%100)
		lead.Call("session_execute", e2e.Args{"session_id": r.id, "command": command, "async": true}).WantOK()
	}
	r.check = func(round int) {
		lead.Call("session_read_output", e2e.Args{"session_id": r.id, "wait": 40000, "limit": 1 << 20}).
			WantField("exit_code", round%100).WantBody(numbered("%d\n", (round-1)*lines+1, round*lines))
	}
	r.final = func(rounds int) {
		if wholeText(lead, r.id) != numbered("%d\n", 1, rounds*lines) {
			lead.T.Errorf("the text of %s has changed", shell)
		}
	}
	return r
}

// repl counts the rounds in a variable.
func repl(lead *e2e.Agent) resident {
	r := residentOf(lead.Call("session_create", e2e.Args{"command": "python3 -q"}))
	send := func(text string, wait int) *e2e.Result {
		return lead.Call("session_send_input", e2e.Args{"session_id": r.id, "text": text + "\n", "wait": wait}).WantOK()
	}
	send("n = 0", 40000)
	r.work = func(int) { send("n += 1", 0) }
	r.final = func(rounds int) { send("print('n is', n)", 40000).WantInBody(fmt.Sprintf("n is %d\n", rounds)) }
	return r
}

// editor is vim in insert mode, which gets a line in each round.
func editor(lead *e2e.Agent, file string) resident {
	r := residentOf(lead.Call("session_create", e2e.Args{"command": "vim -n -u NONE " + file}))
	send := func(text string, wait int) {
		lead.Call("session_send_input", e2e.Args{"session_id": r.id, "text": text, "wait": wait}).WantOK()
	}
	send("i", 40000)
	r.work = func(round int) { send(fmt.Sprintf("line %d\n", round), 0) }
	r.check = func(round int) {
		shown := "^" + numbered(`line %d\n`, max(round-20, 1), round)
		lead.Call("session_read_output", e2e.Args{"session_id": r.id, "until": shown}).WantField("matched", true).WantField("screen", true)
	}
	r.final = func(rounds int) {
		lead.Call("session_send_input", e2e.Args{"session_id": r.id, "text": "end", "keys": []string{"escape", ":", "w", "enter"}}).WantOK()
		e2e.Eventually(lead.T, file+" has every line once", func() bool {
			data, _ := os.ReadFile(lead.Path(file))
			return string(data) == numbered("line %d\n", 1, rounds)+"end\n"
		})
	}
	return r
}

// counter is a service that never stops printing, with a secret in each line.
func counter(lead *e2e.Agent, name string) resident {
	const script = "import itertools, os, time\nfor i in itertools.count(1): print(i, os.environ['API_KEY']); time.sleep(0.02)"
	r := residentOf(lead.Call("process_start", e2e.Args{
		"name": name, "command": "python3 " + lead.Write(name+".py", script), "ready_log": "^1 ", "env": e2e.Args{"API_KEY": "kept-in-memory"},
	}))
	r.final = func(int) {
		text := wholeText(lead, r.id)
		lines := strings.Count(text, "\n")
		if !strings.HasPrefix(text, numbered("%d ***\n", 1, lines)) {
			lead.T.Errorf("%s has lost or doubled one of its %d lines", name, lines)
		}
		lead.T.Logf("%s printed %d lines", name, lines)
		wantIn(lead.T, lead.Call("process_list", e2e.Args{"filter": name}).Text, `"status":"ready"`, fmt.Sprint(`"pid":`, r.pid))
	}
	return r
}
