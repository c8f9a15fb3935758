//go:build unix

package process_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/deskrig/deskrig/e2e"
)

// servePORT is the command of a server on the port that it is given.
func servePORT() string { return fmt.Sprintf("'%s' serve 127.0.0.1:$PORT", self()) }

type unit struct {
	Name, Status, Why, URL, Question string
	Ports                            []int
	Restarted                        bool
}

func unitsOf(result *e2e.Result) map[string]unit {
	var report struct{ Steps []unit }
	result.Decode(&report)
	units := map[string]unit{}
	for _, u := range report.Steps {
		units[u.Name] = u
	}
	return units
}

// sibling returns an agent in another project of the same machine, with the same files.
func sibling(agent *e2e.Agent, name string, files ...string) *e2e.Agent {
	agent.Write("../"+name+"/.git/HEAD", "")
	for _, file := range files {
		agent.Write("../"+name+"/"+file, agent.Read(file))
	}
	return agent.Connect(e2e.AgentOptions{Dir: agent.Path("../" + name)})
}

func TestAutoPortsAreToldToEveryUnitAndKept(t *testing.T) {
	agent := newAgent(t)
	preferred := freePort()
	agent.Write(".env", fmt.Sprintf("VITE_BACKEND=http://localhost:%d/v1\nMY_API_URL=http://ann@127.0.0.1:%[1]d/v2\n", preferred))
	agent.Write("deskrig.toml", fmt.Sprintf(`
		[services.my-api]
		command = %q
		port = %d
		auto_port = true
		ready_url = "http://localhost:%[2]d/health"
		[services.web]
		command = %[1]q
		auto_port = true
		[steps.note]
		command = 'echo "$MY_API_PORT $MY_API_URL $WEB_URL $VITE_BACKEND $GIVEN" > told'
		env = { GIVEN = "${WEB_PORT}$HOME" }`, servePORT(), preferred))
	first := unitsOf(agent.Call("workflow_run", nil).WantField("status", "ready"))
	if api := first["my-api"]; api.Ports[0] != preferred || api.URL != fmt.Sprint("http://localhost:", preferred) {
		t.Errorf("the first has %+v", api)
	}

	other := sibling(agent, "other", "deskrig.toml", ".env")
	second := unitsOf(other.Call("workflow_run", nil).WantField("status", "ready"))
	api, web := second["my-api"].Ports[0], second["web"].Ports[0]
	want := fmt.Sprintf("%d http://ann@127.0.0.1:%[1]d/v2 http://localhost:%d http://localhost:%[1]d/v1 %[2]d$HOME\n", api, web)
	if told := agent.Read("../other/told"); told != want || serverPID(t, api) == serverPID(t, preferred) {
		t.Errorf("told %q, want %q", told, want)
	}

	agent.MustCLI("daemon", "stop")
	again := unitsOf(other.Call("workflow_run", nil).WantField("status", "ready"))
	if again["my-api"].Ports[0] != api || again["web"].Ports[0] != web {
		t.Errorf("after a restart: %+v, before: %+v", again, second)
	}
}

func TestACrashedServicesPortGoesToNoSibling(t *testing.T) {
	agent := newAgent(t)
	port := freePort()
	agent.Write("deskrig.toml", fmt.Sprintf("[services.api]\ncommand = %q\nport = %d\nauto_port = true\n", servePORT(),
		port)+service("web"))
	agent.Call("workflow_run", nil).WantField("status", "ready")
	agent.Call("process_stop", e2e.Args{"name": "api"}).WantOK()
	if got := unitsOf(sibling(agent, "other", "deskrig.toml").Call("workflow_run", nil))["api"].Ports[0]; got == port {
		t.Error("the first project's front end now reaches the second's API")
	}
}

func TestAnAddressInTheSourceIsNotLeftToReachASibling(t *testing.T) {
	agent := newAgent(t)
	port := freePort()
	foreignServer(t, port)
	agent.Write("deskrig.toml", fmt.Sprintf("[services.api]\ncommand = %q\nport = %d\nauto_port = true\n", servePORT(),
		port)+service("web"))
	agent.Write("app.test.js", fmt.Sprintf("fetch('http://localhost:%d')\n", port))
	agent.Write("vite.config.js", fmt.Sprintf("// api: localhost:%d\nproxy = { '/api': 'http://localhost:%[1]d' }\n", port))
	wantIn(t, agent.Call("workflow_run", nil).WantField("status", "failed").Text, "vite.config.js, line 2", "API_URL")
	agent.Write("vite.config.js", fmt.Sprintf("proxy = { '/api': process.env.API_URL ?? 'http://localhost:%d' }\n", port))
	agent.Call("workflow_run", nil).WantField("status", "ready")
}

func TestAProcfileKeepsItsPortsOrMoves(t *testing.T) {
	agent := newAgent(t)
	port := freePort()
	agent.Write(".env", fmt.Sprintf("PORT=%d\n", port))
	agent.Write(".venv/pyvenv.cfg", "")
	agent.Write(".venv/bin/job", "#!/bin/sh\necho \"$WEB_PORT $VIRTUAL_ENV $(helper)\" > told; sleep 600\n")
	agent.Write("node_modules/.bin/helper", "#!/bin/sh\necho helped\n")
	agent.Write("Procfile", "web: "+servePORT()+"\nworker: job\n")
	wantSteps(t, agent.Call("workflow_run", nil), "ready web=ready worker=ready")
	waitForFile(agent.Rig, "told")
	wantIn(t, agent.Read("told"), fmt.Sprint(port, " ", agent.Path(".venv"), " helped"))
	moved := unitsOf(sibling(agent, "other", ".env", "Procfile").Call("workflow_run", e2e.Args{"name": "web"}))["web"]
	if moved.Status != "ready" || serverPID(t, moved.Ports[0]) == serverPID(t, port) {
		t.Errorf("the second has %+v", moved)
	}
}

func TestUpRestartsExactlyWhatChanged(t *testing.T) {
	agent := newAgent(t)
	stack := service("db") + step("migrate", "needs = ['db']") +
		service("api", "needs = ['migrate']", "env_file = '.env'") + service("web", "needs = ['api']")
	agent.Write(".env", "A=1\n")
	agent.Write("deskrig.toml", stack)
	agent.Call("workflow_run", nil).WantField("status", "ready")
	up := func(want string) *e2e.Result {
		t.Helper()
		agent.Write("trace", "")
		result := agent.Call("workflow_run", nil)
		wantTrace(agent, want)
		return result
	}
	agent.Write(".env", "# only a comment is new\nA=1\n")
	up("")
	agent.Write(".env", "A=2\n")
	wantIn(t, agent.Call("workflow_run", e2e.Args{"dry_run": true}).Text, `"restarted":true`, "env has changed")
	up("-api +api")
	stack += fmt.Sprintf("[services.extra]\ncommand = %q\nauto_port = true\n", servePORT())
	agent.Write("deskrig.toml", stack)
	up("")
	stack = strings.Replace(stack, "echo +migrate", "echo +migrate2", 1)
	agent.Write("deskrig.toml", stack)
	up("+migrate2")

	agent.Write("deskrig.toml", strings.Replace(stack, "echo +api >> trace", "exit 3", 1))
	wantIn(t, unitsOf(up("-api +api").WantField("status", "failed"))["api"].Why, "code 3", "as it was before")
	agent.Write("deskrig.toml", stack)
	up("")
	agent.Call("process_stop", e2e.Args{"workflow": "dev"}).WantOK()
	wantTrace(agent, "-web -api -db")
}

func TestRestartAndReplace(t *testing.T) {
	agent := newAgent(t)
	agent.Write("deskrig.toml", service("db")+service("api", "needs = ['db']"))
	agent.MustCLI("up")
	agent.Write("one.env", "C=1\n")
	started := agent.Call("process_start", e2e.Args{
		"name": "web", "command": `echo "$A$B$C" >> seen; ` + servePORT(), "auto_port": true, "env": e2e.Args{"A": "a", "B": "b"},
		"env_file": "one.env"})
	url := started.Str("url")
	replaced := agent.Call("process_start", e2e.Args{"name": "web", "replace": true, "env": e2e.Args{"B": "x"}}).WantField("url", url)
	e2e.WantGone(t, started.Int("pid"))

	taken := freePort()
	foreignServer(t, taken)
	agent.Call("process_start", e2e.Args{"name": "web", "replace": true, "port": taken, "auto_port": false}).WantError("PORT_IN_USE")
	agent.Call("process_start", e2e.Args{"name": "webb", "replace": true}).WantError("NOT_FOUND", `"web"`)
	if web := list(agent, e2e.Args{"filter": "web"})[0]; web.PID != replaced.Int("pid") {
		t.Errorf("a refused replacement stopped it: %+v", web)
	}

	agent.Write("one.env", "C=2\n")
	agent.Write("trace", "")
	wantIn(t, agent.MustCLI("restart", "web", "api"), url)
	wantTrace(agent, "-api +api")
	agent.Write("trace", "")
	agent.MustCLI("restart")
	wantTrace(agent, "-api -db +db +api")
	if seen := agent.Read("seen"); seen != "ab1\nax1\nax2\nax2\n" {
		t.Errorf("seen %q", seen)
	}
}

func TestAServiceThatAsksIsNotReady(t *testing.T) {
	agent := newAgent(t)
	node := e2e.Need(t, "node")
	agent.Write("ask.js", `require("readline").createInterface(process.stdin, process.stdout).question("Install it first? (y) ", () => {})`)
	agent.Call("process_start", e2e.Args{"name": "npx", "command": node + " ask.js", "port": freePort(), "wait": 600000}).
		WantField("status", "starting").WantField("question", "Install it first? (y)")

	agent.Write("deskrig.toml", "[services.web]\ncommand = \"printf 'Go on? [y/N] '; read answer; sleep 600\"\nwait = 600000\n")
	out := agent.CLI("up")
	wantIn(t, fmt.Sprint(out.Code, out.Stdout), "1", "asks: Go on? [y/N]", "deskrig attach web")
	agent.Call("session_send_input", e2e.Args{"session_id": "web", "text": "y\n", "wait": 0}).WantOK()
	e2e.Eventually(t, "it is ready", func() bool { return agent.Call("workflow_run", nil).Str("status") == "ready" })
}

func TestEachAgentOfTheProjectHearsOfACrashOnce(t *testing.T) {
	agent := newAgent(t)
	second, stranger := agent.Agent(), sibling(agent, "other")
	second.Call("process_list", nil)
	agent.Call("process_start", e2e.Args{"name": "early", "command": "exit 3"}).WantError("NOT_READY")
	agent.Call("process_start", e2e.Args{"name": "quiet", "command": "echo set; sleep 600", "ready_log": "set"}).WantField("notice", nil)
	agent.Call("process_stop", e2e.Args{"name": "quiet"}).WantField("notice", nil)
	agent.Call("process_start", e2e.Args{"name": "api", "command": "echo set; " + gate("die") + "; echo no disk; exit 9",
		"ready_log": "set"})
	agent.Write("die", "")
	for _, each := range []*e2e.Agent{agent, second} {
		var notice string
		e2e.Eventually(t, "it is told", func() bool {
			notice, _ = each.Call("process_list", nil).Fields["notice"].(string)
			return notice != ""
		})
		wantIn(t, notice, "api crashed with exit code 9", "no disk")
		each.Call("process_list", nil).WantField("notice", nil)
	}
	stranger.Call("process_list", nil).WantField("notice", nil)
}

func TestOneQueryFindsWhyOneOfFourFailed(t *testing.T) {
	agent := newAgent(t)
	agent.Write("api.py", "import os, time\nprint('set', flush=True)\nwhile not os.path.exists('die'): time.sleep(0.02)\n{}['host']\n")
	noisy := "[services.%s]\ncommand = 'seq -f \"error %%080g\" 500; echo set; sleep 600'\nready_log = '^set'\n"
	agent.Write("deskrig.toml", fmt.Sprintf(noisy+noisy+noisy, "a", "b", "c")+
		fmt.Sprintf("[services.api]\ncommand = '%s api.py'\nready_log = 'set'\n", e2e.Need(t, "python3")))
	agent.Call("workflow_run", nil).WantField("status", "ready")
	agent.Write("die", "")
	e2e.Eventually(t, "it has failed", func() bool { return list(agent, e2e.Args{"filter": "api"})[0].Status == "failed" })
	found := agent.Call("log_query", e2e.Args{"keyword": "error", "limit": 2000}).WantField("failed", map[string]int{"api": 1})
	found.WantInBody("api | Traceback", "line 4", "api | KeyError: 'host'", "c   | error")
	if len(found.Body) > 2000 {
		t.Errorf("%d bytes", len(found.Body))
	}
}

func TestRotatedLogsAreRead(t *testing.T) {
	agent := newAgent(t)
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	fmt.Fprint(packer, "error one\nfine\n")
	e2e.Must(t, packer.Close())
	for age, file := range [][2]string{{"app.log", "error three\n"}, {"app.log.1", "error two\n"}, {"app.log.2.gz", packed.String()}} {
		when := time.Now().AddDate(0, 0, -age)
		e2e.Must(t, os.Chtimes(agent.Write(file[0], file[1]), when, when))
	}
	agent.Call("log_query", e2e.Args{"path": "app.log.2.gz", "keyword": "error"}).WantBody("error one\n")
	agent.Call("log_query", e2e.Args{"path": "app.log*", "keyword": "error"}).WantBody("error one\nerror two\nerror three\n")
	agent.Call("log_query", e2e.Args{"path": "app.log*", "lines": 2}).WantBody("error two\nerror three\n")
	agent.Write("cut.gz", packed.String()[:packed.Len()-9])
	agent.Call("log_query", e2e.Args{"path": "cut.gz"}).WantError("INVALID_ARGUMENT", "damaged")
}

func TestADryRunNeverAsks(t *testing.T) {
	agent := newAgent(t)
	port, foreign := freePort(), freePort()
	foreignServer(t, foreign)
	sibling(agent, "other").Call("process_start", e2e.Args{"name": "web", "command": serve(port), "port": port}).WantOK()
	keys := agent.Write(filepath.Join(agent.Home, ".aws", "credentials"), "plum: secret\n")
	agent.Write("deskrig.toml", fmt.Sprintf("[steps.a]\ncommand = 'git push -f'\nenv_file = %q\n", keys))
	for _, mode := range []string{"standard", "strict"} {
		agent.Config("[policy]\nmode = " + strconv.Quote(mode))
		agent.Call("workflow_run", e2e.Args{"dry_run": true}).WantField("status", "planned")
		agent.Call("process_start", e2e.Args{"name": "a", "command": "true", "env_file": keys, "dry_run": true}).WantField("status",
			"planned")
		agent.Call("process_stop", e2e.Args{"port": port, "dry_run": true}).WantField("status", "planned")
		agent.Call("process_stop", e2e.Args{"port": foreign, "force": true, "dry_run": true}).WantField("status", "planned")
	}
}

func TestOnesOwnRedisIsShutDownUnasked(t *testing.T) {
	agent := newAgent(t)
	url := agent.Call("process_start", e2e.Args{
		"name": "db", "command": e2e.Need(t, "redis-server") + " --bind 127.0.0.1 --save ''", "auto_port": true}).Str("url")
	shutdown := e2e.Args{"command": "redis-cli -u " + url + " shutdown"}
	sibling(agent, "other").Call("execute_command", shutdown).WantError("CONSENT_UNAVAILABLE")
	agent.Call("execute_command", shutdown).WantField("exit_code", 0)
	e2e.Eventually(t, "it has exited", func() bool { return list(agent, nil)[0].Status == "exited" })
}

func TestARenamedFolderKeepsItsServicesAndIsNotMadeAgain(t *testing.T) {
	agent := newAgent(t)
	port := freePort()
	agent.Call("process_start", e2e.Args{"name": "web", "command": serve(port), "port": port}).WantOK()
	old := agent.Dir
	agent.Dir += "-renamed"
	e2e.Must(t, os.Rename(old, agent.Dir))
	for name, args := range map[string]e2e.Args{
		"file_write":      {"path": "notes/a.txt", "content": "text"},
		"dir_create":      {"path": "notes"},
		"file_read":       {"path": "a.txt"},
		"execute_command": {"command": "touch a.txt"},
	} {
		agent.Call(name, args).WantError("NOT_FOUND", "renamed")
	}
	pid := serverPID(t, port)
	agent.MustCLI("restart", "web")
	if serverPID(t, port) == pid {
		t.Error("the service was not restarted")
	}
	wantIn(t, agent.MustCLI("down"), "web: stopped")
	wantFree(t, port)
	wantAbsent(agent.Rig, old)
}

func TestADetectedStackComesUpAndIsWrittenDown(t *testing.T) {
	agent := newAgent(t)
	e2e.Need(t, "npm")
	agent.Write("lib/package.json", `{"name":"lib","version":"1.0.0"}`)
	agent.Write("lib/index.js", `exports.text = "from lib"`)
	agent.Write("package.json", `{"scripts":{"dev":"node app.js"},"dependencies":{"lib":"file:lib"}}`)
	agent.Write("app.js", fmt.Sprintf(
		`require("http").createServer((_, out) => out.end(require("lib").text)).listen(process.env.PORT || %d, "127.0.0.1")`, freePort()))
	result := agent.Call("workflow_run", nil)
	wantSteps(t, result, "ready install=done web=ready")
	wantIn(t, result.Text, "the script dev of package.json")
	wantIn(t, get(t, unitsOf(result)["web"].Ports[0]), "from lib")
	wantAbsent(agent.Rig, "package-lock.json")

	agent.Write(".env", "A=1\n")
	if web := unitsOf(agent.Call("workflow_run", nil))["web"]; !web.Restarted {
		t.Errorf("after a change to .env: %+v", web)
	}
	pid := list(agent, nil)[0].PID
	agent.MustCLI("init")
	wantIn(t, agent.Read("deskrig.toml"), "auto_port = true", "creates = 'node_modules'")
	wantSteps(t, agent.Call("workflow_run", nil), "ready install=skipped web=ready")
	if list(agent, nil)[0].PID != pid {
		t.Error("what was written is not what was detected")
	}
	wantIn(t, agent.CLI("init").Stderr, "exists")
}

func TestAnAmbiguousProjectListsItsChoices(t *testing.T) {
	agent := newAgent(t)
	agent.Call("workflow_run", nil).WantError("NOT_FOUND", "package.json")
	agent.Write("package.json", `{"scripts": {"dev": "vite",}}`)
	agent.Call("workflow_run", nil).WantError("INVALID_ARGUMENT", "package.json is not valid JSON")
	for _, name := range []string{"shop", "blog"} {
		agent.Write(name+"/package.json", `{"scripts":{"start":"node x.js"}}`)
	}
	agent.Call("workflow_run", nil).WantError("AMBIGUOUS", "blog: `npm run start` in blog", "shop:", "deskrig up blog")
	agent.MustCLI("init", "shop")
	wantSteps(t, agent.Call("workflow_run", e2e.Args{"dry_run": true}), "planned shop=planned")
}

func TestTryingWhetherAPortIsFreeIsNotBeingReady(t *testing.T) {
	agent := newAgent(t)
	e2e.Need(t, "npm")
	agent.Write("package.json", `{"scripts":{"dev":"node app.js"}}`)
	agent.Write("app.js", `const listen = (server, then) => server.listen(process.env.PORT, "127.0.0.1", then);
		const trial = listen(require("net").createServer(), () => {
			for (const until = Date.now() + 200; Date.now() < until; );
			trial.close(() => setTimeout(() => listen(require("http").createServer((_, out) => out.end("up"))), 300));
		});`)
	var started struct{ Ports []int }
	agent.Call("process_start", e2e.Args{"name": "web", "command": "npm run dev", "auto_port": true}).Decode(&started)
	wantIn(t, get(t, started.Ports[0]), "up")
}

func TestABuildThatGetsLittleOfTheProcessorIsNotAtRest(t *testing.T) {
	agent := newAgent(t)
	taskset := e2e.Need(t, "taskset")
	const spin = "until [ -e built ]; do :; done"
	rival := agent.Program(taskset, "-c", "0", "sh", "-c", spin)
	e2e.Must(t, rival.Start())
	t.Cleanup(func() {
		_ = rival.Process.Kill()
		_ = rival.Wait()
	})
	agent.Write("Procfile", "web: taskset -c 0 nice -n 19 sh -c '"+spin+"'; "+servePORT()+"\n")
	agent.Write(".env", fmt.Sprintf("PORT=%d\n", freePort()))
	agent.Call("workflow_run", e2e.Args{"wait": 2500}).WantField("status", "starting")
	agent.Write("built", "")
	get(t, unitsOf(agent.Call("workflow_run", nil).WantField("status", "ready"))["web"].Ports[0])
}
