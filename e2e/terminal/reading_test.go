//go:build linux

package terminal

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	"github.com/deskrig/deskrig/e2e"
)

func TestCutOutputKeepsHeadAndTailAndNamesTheRest(t *testing.T) {
	t.Parallel()
	s := open(t, "bash")
	const command = "seq -f '第%g行' 20000"
	whole := e2e.Run(t, s.Program("sh", "-c", command)).Stdout
	s.want("printf earlier", 0, "earlier")
	for _, got := range []*e2e.Result{s.exec(command), s.Call("execute_command", e2e.Args{"command": command})} {
		got.WantField("truncated", true).WantField("exit_code", 0)
		from, omitted := got.Int("omitted_offset"), got.Int("omitted")
		head, tail, _ := strings.Cut(got.Body, fmt.Sprintf("[… %d bytes omitted; session_read_output from offset %d …]\n", omitted, from))
		middle := s.read(e2e.Args{"session_id": got.Str("session_id"), "offset": from, "limit": omitted}).WantField("more", true).Body
		if len(got.Body) > 12_000 || len(head) < 3000 || head+middle+tail != whole {
			t.Fatalf("head (%d), the rest (%d) and tail (%d) are not the whole (%d)", len(head), len(middle), len(tail), len(whole))
		}
	}
	for _, limit := range []int{1, 5, 100, 200} {
		if got := s.exec(command, e2e.Args{"limit": limit}); len(got.Body) > limit {
			t.Fatalf("a limit of %d gave %q", limit, got.Body)
		}
	}
}

func TestCutScreenKeepsTheCursor(t *testing.T) {
	t.Parallel()
	s := prepare(t, "bash").open(e2e.Args{"cols": 1000, "rows": 100})
	s.exec("seq -f %0900g 90; read -p 'last: '").WantField("status", "waiting_input")
	got := s.read(e2e.Args{"screen": true}).WantField("truncated", true).WantInBody("090\nlast:")
	got.WantField("cursor", []int{strings.Count(got.Body, "\n"), 7})
}

func TestProgressIsReportedButNotRepeated(t *testing.T) {
	t.Parallel()
	s := open(t, "bash")
	s.exec(`printf 'start\n\r10%%'; until [ -e go ]; do sleep 0.05; done; printf '\r100%%\n'`, e2e.Args{"async": true})
	s.read(e2e.Args{"until": "10%"}).WantField("progress", "10%").WantBody("start\n")
	s.Write("go", "")
	s.read(e2e.Args{"wait": 30_000}).WantField("status", "done").WantBody("100%\n")
}

func TestFloodsStayBounded(t *testing.T) {
	s := open(t, "bash")
	flood := s.Call("execute_command", e2e.Args{"command": "yes 0123456789abcdef | head -c 340000000", "wait": 0}).Str("session_id")
	s.exec("yes", e2e.Args{"async": true})
	other := &session{Agent: s.Agent, t: t, shell: "bash"}
	other.open().want("echo served", 0, "served\n")
	line := s.Call("execute_command", e2e.Args{"command": `head -c 50000000 /dev/zero | tr '\0' x`, "timeout": 600_000})
	if len(line.Body) > 12_000 || line.Str("status") == "done" && line.Int("offset") != 50_000_000 {
		t.Fatalf("one long line gave %d bytes and %v", len(line.Body), line.Fields)
	}
	s.Call("session_close", e2e.Args{"session_id": line.Str("session_id")}).WantOK()
	if got := s.call("session_interrupt", nil).WantField("status", "done"); len(got.Body) > 12_000 {
		t.Fatalf("the reply has %d bytes", len(got.Body))
	}
	s.want("echo alive", 0, "alive\n")

	first := s.read(e2e.Args{"session_id": flood, "wait": 30_000})
	for first.Str("status") == "running" {
		first = s.read(e2e.Args{"session_id": flood, "wait": 30_000})
	}
	first = s.read(e2e.Args{"session_id": flood, "offset": 0})
	var stored int64
	e2e.Must(t, filepath.Walk(filepath.Join(s.State, "sessions", flood), func(_ string, info fs.FileInfo, err error) error {
		stored += info.Size()
		return err
	}))
	if kept := 340_000_000 - first.Int("dropped"); kept < 256<<20 || stored > 300<<20 {
		t.Fatalf("%d bytes are kept, in %d on disk", kept, stored)
	}
	var peak int
	_, rest, _ := strings.Cut(s.Read(fmt.Sprintf("/proc/%d/status", s.Status().PID)), "VmHWM:")
	if _, err := fmt.Sscan(rest, &peak); err != nil || peak > 64<<10 && !e2e.Race() {
		t.Fatalf("the daemon grew to %d KB (%v)", peak, err)
	}
}

func TestEndlessOutputInEachShell(t *testing.T) {
	eachShell(t, func(t *testing.T, s *session) {
		s.open().exec("yes", e2e.Args{"async": true})
		e2e.Eventually(t, "a flood is under way", func() bool {
			got := s.read(e2e.Args{"offset": 0, "limit": 1})
			return got.Fields["more"] == true && got.Int("omitted") > 100_000
		})
		if got := s.call("session_interrupt", nil).WantField("status", "done").WantField("truncated", true); len(got.Body) > 12_000 {
			t.Fatalf("the reply has %d bytes", len(got.Body))
		}
		s.want("echo alive", 0, "alive\n")
	})
}

func TestLongLineInEachShell(t *testing.T) {
	eachShell(t, func(t *testing.T, s *session) {
		s.open().exec(`head -c 2000000 /dev/zero | tr '\0' x`).WantField("status", "done").WantField("offset", 2_000_000).WantField("truncated", true)
	})
}

func TestInspectorCLI(t *testing.T) {
	t.Parallel()
	inspector := e2e.Need(t, e2e.Tools("terminal", "node_modules", ".bin", "mcp-inspector"))
	e2e.Need(t, "make")
	rig := e2e.NewRig(t)
	// Each call is a connection of its own.
	inspect := func(args ...string) string {
		out := e2e.Run(t, rig.Program(inspector, append([]string{"--cli", e2e.Binary(t), "mcp", "--method"}, args...)...))
		if out.Code != 0 {
			t.Fatalf("%v: %+v", args, out)
		}
		return out.Stdout
	}
	type fields struct {
		ID       string `json:"session_id"`
		ExitCode int    `json:"exit_code"`
		Offset   int
		More     bool
	}
	call := func(tool string, args ...string) (got fields, body string) {
		var result struct{ Content []struct{ Text string } }
		e2e.Must(t, json.Unmarshal([]byte(inspect(append([]string{"tools/call", "--tool-name", tool, "--tool-arg"}, args...)...)), &result))
		head, body, _ := strings.Cut(result.Content[0].Text, "\n")
		e2e.Must(t, json.Unmarshal([]byte(head), &got))
		return got, body
	}
	if listed := inspect("tools/list"); !strings.Contains(listed, `"session_read_output"`) {
		t.Fatalf("the tools are %s", listed)
	}
	rig.Write("app/Makefile", "all:\n\t@seq -f 'compiling %g' 1500\n\t@echo 'main.c:3: error' >&2; exit 1\n")
	made, _ := call("session_create", "name=build")
	id := "session_id=" + made.ID
	call("session_execute", id, "command=cd app")
	if built, _ := call("session_execute", id, "command=make"); built.ExitCode != 2 {
		t.Fatalf("the build gave %+v", built)
	}
	whole := ""
	for page := (fields{More: true}); page.More; {
		var body string
		page, body = call("session_read_output", id, fmt.Sprint("offset=", page.Offset))
		whole += body
	}
	if want := e2e.Run(t, rig.Program("sh", "-c", "cd app; make 2>&1")).Stdout; whole != want {
		t.Fatalf("the pages hold %d bytes, not %d", len(whole), len(want))
	}
	call("session_close", id)
	if listed := rig.MustCLI("ls", "--all"); strings.Contains(listed, made.ID) {
		t.Fatalf("still listed: %s", listed)
	}
}
