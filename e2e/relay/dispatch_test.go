//go:build unix

package relay

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/deskrig/deskrig/e2e"
	"github.com/deskrig/deskrig/e2e/connect/scripted"
)

func TestConfiguredCommandGetsTheTaskAsText(t *testing.T) {
	t.Parallel()
	rig := e2e.NewRig(t)
	rig.Config("[agent]\ncommand = \"./agent\"\n")
	rig.Write("agent", "#!/bin/sh\ntask=$(cat)\ncase $task in hang) echo $$ > pid; sleep 600;; fail) exit 3;; esac\nprintf 'did: %s' \"$task\"\n")
	const text = `--flag "$(touch ran)"; 你好`
	want(t, rig.CLI("ask", "--", text), "Stdout:did: "+text+"\n", "Code:0")
	failed := rig.CLI("ask", "fail")
	if want(t, failed, "exited with 3", "Code:1"); strings.Contains(failed.Stderr, "No agent") {
		t.Errorf("it said %q", failed.Stderr)
	}

	id, pid := send(rig, "hang"), 0
	e2e.Eventually(t, "the command runs", func() bool {
		data, _ := os.ReadFile(rig.Path("pid"))
		pid, _ = strconv.Atoi(strings.TrimSpace(string(data)))
		return pid > 0
	})
	rig.MustCLI("tasks", "--cancel", id)
	e2e.WantGone(t, pid)
}

// startStandIn starts an agent in a terminal of a project, as the page does.
func startStandIn(rig *e2e.Rig, dir string) {
	rig.T.Helper()
	cmd := rig.Command("call", "session_create", "--command", "deskrig agent claude", "--wait", "0")
	cmd.Dir = dir
	want(rig.T.(*testing.T), e2e.Run(rig.T, cmd), "Code:0")
	e2e.Eventually(rig.T, "the agent is listed", func() bool { return strings.Contains(rig.MustCLI("ls", "--json"), `"folder":"`+dir+`"`) })
}

func TestAFreshAgentInATerminalGivesItsRealReply(t *testing.T) {
	t.Parallel()
	rig := e2e.NewRig(t)
	scripted.InstallStandIn(rig)
	startStandIn(rig, rig.Dir)
	long := "!two\nlines" + strings.Repeat("\nand one more", 500)
	want(t, rig.CLI("ask", long), "Stdout:Do task_", "from the person:\n\n"+long+"\n\n(Your final message goes back to them.)\n", "Code:0")
	want(t, rig.CLI("ask", "again"), "\nagain\n", "Code:0")
	want(t, rig.CLI("ask", "CRASH"), "claude went away", "Code:1")
}

func TestATaskGoesToItsOwnProjectsAgent(t *testing.T) {
	t.Parallel()
	rig := e2e.NewRig(t)
	scripted.InstallStandIn(rig)
	elsewhere := filepath.Dir(rig.Write(filepath.Join(rig.Root, "elsewhere", "a"), ""))
	foreign := rig.Connect(e2e.AgentOptions{Dir: elsewhere, Flags: []string{"--tools", "companion"}})
	now := e2e.Args{"timeout_sec": 0}

	send(rig, "first")
	want(t, foreign.Call("companion_socket_wait", now).Text, `"text":"first"`, `"project":"`+rig.Dir+`"`)
	foreign.Call("companion_task_complete", e2e.Args{"reply": "done", "auto_wait": false}).WantOK()

	own := listener(rig)
	own.Call("companion_socket_wait", now).WantField("task_received", false)
	send(rig, "second")
	foreign.Call("companion_socket_wait", now).WantField("task_received", false)
	if got := take(own).Pending; got.Text != "second" || got.Project != "" {
		t.Errorf("its own agent got %+v", got)
	}
	own.Call("companion_socket_disconnect", nil).WantOK()

	startStandIn(rig, rig.Dir)
	third := ask(rig, "third")
	foreign.Call("companion_socket_wait", e2e.Args{"timeout_sec": 0.3}).WantField("task_received", false)
	want(t, <-third, "from the person:\n\nthird", "Code:0")
}

func TestCommandTakesABacklogInOrder(t *testing.T) {
	t.Parallel()
	rig := e2e.NewRig(t)
	journal, order := []byte(`{"format":1}`+"\n"), []byte(nil)
	for i := range 4000 {
		journal = fmt.Appendf(journal, `{"task_id":"task_%d","text":"%[1]d,","state":"queued"}`+"\n", i)
		order = fmt.Appendf(order, "%d,", i)
	}
	rig.Write(filepath.Join(rig.State, "tasks.jsonl"), string(journal))
	rig.Config("[agent]\ncommand = " + strconv.Quote("cat >> "+rig.Path("order")) + "\n")
	rig.MustCLI("daemon", "start")
	var ran []byte
	e2e.Eventually(t, "thirty have run", func() bool {
		ran, _ = os.ReadFile(rig.Path("order"))
		return bytes.Count(ran, []byte(",")) >= 30
	})
	if !bytes.HasPrefix(order, ran) {
		t.Fatalf("they ran as %s", ran)
	}
}

func TestWordsSpokenOverAnAgentReachItsNextHookAndItsReplyIsSpoken(t *testing.T) {
	t.Parallel()
	rig := e2e.NewRig(t)
	scripted.InstallStandIn(rig)
	startStandIn(rig, rig.Dir)
	person := rig.Bridge(rig.Token("overlay"), "companion")
	person.Send("voice.stt.final", args{"text": "Fix the build AWAIT gate RUN true"})
	person.Await("voice.speak")
	e2e.Eventually(t, "it works", func() bool { return strings.Contains(rig.MustCLI("ls"), "working") })
	person.Send("voice.stt.final", args{"text": "Leave the tests alone"})
	person.Await("voice.speak")
	e2e.Eventually(t, "the words wait", func() bool { return strings.Contains(rig.MustCLI("tasks"), "queued") })
	rig.Write("gate", "")
	reply := person.Await("voice.speak")
	for reply["final"] != true {
		reply = person.Await("voice.speak")
	}
	want(t, reply, "Fix the build", `The person has just said to you: "Leave the tests alone"`)
}
