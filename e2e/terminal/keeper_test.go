//go:build linux

package terminal

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/deskrig/deskrig/e2e"
	"github.com/deskrig/deskrig/internal/terminal/tree"
)

// crash kills the daemon, and returns once the keeper has started the next.
func crash(rig *e2e.Rig) {
	rig.T.Helper()
	rig.KillDaemon()
	e2e.Eventually(rig.T, "the daemon is back", func() bool { return rig.Status().Running })
}

func restart(rig *e2e.Rig) {
	rig.T.Helper()
	before := rig.Status().PID
	rig.MustCLI("daemon", "restart")
	if after := rig.Status().PID; after == before || after == 0 {
		rig.T.Fatalf("the daemons were %d and %d", before, after)
	}
}

// withoutDaemon does something while there is no daemon, and the keeper starts none.
func withoutDaemon(rig *e2e.Rig, meanwhile func()) {
	rig.T.Helper()
	keeper := rig.Status().KeeperPID
	if keeper == 0 {
		rig.T.Fatal("there is no keeper")
	}
	e2e.Must(rig.T, syscall.Kill(keeper, syscall.SIGSTOP))
	defer func() { _ = syscall.Kill(keeper, syscall.SIGCONT) }()
	rig.KillDaemon()
	meanwhile()
}

func awaitFile(rig *e2e.Rig, name string) {
	rig.T.Helper()
	e2e.Eventually(rig.T, name+" is there", func() bool {
		_, err := os.Stat(rig.Path(name))
		return err == nil
	})
}

const gate = "while [ ! -e go ]; do sleep 0.02; done; "

func TestUnreadInputOutlivesItsDaemons(t *testing.T) {
	localOnly(t)
	s := open(t, "bash")
	s.exec("stty -echo; touch begun; "+gate+"cat > got; touch done", e2e.Args{"async": true}).WantOK()
	awaitFile(s.Rig, "begun")
	var want strings.Builder
	for round, replace := range []func(*e2e.Rig){crash, restart, crash} {
		text := strings.Repeat(fmt.Sprintf("a line of round %d\n", round), 20_000)
		want.WriteString(text)
		s.call("session_send_input", e2e.Args{"text": text, "wait": 0}).WantOK()
		replace(s.Rig)
	}
	s.call("session_send_input", e2e.Args{"text": strings.Repeat("x", 7<<19), "wait": 0}).WantError("TOO_LARGE")
	s.call("session_send_input", e2e.Args{"keys": []string{"ctrl+d"}, "wait": 0}).WantOK()
	s.Write("go", "")
	awaitFile(s.Rig, "done")
	if got := s.Read("got"); got != want.String() {
		t.Errorf("it read %d bytes of %d", len(got), want.Len())
	}
}

func TestAShellOutlivesItsDaemons(t *testing.T) {
	localOnly(t)
	eachShell(t, func(t *testing.T, s *session) {
		const secret = "hunter2-of-the-keeper"
		s.Write(filepath.Join(s.Root, "token"), secret)
		s.Write("sub/late", "#!/bin/sh\n"+gate+"echo late $MY_TOKEN; touch said; exit 7\n")
		s.open().want(s.either("cd sub; x=1; export MY_TOKEN=$(cat ../../token)", "cd sub; set x 1; set -x MY_TOKEN (cat ../../token)"), 0, "")
		s.want("echo before", 0, "before\n")
		describe := func() string { return s.screen() + s.call("session_list", nil).Text }
		e2e.Eventually(t, "the prompt is drawn", func() bool { return !strings.HasSuffix(s.screen(), "before\n") })
		want := describe()
		for _, replace := range []func(*e2e.Rig){crash, restart} {
			replace(s.Rig)
			if got := describe(); got != want {
				t.Fatalf("it was:\n%s\nand is:\n%s", want, got)
			}
			s.read(nil).WantBody("")
		}

		s.exec("./late", e2e.Args{"async": true}).WantField("status", "running")
		withoutDaemon(s.Rig, func() {
			s.Write("sub/go", "")
			awaitFile(s.Rig, "sub/said")
		})
		s.read(e2e.Args{"wait": 30000}).WantField("exit_code", 7).WantBody("late ***\n")
		s.want("echo $x $MY_TOKEN", 0, "1 ***\n").WantField("cwd", s.Path("sub"))
		s.read(e2e.Args{"offset": 0}).WantBody("before\nlate ***\n1 ***\n")
		s.wantNowhere(secret)
	})
}

func TestAREPLAndAFullScreenProgramOutliveTheDaemon(t *testing.T) {
	localOnly(t)
	t.Parallel()
	repl := open(t, "bash")
	repl.exec(e2e.Need(t, "python3")+" -q").WantField("status", "waiting_input")
	repl.send("x = 6", "enter")
	repl.send("x * ")
	editor := (&session{Agent: repl.Agent, t: t, shell: "bash"}).open()
	editor.exec(e2e.Need(t, "vim") + " -u NONE note.txt")
	editor.send("ifirst 好")
	editor.read(e2e.Args{"until": "first 好"}).WantField("matched", true)
	want := editor.read(nil).WantField("screen", true)

	crash(repl.Rig)
	editor.read(nil).WantBody(want.Body).WantField("cursor", want.Fields["cursor"])
	repl.send("7", "enter").WantInBody("42")
	editor.send(" second", "escape")
	editor.send(":wq", "enter")
	editor.read(e2e.Args{"wait": 30000})
	if got := editor.Read("note.txt"); got != "first 好 second\n" {
		t.Errorf("the file has %q", got)
	}
}

// The daemon is busy with output at each kill, some of which is being redrawn.
func TestAFloodLosesAndDoublesNothingThroughKills(t *testing.T) {
	localOnly(t)
	t.Parallel()
	s := open(t, "bash")
	s.Write("flood.awk", `BEGIN { for (i = 1; (getline word < "stop") < 0; i++) {
		if (i % 7) printf "\033[1m%d 好\033[m\n", i; else printf "draft\nof %d\n\033[2A\033[J%d 好\n", i, i
	} print "end", i }`)
	s.exec("awk -f flood.awk", e2e.Args{"async": true})
	for range 8 {
		crash(s.Rig)
	}
	s.Write("stop", "")
	e2e.Eventually(t, "the flood ends", func() bool { return strings.Contains(s.call("session_list", nil).Text, `"idle"`) })
	var text strings.Builder
	for more := true; more; {
		page := s.read(e2e.Args{"offset": text.Len(), "limit": 1 << 20})
		text.WriteString(page.Body)
		more = page.Fields["more"] == true
	}
	lines := strings.Split(strings.TrimSpace(text.String()), "\n")
	for i, line := range lines[:len(lines)-1] {
		if line != strconv.Itoa(i+1)+" 好" {
			t.Fatalf("line %d of %d is %q", i+1, len(lines), line)
		}
	}
	if last := lines[len(lines)-1]; last != fmt.Sprint("end ", len(lines)) {
		t.Errorf("%d lines end with %q", len(lines), last)
	}
}

func TestALongOneShotAndATimeoutOutliveTheDaemon(t *testing.T) {
	localOnly(t)
	t.Parallel()
	s := open(t, "bash")
	oneShot := &session{Agent: s.Agent, t: t}
	oneShot.id = s.oneShot("echo one; "+gate+"echo two; exit 3", e2e.Args{"wait": 0}).Str("session_id")
	left := s.oneShot("nohup sleep 600 >/dev/null 2>&1 & echo $!").BodyAsPID()
	s.exec("sleep 600", e2e.Args{"async": true, "timeout": 3000})
	restart(s.Rig)
	s.Write("go", "")
	ended := oneShot.read(e2e.Args{"offset": 0, "wait": 30000}).WantBody("one\ntwo\n")
	if tree.TellsExits() {
		ended.WantField("status", "done").WantField("exit_code", 3)
	}
	s.read(e2e.Args{"wait": 30000}).WantField("status", "timed_out")
	if !isAlive(left) {
		t.Error("what a command left running has been ended")
	}
	s.MustCLI("daemon", "stop")
	e2e.WantGone(t, left)
}

func TestAttachAndRunCarryOn(t *testing.T) {
	localOnly(t)
	t.Parallel()
	s := prepare(t, "bash").open(e2e.Args{"name": "work"})
	attached := openWindow(t, s.Rig, "attach", "work")
	running := openWindow(t, s.Rig, "run", "--", "sh", "-c", "echo waiting; "+gate+"echo over; touch said; exit 5")
	attached.shows("attached to")
	running.shows("waiting")
	for i, replace := range []func(*e2e.Rig){crash, restart} {
		replace(s.Rig)
		e2e.Eventually(t, "it is attached again", func() bool { return strings.Contains(s.call("session_list", nil).Text, `"viewers":1`) })
		attached.press(fmt.Sprintf("echo round $((%d + 40))\r", i))
		attached.shows(fmt.Sprintf("round %d\n", i+40))
	}
	withoutDaemon(s.Rig, func() {
		s.Write("go", "")
		awaitFile(s.Rig, "said")
	})
	if running.shows("over"); running.exitCode() != 5 {
		t.Errorf("run exited with %d", running.exitCode())
	}
	s.MustCLI("daemon", "stop")
	if attached.shows("has ended"); attached.exitCode() != 0 || s.Status().Running {
		t.Errorf("attach exited with %d, and the daemon is %+v", attached.exitCode(), s.Status())
	}
}

func TestWhatRunsInASessionKeepsItsCreatorsLimits(t *testing.T) {
	localOnly(t)
	t.Parallel()
	rig := e2e.NewRig(t)
	rig.Config("[clients.wary]\ndeny_tools = [\"file_read\"]\n")
	s := (&session{Agent: rig.Agent("--client", "wary"), t: t, shell: "bash"}).open()
	s.Write("try", "#!/bin/sh\n"+gate+"deskrig call file_read --path try; deskrig token add mine\n")
	s.exec("./t$(echo r)y", e2e.Args{"async": true})
	withoutDaemon(rig, func() { s.Write("go", "") })
	if got := s.read(e2e.Args{"wait": 30000}); strings.Contains(got.Body, "#!") || got.Int("exit_code") == 0 {
		t.Errorf("got %s", got.Text)
	}
	// A daemon that was started from within the session does not end with it.
	daemon := rig.Status().PID
	s.call("session_close", nil).WantOK()
	if now := rig.Status().PID; now != daemon {
		t.Errorf("the daemons were %d and %d", daemon, now)
	}
}

func TestStopListsAndEndsEverythingEvenAfterACrash(t *testing.T) {
	localOnly(t)
	t.Parallel()
	s := prepare(t, "bash")
	s.Write("escape", escapers)
	s.open(e2e.Args{"name": "work"}).want("./escape", 0, "started\n")
	keeper := s.Status().KeeperPID
	s.KillDaemon()
	if out := s.MustCLI("daemon", "stop"); !strings.Contains(out, s.id+"  work") {
		t.Errorf("it said %q", out)
	}
	wantEscapersGone(t, s.Rig)
	e2e.WantGone(t, keeper)
}

func TestALostShellStartsAgainInItsLastFolder(t *testing.T) {
	localOnly(t)
	t.Parallel()
	for name, lose := range map[string]func(*e2e.Rig){
		"keeper":    func(rig *e2e.Rig) { e2e.Kill(rig.T, rig.Status().KeeperPID) },
		"power cut": (*e2e.Rig).PowerCut,
		"shutdown": func(rig *e2e.Rig) {
			daemon := rig.Status().PID
			e2e.Must(rig.T, syscall.Kill(daemon, syscall.SIGTERM))
			e2e.WantGone(rig.T, daemon)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := prepare(t, "bash")
			s.Write("escape", escapers)
			s.open(e2e.Args{"name": "work"}).want("./escape; mkdir sub; cd sub", 0, "started\n")
			service := s.Call("process_start", e2e.Args{"name": "web", "command": "echo up; sleep 600", "ready_log": "up"}).Int("pid")
			lose(s.Rig)
			e2e.Eventually(t, "both are lost", func() bool {
				return s.read(nil).Fields["status"] == "lost" && strings.Contains(s.Call("process_list", nil).Text, `"lost"`)
			})
			wantEscapersGone(t, s.Rig)
			e2e.WantGone(t, service)

			s.exec("true").WantError("UNAVAILABLE", "lost", "session_create")
			if name == "keeper" {
				openWindow(t, s.Rig, "attach", "work").shows("started\n")
			} else {
				s.Call("session_create", e2e.Args{"name": "work"}).WantField("session_id", s.id)
			}
			s.want("echo again", 0, "again\n").WantField("cwd", s.Path("sub"))
			crash(s.Rig)
			if text := s.read(e2e.Args{"offset": 0}).Body; !slices.Equal(strings.Fields(text), []string{"started", "again"}) {
				t.Errorf("its text is %q", text)
			}
		})
	}
}

func TestDeletingTheHomeFolderLeavesOneDaemonWithEverything(t *testing.T) {
	localOnly(t)
	t.Parallel()
	s := open(t, "bash")
	s.want("x=1", 0, "")
	service := s.Call("process_start", e2e.Args{"name": "web", "command": "echo up; sleep 600", "ready_log": "up"}).Int("pid")
	first := s.Status().PID
	e2e.Eventually(t, "the folder is gone", func() bool { return os.RemoveAll(s.State) == nil })
	if listed := s.MustCLI("call", "process_list"); !strings.Contains(listed, strconv.Itoa(service)) || isAlive(first) {
		t.Errorf("the first daemon is alive: %v; the second lists:\n%s", isAlive(first), listed)
	}
	s.want("echo $x", 0, "1\n")
	s.MustCLI("daemon", "stop")
	e2e.WantGone(t, service)
}

func TestADaemonInTheForegroundRestartsInItsOwnProcess(t *testing.T) {
	localOnly(t)
	t.Parallel()
	rig := e2e.NewRig(t)
	program := rig.Write(filepath.Join(rig.Root, "deskrig"), "#!")
	e2e.Run(t, rig.Program("cp", e2e.Binary(t), program))
	daemon := rig.Program(program, "daemon", "run")
	e2e.Must(t, daemon.Start())
	go func() { _ = daemon.Wait() }()
	e2e.Eventually(t, "it listens", func() bool { return rig.Status().Running })
	s := (&session{Agent: rig.Agent(), t: t, shell: "bash"}).open()
	s.want("x=1", 0, "")
	rig.MustCLI("daemon", "restart")
	e2e.Must(t, os.Chtimes(program, time.Time{}, time.Now().Add(time.Hour)))
	e2e.Run(t, rig.Program(program, "ls"))
	starts := strings.Count(rig.Read(filepath.Join(rig.State, "daemon.log")), "daemon started")
	if pid := rig.Status().PID; pid != daemon.Process.Pid || starts != 3 {
		t.Errorf("after %d starts, the daemon is %d and not %d", starts, pid, daemon.Process.Pid)
	}
	s.want("echo $x", 0, "1\n")
}
