//go:build linux

package hosts

import (
	"strings"
	"testing"

	"github.com/deskrig/deskrig/e2e"
)

func TestOnlyWhatTheHostJudgedDestructiveIsRecordedSo(t *testing.T) {
	p := newPair(t, "far", "[policy]\nmode = \"trusted\"\n")
	p.host.Config("[policy]\nmode = \"trusted\"\n")
	agent := p.laptop.Agent()
	for _, command := range []string{"echo harmless", "true || history -c"} {
		result := agent.Call("execute_command", e2e.Args{"host": "build", "command": command})
		if result.WantOK(); strings.Contains(result.Text, "destructive") {
			t.Errorf("the reply is %s", result.Text)
		}
	}
	if log := p.laptop.MustCLI("audit", "--destructive"); !strings.Contains(log, "history -c") || strings.Contains(log, "harmless") {
		t.Errorf("the destructive acts are:\n%s", log)
	}
}

func TestAHostsDataIsNotTakenForDeskrigsOwnFields(t *testing.T) {
	t.Parallel()
	host, laptop := e2e.NewRig(t), e2e.NewRig(t)
	host.Env = host.Env.With("session_id", "abc")
	host.Config("[policy]\nmode = \"trusted\"\n")
	laptop.Config(host.HostSection("box", e2e.NewSSHD(t, t.TempDir()), "far", ""))

	laptop.Agent().Call("env_get", e2e.Args{"host": "box", "names": []string{"session_id"}}).WantField("env", e2e.Args{"session_id": "abc"})

	host.MustCLI("call", "execute_command", "--command", "true || history -c")
	if log := laptop.MustCLI("call", "audit_query", "--json", `{"host":"box","limit":1}`); !strings.Contains(log, `"destructive":true`) {
		t.Errorf("the newest entry is %s", log)
	}
}
