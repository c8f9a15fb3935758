//go:build linux

package agents_test

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/deskrig/deskrig/e2e"
	"github.com/deskrig/deskrig/e2e/connect/scripted"
)

// With DESKRIG_PROMPTS=1000, each real client gets a quarter of them, in bursts that queue.
func TestNoPromptIsLostDoubledOrMismatched(t *testing.T) {
	total, _ := strconv.Atoi(os.Getenv("DESKRIG_PROMPTS"))
	if total == 0 {
		t.Skip("set DESKRIG_PROMPTS to a number")
	}
	const burst = 5
	texts := []string{"Go on.", "!two\nlines", "/help 你好", strings.Repeat("A longer line of a prompt.\n", 40)}
	for _, kind := range kinds {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			r, _ := withRealClients(t, kind)
			lead := r.Agent("--client", "lead")
			first := settled(lead, lead.Call("agent_run", e2e.Args{"kind": kind, "prompt": scripted.Cue("first")}))
			session := first.WantField("status", "done").Str("session_id")
			t.Cleanup(func() {
				if t.Failed() {
					t.Log(screenOf(r, session), r.MustCLI("tasks", "-n", "6"), audit(r, "--tool", "prompt", "-n", "2"))
				}
			})
			var cues []string
			for len(cues) < total/len(kinds) {
				var sent []*e2e.Result
				for range burst {
					cue := scripted.Cue(fmt.Sprint("n", len(cues)))
					prompt := texts[len(cues)%len(texts)] + " " + cue
					sent = append(sent, lead.Call("agent_run", e2e.Args{"agent": kind, "prompt": prompt, "wait": 0}))
					cues = append(cues, cue)
				}
				for i, result := range sent {
					settled(lead, result).WantField("status", "done").WantBody(scripted.Echo(cues[len(cues)-burst+i]))
				}
			}
			heard := audit(r, "--tool", "prompt", "-n", strconv.Itoa(2*total))[1:]
			if len(heard) != len(cues) {
				t.Fatalf("it heard %d prompts of %d", len(heard), len(cues))
			}
			for i, cue := range cues {
				if prompt := fmt.Sprint(heard[i].Arguments["prompt"]); strings.Count(prompt, "cue:") != 1 || !strings.Contains(prompt, cue) {
					t.Errorf("prompt %d was %q", i, prompt)
				}
			}
			t.Logf("%d prompts", len(cues))
		})
	}
}
