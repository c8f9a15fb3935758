//go:build linux && limits

package limits

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/deskrig/deskrig/e2e"
)

// padded fills a settings file to a size with a comment.
func padded(text string, size int) string {
	return text + "#" + strings.Repeat("x", size-len(text)-1)
}

func repeated(count int, format string) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

func runStack(agent *e2e.Agent, file string) *e2e.Result {
	agent.Write("deskrig.toml", file)
	return agent.Call("workflow_run", nil)
}

func TestStackUnits(t *testing.T) {
	l := try(t, "Services", "A stack: 200 services and steps")
	agent := l.Agent("--max-wait", "5m")
	const service = "[services.s%d]\ncommand = 'echo set; exec sleep 600'\nready_log = 'set'\nwait = 240000\n"
	l.at(func() {
		runStack(agent, repeated(200, service)).WantField("status", "ready")
		agent.Call("process_list", nil).WantField("omitted", 160)
		agent.Call("process_list", e2e.Args{"skip": 160}).WantField("omitted", nil)
	})
	l.past("`TOO_LARGE`", func() { runStack(agent, repeated(201, service)).WantError("TOO_LARGE", "200") })
}

func TestStackFile(t *testing.T) {
	l := try(t, "Services", "`deskrig.toml` or a Procfile: 1 MiB")
	agent := l.Agent()
	file := repeated(20, "[steps.s%d]\ncommand = 'true'\n") + "[steps.a]\ncommand = 'true'\nneeds = [" + repeated(20, "'s%d',") + "]\n" +
		"[steps.b]\ncommand = 'true'\nneeds = [" + strings.Repeat("'a',", 260_000) + "]\n"
	l.at(func() { runStack(agent, padded(file, 1<<20)).WantField("status", "ready") })
	l.past("`TOO_LARGE`", func() { runStack(agent, padded(file, 1<<20+1)).WantError("TOO_LARGE", "1 MiB") })
}

func TestStackVariables(t *testing.T) {
	l := try(t, "Services", "The variables of a stack's units: 100,000, and 16 MiB")
	agent := l.Agent("--max-wait", "5m")
	file := repeated(100, "[steps.s%d]\ncommand = 'true'\nenv_file = '.env'\n")
	variables := func(count, size int) {
		l.Write(".env", repeated(count, "V%04d="+strings.Repeat("x", size-len("V0000"))+"\n"))
	}
	l.at(func() { variables(1000, 167); runStack(agent, file).WantField("status", "ready") })
	l.past("`TOO_LARGE`", func() {
		variables(1001, 10)
		runStack(agent, file).WantError("TOO_LARGE", "variables")
		variables(1000, 168)
		runStack(agent, file).WantError("TOO_LARGE", "16 MiB")
	})
}

func TestServiceCommand(t *testing.T) {
	l := try(t, "Services", "A service's command: 100 KiB")
	agent := l.Agent()
	start := func(size int) *e2e.Result {
		return agent.Call("process_start", e2e.Args{"name": "s", "command": padded("echo set; sleep 600 ", size), "ready_log": "set"})
	}
	l.at(func() { start(100<<10).WantField("status", "ready") })
	l.past("`INVALID_ARGUMENT`", func() { start(100<<10+1).WantError("INVALID_ARGUMENT", "100 KiB") })
}

func TestEnvFile(t *testing.T) {
	l := try(t, "Services", "An env file: 1 MiB, and 4 MiB once expanded")
	agent := l.Agent()
	start := func(file string) *e2e.Result {
		l.Write(".env", file)
		return agent.Call("process_start", e2e.Args{"name": "s", "command": "echo got $V09999; sleep 600", "env_file": ".env", "ready_log": "got x"})
	}
	file := repeated(10_000, "V%05d="+strings.Repeat("x", 96)+"\n")
	l.at(func() { start(padded(file, 1<<20)).WantField("status", "ready") })
	l.past("`TOO_LARGE`; `INVALID_ARGUMENT`", func() {
		start(padded(file, 1<<20+1)).WantError("TOO_LARGE", "1 MiB")
		start("A=x\n"+strings.Repeat("A=$A$A\n", 40)).WantError("INVALID_ARGUMENT", "4 MiB")
	})
}

func TestKeptStarts(t *testing.T) {
	l := try(t, "Services", "A service's log: its last 5 starts")
	agent := l.Agent()
	start := func(i int) {
		agent.Call("process_start", e2e.Args{"name": "s", "command": fmt.Sprintf("echo %d; sleep 600", i), "ready_log": `\d`}).WantField("status", "ready")
		agent.Call("process_stop", e2e.Args{"name": "s"}).WantOK()
	}
	l.at(func() {
		for i := range 5 {
			start(i)
		}
		agent.Call("log_query", e2e.Args{"name": "s", "regex": `^\d$`}).WantBody("0\n1\n2\n3\n4\n")
	})
	l.past("The oldest is dropped", func() {
		start(5)
		agent.Call("log_query", e2e.Args{"name": "s", "regex": `^\d$`}).WantBody("1\n2\n3\n4\n5\n")
	})
}

func TestLogLine(t *testing.T) {
	l := try(t, "Services", "A line that `log_query` shows: 2,000 bytes")
	agent := l.Agent()
	query := func(text string) *e2e.Result {
		l.Write("app.log", text)
		return agent.Call("log_query", e2e.Args{"path": "app.log", "keyword": "needle"})
	}
	line := "needle" + strings.Repeat("x", 1994)
	l.at(func() { query(line + "\n").WantBody(line + "\n") })
	l.past("Cut around its match, even in 100 MB", func() {
		query(line+"x\n").WantInBody("needle", "of this line's 2001 bytes")
		query(line+strings.Repeat("x", 100<<20)).WantInBody("needle", "of this line's")
	})
}

func TestProgramsAndNames(t *testing.T) {
	l := try(t, "System", "`system_info`: 40 programs; `env_get`: 200 names")
	agent := l.Agent()
	for i := range 41 {
		l.Write("bin/p"+strconv.Itoa(i), "#!/bin/sh\necho 1.2\n")
	}
	l.Env = l.Env.With("PATH", l.Path("bin")+":"+l.Env.Get("PATH"))
	found := l.Agent()
	names := func(count int) []string { return strings.Fields(repeated(count, "p%d ")) }
	l.at(func() {
		if got := found.Call("system_info", e2e.Args{"programs": names(40)}).Text; strings.Count(got, `"found":true`) != 40 {
			t.Error(got)
		}
		agent.Call("env_get", e2e.Args{"names": names(200)}).WantOK()
	})
	l.past("`TOO_LARGE`", func() {
		found.Call("system_info", e2e.Args{"programs": names(41)}).WantError("TOO_LARGE", "40")
		agent.Call("env_get", e2e.Args{"names": names(201)}).WantError("TOO_LARGE", "200")
	})
}

// The pauses between the restarts come to two minutes.
func TestRestarts(t *testing.T) {
	t.Parallel()
	l := try(t, "Services", "Restarts in a row that never become ready: 10")
	agent := l.Agent()
	start := func(name, command string) {
		agent.Call("process_start", e2e.Args{"name": name, "command": "echo >> " + name + "; " + command, "restart": true, "ready_log": "is up"}).WantError("NOT_READY")
	}
	start("late", `[ $(wc -l < late) = 11 ] && echo is up && sleep 600`)
	start("never", "exit 1")
	starts := func(name string) int { return strings.Count(l.Read(name), "\n") }
	await := func(status string) {
		e2e.Eventually(t, "one is "+status, func() bool { return strings.Contains(agent.Call("process_list", nil).Text, `"`+status+`"`) })
	}
	l.at(func() {
		for n := range 11 {
			e2e.Eventually(t, "it starts again", func() bool { return starts("late") > n })
		}
		await("ready")
	})
	l.past("`failed`", func() {
		if await("failed"); starts("never") != 11 {
			t.Errorf("it started %d times", starts("never"))
		}
	})
}

func TestKeptStepRuns(t *testing.T) {
	l := try(t, "Services", "A step's log: its last 2 runs")
	agent := l.Agent()
	run := func(i int) *e2e.Result {
		runStack(agent, fmt.Sprintf("[steps.s]\ncommand = 'echo %d'\n", i)).WantOK()
		return agent.Call("log_query", e2e.Args{"name": "s", "regex": `^\d$`})
	}
	run(1)
	l.at(func() { run(2).WantBody("1\n2\n") })
	l.past("The oldest is dropped", func() { run(3).WantBody("2\n3\n") })
}

func TestListedServices(t *testing.T) {
	l := try(t, "Services", "Services in one `process_list`: 40")
	agent := l.Agent()
	list := func(services, skip, want int) {
		runStack(agent, repeated(services, "[services.s%d]\ncommand = 'echo up; exec sleep 600'\nready_log = 'up'\n")).WantOK()
		var got struct{ Processes []struct{} }
		if agent.Call("process_list", e2e.Args{"skip": skip}).Decode(&got); len(got.Processes) != want {
			t.Errorf("%d of %d are listed after %d", len(got.Processes), services, skip)
		}
	}
	l.at(func() { list(40, 0, 40) })
	l.past("`skip` goes on", func() {
		list(41, 0, 40)
		list(41, 40, 1)
	})
}

func TestGzippedLog(t *testing.T) {
	l := try(t, "Services", "A gzipped log: 2 GiB unpacked")
	agent := l.Agent()
	query := func(size int) *e2e.Result {
		e2e.Run(t, l.Program("sh", "-c", fmt.Sprintf("{ yes filler | head -c %d; echo found; } | gzip -1 > a.log.gz", size-len("found\n"))))
		return agent.Call("log_query", e2e.Args{"path": "a.log.gz", "keyword": "found"})
	}
	l.at(func() { query(2 << 30).WantInBody("found") })
	l.past("`TOO_LARGE`", func() { query(2<<30 + 1).WantError("TOO_LARGE") })
}
