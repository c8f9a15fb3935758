//go:build unix

package process_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/deskrig/deskrig/e2e"
	"github.com/deskrig/deskrig/internal/base/spawn"
)

// wantSteps compares the run's status and each unit's, as "status a=x b=y".
func wantSteps(t *testing.T, result *e2e.Result, want string) (why map[string]string) {
	t.Helper()
	var report struct {
		Status string
		Steps  []struct{ Name, Status, Why string }
	}
	result.Decode(&report)
	got, why := report.Status, map[string]string{}
	for _, step := range report.Steps {
		got, why[step.Name] = got+" "+step.Name+"="+step.Status, step.Why
	}
	if got != want {
		t.Fatalf("got  %s\nwant %s\n%s", got, want, result.Text)
	}
	return why
}

// service is a table for one that notes its start and end in the file "trace".
func service(name string, more ...string) string {
	command := fmt.Sprintf("trap 'echo -%[1]s >> trace; exit' TERM; echo +%[1]s >> trace; echo set; while :; do sleep 0.1; done", name)
	return fmt.Sprintf("[services.%s]\ncommand = %q\nready_log = '^set'\n%s\n", name, command, strings.Join(more, "\n"))
}

func step(name string, more ...string) string {
	return fmt.Sprintf("[steps.%[1]s]\ncommand = 'echo +%[1]s >> trace'\nundo = 'echo -%[1]s >> trace'\n%[2]s\n", name, strings.Join(more, "\n"))
}

func broken(needs string) string {
	return "[services.broken]\ncommand = 'echo oops; exit 4'\nready_log = 'never'\nneeds = [" + needs + "]\n"
}

func wantTrace(agent *e2e.Agent, want string) {
	agent.T.Helper()
	if got := strings.Join(strings.Fields(agent.Read("trace")), " "); got != want {
		agent.T.Fatalf("trace: %s\nwant:  %s", got, want)
	}
}

func TestAFailedStepNeverLetsItsDependentStart(t *testing.T) {
	agent := newAgent(t)
	agent.Write("deskrig.toml", "[steps.prep]\ncommand = 'exit 3'\n"+service("web", "needs = ['prep']"))
	for range 100 {
		why := wantSteps(t, agent.Call("workflow_run", nil), "failed prep=failed web=skipped")
		wantIn(t, why["prep"], "code 3")
		wantIn(t, why["web"], "prep")
	}
	wantAbsent(agent.Rig, "trace")
}

func TestUpAgainAndDown(t *testing.T) {
	agent := newAgent(t)
	agent.Write("deskrig.toml", service("db")+step("migrate", "needs = ['db']")+service("api", "needs = ['migrate']"))
	wantSteps(t, agent.Call("workflow_run", e2e.Args{"dry_run": true}), "planned db=planned migrate=planned api=planned")
	wantAbsent(agent.Rig, "trace")
	wantSteps(t, agent.Call("workflow_run", nil), "ready db=ready migrate=done api=ready")
	wantSteps(t, agent.Call("workflow_run", nil), "ready db=ready migrate=skipped api=ready")
	wantSteps(t, agent.Call("workflow_run", e2e.Args{"name": "migrate"}), "ready db=ready migrate=done")
	agent.Call("process_stop", e2e.Args{"workflow": "dve"}).WantError("NOT_FOUND", `"dev"`)
	agent.Write("deskrig.toml", "no longer [TOML")
	wantSteps(t, agent.Call("process_stop", e2e.Args{"workflow": "dev"}), "stopped api=stopped db=stopped")
	wantTrace(agent, "+db +migrate +api +migrate -api -db")
	wantNoServices(agent)
}

func TestASuccessIsToldInFewBytes(t *testing.T) {
	agent := newAgent(t)
	agent.Write("deskrig.toml", "[services.db]\ncommand = \"echo set; sleep 600\"\nready_log = \"set\"\n")
	if got := agent.Call("workflow_run", nil).Text; got != `{"ok":true,"status":"ready","steps":[{"name":"db","status":"ready"}]}` {
		t.Error(got)
	}
	agent.Call("session_read_output", e2e.Args{"session_id": "db", "offset": 0}).WantInBody("set")
}

func TestIndependentUnitsRunAtOnce(t *testing.T) {
	agent := newAgent(t)
	agent.Write("deskrig.toml", fmt.Sprintf("[steps.a]\ncommand = 'touch a; %s'\n[steps.b]\ncommand = 'touch b; %s'\n", gate("b"), gate("a")))
	wantSteps(t, agent.Call("workflow_run", nil), "ready a=done b=done")
	wantNoServices(agent)
}

func TestRollbackGoesInReverse(t *testing.T) {
	agent := newAgent(t)
	agent.Write("deskrig.toml", service("db")+step("migrate", "needs = ['db']")+service("api", "needs = ['migrate']")+broken("'api'"))
	result := agent.Call("workflow_run", nil).WantBody("oops\n")
	wantSteps(t, result, "failed db=stopped migrate=undone api=stopped broken=failed")
	wantTrace(agent, "+db +migrate +api -api -migrate -db")
	wantNoServices(agent)
	agent.Call("log_query", e2e.Args{"name": "broken"}).WantBody("oops\n")
}

func TestRollbackSaysWhatItLeftAndWhy(t *testing.T) {
	agent := newAgent(t)
	agent.Write("deskrig.toml", service("cache")+service("db", "needs = ['cache']")+step("seed", "needs = ['db']")+
		service("queue", "needs = ['seed']", "keep_on_failure = true")+
		"[steps.stuck]\ncommand = 'true'\nundo = 'exit 9'\nneeds = ['queue']\n"+broken("'stuck'"))
	agent.Call("workflow_run", e2e.Args{"name": "cache"}).WantField("status", "ready")
	why := wantSteps(t, agent.Call("workflow_run", nil), "failed cache=ready db=kept seed=done queue=kept stuck=undo_failed broken=failed")
	wantIn(t, why["cache"], "before this run")
	wantIn(t, why["db"], "queue", "needs it")
	wantIn(t, why["seed"], "Not undone")
	wantIn(t, why["queue"], "keep_on_failure")
	wantIn(t, why["stuck"], "code 9")
	wantTrace(agent, "+cache +db +seed +queue")
}

func TestEveryPortIsCheckedBeforeAnythingStarts(t *testing.T) {
	agent := newAgent(t)
	port := freePort()
	pid := foreignServer(t, port)
	agent.Write("deskrig.toml", service("db")+service("web", "needs = ['db']", fmt.Sprintf("ready_url = 'http://%s/'", address(port))))
	for _, dryRun := range []bool{true, false} {
		result := agent.Call("workflow_run", e2e.Args{"dry_run": dryRun})
		wantSteps(t, result, "failed db=skipped web=failed")
		wantIn(t, result.Text, "PORT_IN_USE", strconv.Itoa(pid))
	}
	wantAbsent(agent.Rig, "trace")
}

func TestRunningOutOfTimeEndsTheTreeAndFreesThePort(t *testing.T) {
	agent := newAgent(t)
	port := freePort()
	agent.Write("deskrig.toml", fmt.Sprintf("[services.web]\ncommand = %[1]q\nready_log = 'never'\nwait = 700\n[steps.job]\ncommand = %[1]q\ntimeout = 700\n",
		fmt.Sprintf(`sh -c "%s & wait" & wait`, serve(port))))
	for name, words := range map[string]string{"web": "not ready within 700ms", "job": "timed out"} {
		wantIn(t, wantSteps(t, agent.Call("workflow_run", e2e.Args{"name": name}), "failed "+name+"=failed")[name], words)
		wantFree(t, port)
	}
	wantNoServices(agent)
}

func TestAServiceThatDiesWhileOthersStartFailsTheRun(t *testing.T) {
	agent := newAgent(t)
	agent.Write("deskrig.toml", fmt.Sprintf("[services.db]\ncommand = 'echo set; %s; exit 5'\nready_log = 'set'\n[steps.job]\ncommand = 'touch die; %s'\nneeds = ['db']\n", gate("die"), gate("go")))
	agent.Call("workflow_run", e2e.Args{"wait": 0}).WantField("status", "starting")
	e2e.Eventually(t, "db dies", func() bool {
		all := list(agent, e2e.Args{"filter": "db"})
		return len(all) > 0 && all[0].Status == "failed"
	})
	agent.Write("go", "")
	wantIn(t, wantSteps(t, agent.Call("workflow_run", nil), "failed db=failed job=done")["db"], "code 5")
}

func TestAskingAgainNeverRepeatsARun(t *testing.T) {
	agent := newAgent(t)
	agent.Write("deskrig.toml", fmt.Sprintf("[steps.deploy]\ncommand = 'echo +deploy >> trace; %s'\n", gate("go")))
	for range 3 {
		agent.Call("workflow_run", e2e.Args{"wait": 10}).WantField("status", "starting")
	}
	waitForFile(agent.Rig, "trace")
	agent.Write("go", "")
	e2e.Eventually(t, "the step ends", func() bool { return len(list(agent, nil)) == 0 })
	wantSteps(t, agent.Call("workflow_run", nil), "ready deploy=done")
	wantTrace(agent, "+deploy")
	wantSteps(t, agent.Call("workflow_run", nil), "ready deploy=done")
	wantTrace(agent, "+deploy +deploy")
}

func TestAnUnreadSuccessIsNotToldOnceAServiceIsGone(t *testing.T) {
	agent := newAgent(t)
	agent.Write("deskrig.toml", service("db"))
	agent.Call("workflow_run", e2e.Args{"wait": 0}).WantOK()
	e2e.Eventually(t, "db is ready", func() bool { all := list(agent, nil); return len(all) > 0 && all[0].Status == "ready" })
	agent.Call("process_stop", e2e.Args{"name": "db"}).WantOK()
	e2e.Eventually(t, "it is up again", func() bool { return agent.Call("workflow_run", nil).Str("status") == "ready" })
	wantTrace(agent, "+db -db +db")
}

func TestDownEndsARunUnderWay(t *testing.T) {
	agent := newAgent(t)
	agent.Write("deskrig.toml", service("db")+"[steps.build]\ncommand = 'echo $$ > pid; sleep 600'\nneeds = ['db']\n"+service("web", "needs = ['build']"))
	agent.Call("workflow_run", e2e.Args{"wait": 0}).WantField("status", "starting")
	waitForFile(agent.Rig, "pid")
	wantSteps(t, agent.Call("process_stop", e2e.Args{"workflow": "dev"}), "stopped build=stopped db=stopped")
	wantTrace(agent, "+db -db")
	wantNoServices(agent)
}

func TestDownSparesWhatAnotherWorkflowNeeds(t *testing.T) {
	agent := newAgent(t)
	agent.Write("deskrig.toml", service("db")+service("web", "needs = ['db']")+service("jobs", "needs = ['db']")+"[workflows]\ndev = ['web']\nbatch = ['jobs']\n")
	agent.Call("workflow_run", nil).WantField("status", "ready")
	agent.Call("workflow_run", e2e.Args{"name": "batch"}).WantField("status", "ready")
	wantSteps(t, agent.Call("process_stop", e2e.Args{"workflow": "dev"}), "stopped db=kept web=stopped")
	wantTrace(agent, "+db +web +jobs -web")
}

func TestAStepThatLeavesAChildRunsAgainAndDownEndsTheChild(t *testing.T) {
	agent := newAgent(t)
	agent.Write("deskrig.toml", "[steps.build]\ncommand = 'sleep 600 & echo $! >> pids'\n")
	for range 2 {
		wantSteps(t, agent.Call("workflow_run", nil), "ready build=done")
	}
	var first, second int
	_, err := fmt.Sscan(agent.Read("pids"), &first, &second)
	e2e.Must(t, err)
	agent.Write("deskrig.toml", "[steps.build]\ncommand = 'exit 1'\n")
	wantSteps(t, agent.Call("workflow_run", nil), "failed build=failed")
	if !spawn.Alive(first) || !spawn.Alive(second) {
		t.Error("a rollback ended what earlier runs had started")
	}
	agent.Call("process_stop", e2e.Args{"workflow": "dev"}).WantOK()
	e2e.WantGone(t, first)
	e2e.WantGone(t, second)
}

func TestEveryCommandOfAWorkflowIsJudgedFirst(t *testing.T) {
	agent := newAgent(t)
	agent.Config("[policy]\ndeny_commands = ['zap']\nask_commands = ['printf']\n")
	for _, last := range []string{"[services.z]\ncommand = 'true; zap'", "[steps.z]\ncommand = 'true'\nundo = 'env zap'"} {
		agent.Write("deskrig.toml", step("a")+last)
		agent.Call("workflow_run", nil).WantError("POLICY_DENIED", "zap")
		agent.Call("workflow_run", e2e.Args{"dry_run": true}).WantError("POLICY_DENIED", "zap")
	}
	agent.Call("process_start", e2e.Args{"name": "z", "command": "zap"}).WantError("POLICY_DENIED", "zap")
	wantAbsent(agent.Rig, "trace")

	willing := &person{action: "accept"}
	asking := willing.connect(agent.Rig)
	agent.Write("deskrig.toml", fmt.Sprintf("[steps.a]\ncommand = 'printf hi; %s'\n", gate("go")))
	asking.Call("workflow_run", e2e.Args{"dry_run": true}).WantField("status", "planned")
	asking.Call("workflow_run", e2e.Args{"wait": 0}).WantField("status", "starting")
	agent.Write("go", "")
	asking.Call("workflow_run", nil).WantField("status", "ready")
	if asked := willing.questions(); len(asked) != 1 {
		t.Errorf("asked %q", asked)
	}
}

func TestABrokenEnvFileIsNamedBeforeAnythingStarts(t *testing.T) {
	agent := newAgent(t)
	agent.Write(".env", "A=1\n\nB='open\n")
	agent.Write("deskrig.toml", service("db")+service("web", "needs = ['db']", "env_file = '.env'"))
	agent.Call("workflow_run", nil).WantError("INVALID_ARGUMENT", ".env, line 3")
	wantAbsent(agent.Rig, "trace")
}

func TestAProcfileServesFromASubfolder(t *testing.T) {
	agent := newAgent(t)
	port := freePort()
	agent.Write(".git/HEAD", "")
	agent.Write(".env", fmt.Sprintf("PORT=%d\n", port))
	agent.Write("Procfile", fmt.Sprintf("# app\r\nweb: '%s' serve 127.0.0.1:$PORT\r\nrelease: echo +release >> trace\r\n", self()))
	agent.Write("src/file", "")
	wantSteps(t, agent.Call("workflow_run", e2e.Args{"cwd": "src"}), "ready release=done web=ready")
	serverPID(t, port)
	wantTrace(agent, "+release")
}

func TestAStepMayMakeTheFolderOfALaterOne(t *testing.T) {
	agent := newAgent(t)
	later := "[steps.build]\ncommand = 'true'\ncwd = 'checkout'\nneeds = ['pull']\n"
	agent.Write("deskrig.toml", step("pull")+later)
	wantIn(t, wantSteps(t, agent.Call("workflow_run", nil), "failed pull=undone build=failed")["build"], "checkout, which is not a folder")
	agent.Write("deskrig.toml", "[steps.pull]\ncommand = 'mkdir checkout'\n"+later)
	wantSteps(t, agent.Call("workflow_run", nil), "ready pull=done build=done")
}
