//go:build linux

package relay

import (
	"fmt"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/deskrig/deskrig/e2e"
	"github.com/deskrig/deskrig/internal/agents/tasks"
)

func TestEndOfAnHTTPSessionInterruptsItsTask(t *testing.T) {
	t.Parallel()
	rig := e2e.NewRig(t)
	base, client := "http://"+rig.Listen().HTTP, e2e.Bearer(rig.Token("brain", "--tools", "companion"))
	for _, transport := range []sdk.Transport{
		&sdk.StreamableClientTransport{Endpoint: base + "/mcp", HTTPClient: client},
		&sdk.SSEClientTransport{Endpoint: base + "/sse", HTTPClient: client},
	} {
		agent, asked := rig.Connect(e2e.AgentOptions{Revision: "2025-06-18", Transport: transport}), ask(rig, "build it")
		take(agent)
		agent.Session.Close()
		want(t, <-asked, "went away", "Code:1")
	}
}

// The program takes a task, and then keeps its connection open for some seconds.
const passingAgent = `
import http.client, sys, time
port = http.client.HTTPConnection(sys.argv[1])
port.request("POST", "/agent/wait", "", {"Authorization": "Bearer " + sys.argv[2], "Connection": sys.argv[4]})
print(port.getresponse().read())
time.sleep(float(sys.argv[3]))`

func TestEndOfAnHTTPAgentsProcessInterruptsItsTask(t *testing.T) {
	t.Parallel()
	python, rig := e2e.Need(t, "python3"), e2e.NewRig(t)
	address, token := rig.Listen().HTTP, rig.Token("brain")

	// One that closes its connection with each call may be back.
	kept := send(rig, "test it")
	e2e.Must(t, rig.Program(python, "-c", passingAgent, address, token, "0", "close").Run())

	// No event tells that the daemon has had its look, so the stay grows until it has.
	for stay := 3 * time.Second; ; stay *= 3 {
		id := send(rig, "build it")
		e2e.Must(t, rig.Program(python, "-c", passingAgent, address, token, fmt.Sprint(stay.Seconds()), "keep-alive").Run())
		for ended := time.Now(); listTasks(rig)[id].State != tasks.Interrupted && time.Since(ended) < stay; {
			time.Sleep(200 * time.Millisecond)
		}
		if listTasks(rig)[id].State == tasks.Interrupted {
			break
		}
		if stay > 20*time.Second {
			t.Fatal("the task is still held")
		}
	}
	want(t, listTasks(rig)[kept], "State:working")
}

func TestAgentWithoutADaemonGetsThePersonsTasks(t *testing.T) {
	t.Parallel()
	rig := e2e.NewRig(t)
	agent := listener(rig, "--no-daemon")
	if agent.Call("check_port", args{"port": 1}).WantOK(); rig.Status().Running {
		t.Fatal("another tool started the daemon")
	}
	asked := ask(rig, "build it")
	take(agent)
	agent.Call("companion_task_complete", args{"reply": "built", "auto_wait": false}).WantOK()
	want(t, <-asked, "built", "Code:0")
}
