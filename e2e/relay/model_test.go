//go:build linux

package relay

import (
	"fmt"
	"testing"

	"github.com/deskrig/deskrig/e2e"
	"github.com/deskrig/deskrig/internal/agents/tasks"
	"github.com/deskrig/deskrig/internal/companion/document"
)

func TestRealModelWordsAcknowledgementsAndOutlinesButDelaysNone(t *testing.T) {
	server, model := e2e.Need(t, e2e.Tools("relay", "llama", "bin", "llama-server")), e2e.Need(t, e2e.Tools("relay", "model.gguf"))
	rig, agent, _ := openDocument(t, "<h1>Bees</h1><p>Bees live in hives. They gather nectar from flowers, and make honey of it for the winter.</p>")
	// The server starts only when the test lets it.
	gated := rig.Write("gated", fmt.Sprintf("#!/bin/sh\nuntil [ -e %q ]; do sleep 0.05; done\nexec %q \"$@\"\n", rig.Path("go"), server))
	rig.Config(fmt.Sprintf("[agent]\nedge_server = %q\nedge_model = %q\n", gated, model))
	agent.Call("companion_socket_connect_and_wait", args{"timeout_sec": 0}).WantOK()
	acknowledge := func() tasks.Duplex {
		send(rig, "run the tests")
		duplex := take(agent).Pending.Duplex
		agent.Call("companion_task_complete", args{"reply": "ok", "auto_wait": false}).WantOK()
		return duplex
	}
	want(t, acknowledge(), "Ack:On it.", "Tier:rules")

	rig.Write("go", "")
	e2e.Eventually(t, "the model has worded one", func() bool {
		duplex := acknowledge()
		if duplex.Tier == "gguf" {
			t.Log(duplex.Ack)
		}
		return duplex.Tier == "gguf"
	})

	agent.Call("screen_wait", args{"until": "text", "text": "honey", "wait": 45_000}).WantField("met", true)
	agent.Call("companion_doc_read_start", nil).WantOK()
	first := document.Outline(agent.Call("companion_doc_read_status", args{"wait": 45_000}).WantField("status", "done").Body)
	e2e.Eventually(t, "the model has outlined the page", func() bool {
		outline := agent.Call("companion_doc_read_status", nil).Str("edge_outline")
		if outline != first {
			t.Log(outline)
		}
		return outline != first
	})
}
