//go:build linux && soak

package soak

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"time"

	"github.com/deskrig/deskrig/e2e"
	"github.com/deskrig/deskrig/internal/tools/companion"
)

type args = e2e.Args

// worker is one agent. Its changes are numbered lines added to files.
type worker struct {
	*world
	name    string
	random  *rand.Rand
	agent   *e2e.Agent
	serial  int
	ledgers map[string]*ledger
	tasks   []string

	// shell is the pid of its session, and child the name of the agent that works for it.
	shell any
	child any
}

// ledger is what a file must hold once, and what it may hold at most once.
type ledger struct{ acknowledged, unknown []string }

func (w *worker) run(ctx context.Context) {
	for pause(ctx, time.Duration(w.random.IntN(2000))*time.Millisecond) {
		if w.agent == nil {
			w.agent = w.Agent("--tools", "all", "--client", w.name)
		}
		w.serial++
		killed := w.random.IntN(60) == 0
		if front := w.agent.Front.Process; killed {
			w.count("front kills")
			time.AfterFunc(time.Duration(w.random.IntN(5000))*time.Microsecond, func() { _ = front.Kill() })
		}
		w.work(fmt.Sprint("line", w.serial))
		if killed {
			e2e.WantGone(w.T, w.agent.Front.Process.Pid)
			w.agent.Session.Close()
			w.agent = nil
		}
	}
	if w.agent != nil {
		w.agent.Session.Close()
	}
}

func (w *worker) work(line string) {
	switch file := w.name + ".txt"; w.random.IntN(15) {
	case 0, 1, 2:
		w.note(w.Path("shared.txt"), w.name+line, w.call("file_write", args{"path": "shared.txt", "content": w.name + line + "\n", "append": true}))
	case 3, 4:
		w.openShell()
		w.note(w.Path(file), line, w.call("session_execute", args{"session_id": w.name, "command": "seq 2000; echo " + line + " >> " + file}))
	case 5, 6:
		w.note(w.host.Path(file), line, w.call("execute_command", args{"host": "far", "command": "echo " + line + " >> " + file}))
	case 7:
		w.call("execute_command", args{"command": "(setsid sleep 3000 &); sleep 3000", "timeout": 400})
	case 8:
		w.call("process_start", args{"name": w.name + "-service", "command": "echo up; sleep 3000 & wait", "ready_log": "up"})
		w.call([]string{"process_list", "process_stop"}[w.serial%2], []args{nil, {"name": w.name + "-service"}}[w.serial%2])
	case 9:
		before, _ := os.ReadFile(w.Path(w.name + ".scratch"))
		if id, ok := w.call("file_write", args{"path": w.name + ".scratch", "content": strings.Repeat(line, 2000)})["undo_id"]; ok && w.serial%2 == 0 {
			undone := w.call("undo", args{"undo_id": id})["ok"] == true
			if after, _ := os.ReadFile(w.Path(w.name + ".scratch")); undone && string(after) != string(before) {
				w.T.Errorf("%s: undo did not restore the file", w.name)
			}
		}
	case 10:
		w.call("file_search", args{"pattern": line})
		w.call("session_close", args{"session_id": w.name})
		w.shell = nil
	case 12:
		w.damageAndUndo(line)
	case 13:
		w.delegate(line)
	case 14:
		if w.serial%4 == 0 {
			w.workInWorktree(line)
		}
	case 11:
		if w.serial%4 != 0 { // so that all tasks are still listed at the end
			return
		}
		if out := w.CLI("ask", "--no-wait", "task", w.name, line); out.Code == 0 {
			w.tasks = append(w.tasks, strings.TrimSpace(out.Stdout))
		}
		if w.call("companion_socket_wait", args{"timeout_sec": 0})["task_received"] == true {
			w.call("companion_speak", args{"text": "Done.", "wait": 0})
			w.call("companion_task_complete", args{"reply": "done", "auto_wait": false})
		}
	}
}

// call returns a result's first line, or nil if none came.
func (w *worker) call(name string, arguments args) map[string]any {
	w.count("calls")
	result, err := w.agent.Try(context.Background(), name, arguments)
	if err != nil {
		return nil
	}
	if failure, failed := result.Fields["error"].(map[string]any); failed {
		w.count(fmt.Sprint(failure["code"]))
		if failure["code"] == "INTERNAL" {
			w.T.Errorf("%s: %s", name, result.Text)
		}
	}
	return result.Fields
}

func (w *worker) note(path, line string, fields map[string]any) {
	if w.ledgers[path] == nil {
		w.ledgers[path] = &ledger{}
	}
	l := w.ledgers[path]
	if code, isCommand := fields["exit_code"]; fields["ok"] == true && (code == 0.0 || !isCommand && fields["status"] == nil) {
		w.count("acknowledged changes")
		l.acknowledged = append(l.acknowledged, line)
	} else {
		l.unknown = append(l.unknown, line)
	}
}

func (w *worker) check() {
	for path, l := range w.ledgers {
		data, _ := os.ReadFile(path)
		text := string(data)
		for _, line := range l.acknowledged {
			if n := strings.Count(text, line+"\n"); n != 1 {
				w.T.Errorf("%s has the acknowledged %s %d times", path, line, n)
			}
		}
		for _, line := range l.unknown {
			if strings.Count(text, line+"\n") > 1 {
				w.T.Errorf("%s was repeated in %s", line, path)
			}
		}
	}
	var listed companion.Listing
	all := w.MustCLI("tasks", "--json", "-n", "9999")
	e2e.Must(w.T, json.Unmarshal([]byte(all), &listed))
	for _, id := range w.tasks {
		if w.count("acknowledged tasks"); !strings.Contains(all, id) {
			w.T.Errorf("%s is not among the %d tasks", id, len(listed.Tasks))
		}
	}
}
