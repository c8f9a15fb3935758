// Package selftest does Deskrig's main jobs as an agent would, with a daemon of its own
// in a scratch folder. It touches none of the person's sessions, settings or history.
package selftest

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/base/doctor"
	"github.com/deskrig/deskrig/internal/base/realpath"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/base/version"
	"github.com/deskrig/deskrig/internal/daemon"
	"github.com/deskrig/deskrig/internal/link/client"
	"github.com/deskrig/deskrig/internal/tool"
	"github.com/deskrig/deskrig/internal/tools/admin"
)

// The limits leave time to clean up within a minute.
const (
	stepLimit  = 20 * time.Second
	totalLimit = 50 * time.Second
	stopLimit  = 8 * time.Second
)

// test is one run.
type test struct {
	home    config.Home
	project string
	env     spawn.Env
	conn    tool.Conn
	stop    func(context.Context) error

	// shell is the name of the person's, once a session has started.
	shell string
}

// Run reports each finding as it comes, fit to be pasted in public.
func Run(ctx context.Context, env spawn.Env, found func(...doctor.Finding)) {
	scratch, err := makeScratch()
	report := newReport(env, scratch, found)
	if err != nil {
		report.add("folder", "", err)
		return
	}
	defer os.RemoveAll(scratch)
	self, _ := os.Executable() // without it the daemon's step fails
	t := &test{
		home:    config.Home(filepath.Join(scratch, "state")),
		project: filepath.Join(scratch, projectName),
		env:     env.With(programVariable, self),
		stop:    func(context.Context) error { return nil },
	}
	report.add("system", fmt.Sprintf("Deskrig %s on %s/%s, %s.", version.String(), runtime.GOOS, runtime.GOARCH, systemName(ctx)), nil)

	steps, cancel := context.WithTimeout(ctx, totalLimit)
	defer cancel()
	for _, step := range []struct {
		name string
		run  func(context.Context) (string, error)
	}{
		{"daemon", t.startDaemon}, {"session", t.session}, {"prompt", t.prompt},
		{"edit", t.edit}, {"undo", t.undo}, {"policy", t.policy}, {"service", t.service},
	} {
		if ctx.Err() != nil || (step.name != "daemon" && t.conn == nil) {
			break
		}
		began := time.Now()
		limited, cancel := context.WithTimeout(steps, stepLimit)
		detail, err := step.run(limited)
		cancel()
		report.add(step.name, fmt.Sprintf("%s (%d ms)", detail, time.Since(began).Milliseconds()), err)
	}

	stopping, cancelStop := context.WithTimeout(context.WithoutCancel(ctx), stopLimit)
	defer cancelStop()
	err = t.stop(stopping)
	report.addLog(t.home.Path("daemon.log"))
	report.add("clean-up", "Its processes and files are gone.", cmp.Or(err, os.RemoveAll(scratch), ctx.Err()))
}

// projectName has what trips quoting and code pages up.
const projectName = "my 项目"

func makeScratch() (string, error) {
	made, err := os.MkdirTemp("", "deskrig-test")
	if err != nil {
		return "", err
	}
	scratch, err := realpath.Resolve(made)
	return scratch, cmp.Or(err, os.Mkdir(filepath.Join(made, projectName), 0o700))
}

// startDaemon goes on without one if it fails, so that the report still covers the rest.
func (t *test) startDaemon(ctx context.Context) (string, error) {
	claim := tool.Claim{ID: "self-test", Via: tool.ViaStdio, Client: "self-test", Dir: t.project, Env: t.env}
	service := client.New(client.Local(t.home))
	person := service.Open(tool.Claim{Via: tool.ViaCLI, Client: "cli", Dir: t.project, Env: t.env})
	health, err := admin.Status.Call(ctx, person, tool.None{})
	if err == nil {
		t.conn = service.Open(claim)
		t.stop = func(ctx context.Context) error {
			defer service.Close()
			if _, err := admin.Stop.Call(ctx, person, tool.None{}); err != nil {
				// An agent that runs this test may not stop a daemon, but this one is the test's own.
				end(health.PID)
			}
			return daemon.AwaitExit(ctx, health.PID)
		}
		return "Started and answered.", nil
	}
	service.Close()
	// It may have started, and be out of reach.
	hint, _ := os.ReadFile(t.home.Path("daemon.pid"))
	if pid, _ := strconv.Atoi(strings.TrimSpace(string(hint))); pid > 0 {
		end(pid)
		_ = daemon.AwaitExit(ctx, pid) // the clean-up tells if it stays
	}
	own, ownErr := daemon.Standalone(t.home)
	if ownErr != nil {
		return "", err
	}
	t.conn = own.Service().Open(claim)
	t.stop = func(context.Context) error {
		own.Close()
		return nil
	}
	return "", fmt.Errorf("%s. The rest ran without it", strings.TrimSuffix(err.Error(), "."))
}

func end(pid int) {
	process, err := os.FindProcess(pid)
	if err == nil && process.Signal(os.Interrupt) != nil {
		_ = process.Kill() // AwaitExit tells
	}
}
