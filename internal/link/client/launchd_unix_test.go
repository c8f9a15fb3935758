//go:build unix

package client

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/base/ipc"
	"github.com/deskrig/deskrig/internal/base/spawn"
)

func TestAnInstalledDaemonIsStartedThroughLaunchd(t *testing.T) {
	user := t.TempDir()
	home := filepath.Join(user, "R&D")
	env := spawn.Env{"HOME=" + user, "PATH=" + user}
	write := func(name, text string) {
		path := filepath.Join(user, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o700)); err != nil {
			t.Fatal(err)
		}
	}
	install := func(program, home string) {
		write("Library/LaunchAgents/dev.deskrig.daemon.plist", "<key>ProgramArguments</key><array><string>"+program+
			"</string></array><key>DESKRIG_HOME</key><string>"+strings.ReplaceAll(home, "&", "&amp;")+"</string>")
	}
	calls := func() string {
		text, _ := os.ReadFile(filepath.Join(user, "calls"))
		return string(text)
	}
	starts := func() bool { return startThroughLaunchd(t.Context(), env, config.Home(home)) }
	write("launchctl", "#!/bin/sh\necho \"$*\" >> \"$HOME/calls\"\n")

	for program, folder := range map[string]string{"/bin/sh": home + "-other", "/gone": home} {
		install(program, folder)
		if starts() || calls() != "" {
			t.Fatalf("the agent of %s for %s was used", program, folder)
		}
	}

	install("/bin/sh", home)
	kick := fmt.Sprintf("kickstart gui/%d/dev.deskrig.daemon\n", os.Getuid())
	started := make(chan bool, 1)
	go func() { started <- starts() }()
	for !strings.HasPrefix(calls(), kick+kick) && len(started) == 0 {
		time.Sleep(10 * time.Millisecond)
	}
	listener, err := ipc.Listen(home)
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	if !<-started {
		t.Errorf("the daemon was not found after:\n%s", calls())
	}

	write("launchctl", "#!/bin/sh\nexit 125\n")
	if starts() {
		t.Error("a refusal was taken for a start")
	}
}
