package core

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/deskrig/deskrig/e2e"
)

// ownMounts gives the test's goroutine, and the programs that it starts, mounts that no
// other process can stumble on. Its thread ends with the test.
func ownMounts(t *testing.T) {
	runtime.LockOSThread()
	if err := unix.Unshare(unix.CLONE_NEWNS); err != nil {
		t.Skip("needs the right to mount:", err)
	}
	e2e.Must(t, unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""))
}

// mountSilent covers a folder with a FUSE mount whose server never answers, until remove.
func mountSilent(t *testing.T, dir string) (remove func()) {
	e2e.Must(t, os.MkdirAll(dir, 0o700))
	server, err := unix.Open("/dev/fuse", unix.O_RDWR|unix.O_CLOEXEC, 0)
	if err != nil {
		t.Skip("needs FUSE:", err)
	}
	remove = sync.OnceFunc(func() {
		_ = unix.Unmount(dir, unix.MNT_DETACH|unix.UMOUNT_NOFOLLOW)
		_ = unix.Close(server)
	})
	t.Cleanup(remove)
	options := fmt.Sprintf("fd=%d,rootmode=40000,user_id=%d,group_id=%d", server, os.Getuid(), os.Getgid())
	if err := unix.Mount("silent", dir, "fuse", 0, options); err != nil {
		t.Skip("needs FUSE:", err)
	}
	return remove
}

// wantNeverStarted makes calls at once, each of which must say that it did not start.
func wantNeverStarted(agent *e2e.Agent, calls map[string]e2e.Args) {
	var all sync.WaitGroup
	for label, args := range calls {
		all.Go(func() {
			result, err := agent.Try(agent.T.Context(), strings.Fields(label)[0], args)
			if err != nil {
				agent.T.Errorf("%s: %v", label, err)
			} else if !strings.Contains(result.Text, "never will") {
				agent.T.Errorf("%s: %s", label, result.Text)
			}
		})
	}
	all.Wait()
}

// wantOthersToWork tries the person's commands, and a new agent in the rig's project.
func wantOthersToWork(rig *e2e.Rig) {
	for _, command := range []string{"daemon status", "ls", "undo --list", "audit", "run -- true", "down"} {
		if out := rig.CLI(strings.Fields(command)...); out.Code != 0 {
			rig.T.Errorf("%s: %s", command, out.Stderr)
		}
	}
	agent := rig.Agent()
	agent.Call("file_write", e2e.Args{"path": "fine.txt", "content": "text"}).WantOK()
	agent.Call("execute_command", e2e.Args{"command": "rm fine.txt"}).WantOK().WantField("changed", 1)
	agent.Call("session_create", e2e.Args{"no_rc": true}).WantOK()
	agent.Call("process_start", e2e.Args{"name": "other", "command": "echo up; sleep 600", "ready_log": "up"}).WantOK()
	for _, name := range []string{"session_list", "process_list"} {
		agent.Call(name, nil).WantOK()
	}
}

func TestAMountThatNeverAnswersHoldsOnlyItsCallsWhichNeverRun(t *testing.T) {
	t.Parallel()
	ownMounts(t)
	rig := e2e.NewRig(t)
	agent := rig.Agent("--max-wait", "2s")
	agent.Tools()
	mount := filepath.Join(rig.Root, "mount")
	remove := mountSilent(t, mount)
	mark := "touch " + rig.Path("ran")
	wantNeverStarted(agent, map[string]e2e.Args{
		"execute_command in it":  {"command": mark, "cwd": mount},
		"execute_command for it": {"command": mark + "; rm " + mount + "/file"},
		"session_create":         {"cwd": mount},
		"process_start":          {"name": "web", "command": mark, "cwd": mount},
		"workflow_run":           {"cwd": mount},
		"file_read":              {"path": mount + "/file"},
		"file_write":             {"path": mount + "/file", "content": "text"},
		"dir_list":               {"path": mount},
		"log_query":              {"path": mount + "/file"},
	})
	// The search for a program comes later, when the call is on record as started.
	searching, err := agent.Try(t.Context(), "execute_command",
		e2e.Args{"command": mark, "shell": "sh", "env": map[string]string{"PATH": mount + ":/bin"}})
	if err != nil || strings.HasPrefix(searching.Text, `{"ok":true`) {
		t.Errorf("%v %+v", err, searching)
	}
	wantOthersToWork(rig)

	stuck := rig.Status().Goroutines
	remove()
	e2e.Eventually(t, "the calls have ended", func() bool { return rig.Status().Goroutines <= stuck-10 })
	rig.MustCLI("daemon", "stop")
	for _, path := range []string{rig.Path("ran"), mount + "/file"} {
		if _, err := os.Stat(path); err == nil {
			t.Errorf("%s was made after all", path)
		}
	}
}

func TestAProjectWhoseDiskStopsAnsweringHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	ownMounts(t)
	rig := e2e.NewRig(t)
	mount := filepath.Join(rig.Root, "mount")
	project := filepath.Dir(rig.Write(filepath.Join(mount, "project", "a.txt"), "text"))
	agent := rig.Connect(e2e.AgentOptions{Dir: project, Flags: []string{"--max-wait", "5s"}})
	agent.Call("process_start", e2e.Args{"name": "web", "command": "echo up; sleep 600", "ready_log": "up"}).WantOK()
	agent.Call("session_create", e2e.Args{"name": "shell", "no_rc": true}).WantOK()
	agent.Call("execute_command", e2e.Args{"command": "touch b.txt"}).WantOK()
	mountSilent(t, mount)
	wantNeverStarted(agent, map[string]e2e.Args{
		"execute_command": {"command": "touch c.txt"},
		"file_write":      {"path": "c.txt", "content": "text"},
		"workflow_run":    nil,
	})
	wantOthersToWork(rig)
	rig.MustCLI("daemon", "stop")
}
