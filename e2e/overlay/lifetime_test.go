//go:build linux

package overlay_test

import (
	"fmt"
	"image"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/shirou/gopsutil/v4/process"

	"github.com/deskrig/deskrig/e2e"
	"github.com/deskrig/deskrig/e2e/connect/scripted"
	"github.com/deskrig/deskrig/e2e/page/browser"
)

// family returns a process and all below it.
func family(pid int) []*process.Process {
	parent, err := process.NewProcess(int32(pid))
	if err != nil {
		return nil
	}
	all := []*process.Process{parent}
	children, _ := parent.Children()
	for _, child := range children {
		all = append(all, family(int(child.Pid))...)
	}
	return all
}

// successor waits for the daemon to replace an overlay by itself.
func (d *desk) successor(old int) int {
	d.t.Helper()
	e2e.WantGone(d.t, old)
	e2e.Eventually(d.t, "the overlay is back", func() bool {
		return strings.Contains(d.CLI("doctor").Stdout, "The overlay is on screen") && d.status().PID != old
	})
	d.wantMood("asleep")
	return d.status().PID
}

// choose picks from the tray icon's menu, as a desktop's panel does.
func (d *desk) choose(pid int, label string) {
	d.t.Helper()
	call := []string{"--session", "--print-reply", fmt.Sprintf("--dest=org.kde.StatusNotifierItem-%d-1", pid), "/StatusNotifierMenu"}
	entry := regexp.MustCompile(`int32 (\d+)\s+array \[[^\]]*string "` + label + `"`)
	var id []string
	e2e.Eventually(d.t, "the tray has "+label, func() bool {
		layout, _ := d.x.Env().Command(d.t.Context(), "dbus-send", append(call, "com.canonical.dbusmenu.GetLayout", "int32:0", "int32:-1", "array:string:label")...).Output()
		id = entry.FindStringSubmatch(string(layout))
		return id != nil
	})
	// Quitting leaves no time for a reply.
	_ = d.x.Env().Command(d.t.Context(), "dbus-send", append(call, "com.canonical.dbusmenu.Event", "int32:"+id[1], "string:clicked", "variant:int32:0", "uint32:0")...).Run()
}

func TestTheMenuOpensTheWorkbenchMutesRestartsAndQuits(t *testing.T) {
	t.Parallel()
	d := newDesk(t, func(rig *e2e.Rig) {
		opener := rig.Write("bin/xdg-open", "#!/bin/sh\necho \"$1\" > \"$HOME/new\" && mv \"$HOME/new\" \"$HOME/opened\"\n")
		rig.Env = rig.Env.With("PATH", filepath.Dir(opener)+":"+rig.Env.Get("PATH"))
	})
	pid := d.start()
	if again := d.start(); again != pid {
		t.Fatalf("a second overlay, %d, joined %d", again, pid)
	}
	d.choose(pid, "Settings")
	opened := filepath.Join(d.Home, "opened")
	e2e.Eventually(t, "a browser is opened", func() bool { _, err := os.Stat(opened); return err == nil })
	browser.Visit(t, strings.TrimSpace(d.Read(opened))).Want("h1", "Settings")

	d.choose(pid, "Restart")
	pid = d.successor(pid)

	// This comes last, because it makes a new menu, whose entries have new ids.
	d.choose(pid, "Mute")
	e2e.Eventually(t, "it is muted", func() bool {
		return d.voiceIs(`"muted":true`)
	})

	// Not every desktop has a tray, so the figure has the menu too.
	d.xdotool("mousemove %d %d click 3", d.face().X, d.face().Y)
	d.find("the menu", image.Rect(0, -170, 100, -20).Add(d.figure), 0xffffff, 12)
	d.keep("menu")
	d.click(d.figure.Add(image.Pt(50, -25)))
	e2e.WantGone(t, pid)
}

func TestItComesBackAfterACrashAndGoesWithTheDaemon(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	pid := d.start()
	e2e.Must(t, syscall.Kill(pid, syscall.SIGKILL))
	pid = d.successor(pid)

	for _, child := range family(pid) {
		if name, _ := child.Name(); strings.HasPrefix(name, "WebKitWeb") {
			e2e.Must(t, child.Kill())
		}
	}
	pid = d.successor(pid)

	d.Config("[companion]\ntalk_key = 'Ctrl+Banana'\navatar = '~/nobody.vrm'\n")
	pid = d.successor(pid)
	warnings := d.CLI("companion").Stderr
	for _, want := range []string{"talk_key", "Ctrl+Banana", filepath.Join(d.Home, "nobody.vrm")} {
		if !strings.Contains(warnings, want) {
			t.Errorf("%q is not in %q", want, warnings)
		}
	}
	d.keep("warnings")

	all := family(pid)
	d.KillDaemon()
	for _, member := range all {
		e2e.WantGone(t, int(member.Pid))
	}
}

func TestOneThatKeepsCrashingIsGivenUp(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	pid := d.start()
	for range 2 {
		e2e.Must(t, syscall.Kill(pid, syscall.SIGKILL))
		pid = d.successor(pid)
	}
	e2e.Must(t, syscall.Kill(pid, syscall.SIGKILL))
	e2e.Eventually(t, "the daemon gives up", func() bool { return strings.Contains(d.Read(d.State+"/daemon.log"), "the overlay is given up") })
	e2e.Eventually(t, "the person can start it again", func() bool { d.MustCLI("companion"); return d.status().Running })
	d.wantMood("asleep")
}

func TestItSaysWhatItLacks(t *testing.T) {
	t.Parallel()
	needOverlay(t)
	rig := e2e.NewRig(t)
	rig.Env = rig.Env.Without("DISPLAY", "WAYLAND_DISPLAY")
	want := func(remedy string) {
		t.Helper()
		if out := rig.CLI("companion"); out.Code == 0 || !strings.Contains(out.Stderr, remedy) {
			t.Errorf("companion does not name %q: %+v", remedy, out)
		}
		if out := rig.CLI("doctor"); !strings.Contains(out.Stdout, remedy) {
			t.Errorf("doctor does not name %q: %+v", remedy, out)
		}
	}
	want("needs X11 or XWayland")
	rig.Env = rig.Env.With("LD_LIBRARY_PATH", filepath.Dir(rig.Write("lib/libwebkit2gtk-4.1.so.0", "not a library")))
	want("Install libwebkit2gtk-4.1-0")
}

func TestItOffersAgentsTheToolsets(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	settings := d.Write(filepath.Join(d.Home, ".cursor", "mcp.json"), "{}")
	d.MustCLI("connect", "cursor")
	before := d.Read(settings)
	if out := d.MustCLI("companion"); !strings.Contains(out, "--yes") || d.Read(settings) != before {
		t.Fatalf("unasked, it said %q and left %s", out, d.Read(settings))
	}
	d.MustCLI("companion", "--yes")
	if after := d.Read(settings); !strings.Contains(after, "desktop,companion") {
		t.Fatalf("the entry is %s", after)
	}
	if out := d.MustCLI("companion"); strings.Contains(out, "--yes") {
		t.Fatalf("it offers them again: %s", out)
	}
}

// BenchmarkIdle reports what the overlay and its webview use while an agent waits.
func BenchmarkIdle(b *testing.B) {
	d := newDesk(b)
	pid := d.start()
	listen(b, newAgent(d.Rig))
	d.wantMood("waiting")
	time.Sleep(10 * time.Second) // the webview tidies up after loading
	used := func() (seconds float64) {
		for _, member := range family(pid) {
			times, err := member.Times()
			e2e.Must(b, err)
			seconds += times.User + times.System
		}
		return seconds
	}
	before := used()
	for b.Loop() {
		time.Sleep(time.Second)
	}
	b.ReportMetric(100*(used()-before)/b.Elapsed().Seconds(), "%core")
}

func TestAnAgentStartedWhileItIsOnHasItsToolsets(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	programs := filepath.Dir(d.Write(filepath.Join(d.Home, "bin", "claude"), "#!/bin/bash\ndeskrig mcp --client claude\nexit\n"))
	hasThem := func() bool {
		cmd := d.Command("agent", "claude")
		cmd.Env = d.Env.With("PATH", programs+":"+d.Env.Get("PATH"))
		tools := d.Connect(e2e.AgentOptions{Transport: &sdk.CommandTransport{Command: cmd}}).Tools()
		return slices.Contains(tools, "companion_speak") && slices.Contains(tools, "ui_snapshot") && slices.Contains(tools, "file_read")
	}
	if hasThem() {
		t.Fatal("it has them while the companion is off")
	}
	d.start()
	if !hasThem() {
		t.Fatal("it lacks them")
	}
}

func TestAnAgentStartedInThePersonsTerminalTakesItsTasks(t *testing.T) {
	t.Parallel()
	d := newDesk(t, scripted.InstallStandIn)
	d.start()
	terminal, err := pty.StartWithSize(d.Command("agent", "claude"), &pty.Winsize{Cols: 120, Rows: 30})
	e2e.Must(t, err)
	t.Cleanup(func() { terminal.Close() })
	go func() { _, _ = io.Copy(io.Discard, terminal) }()
	e2e.Eventually(t, "the agent is up", func() bool { return strings.Contains(d.MustCLI("ls"), "waiting_input") })

	d.openBox()
	d.x.Output("xdotool", "type", "RUN touch made.txt")
	d.xdotool("key Return")
	d.wantMood("done")
	if tasks := d.MustCLI("tasks", "--json"); !strings.Contains(tasks, `from the person:\n\nRUN touch`) {
		t.Errorf("its reply is not in %s", tasks)
	}
	if patch := d.MustCLI("diff", "--by", "claude"); !strings.Contains(patch, "made.txt") {
		t.Errorf("its change is not its own:\n%s", d.MustCLI("undo", "--list"))
	}
}
